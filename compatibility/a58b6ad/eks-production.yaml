# A locked-down EKS cluster in an account of its own, and a small one on a network that already exists.
version: 1

variables:
  office_ranges: { type: list, description: The public ranges that may reach the API server. }

profiles:
  company:
    kind: eks
    region: eu-west-1
    kubernetesVersion: "1.36"
    tags: { team: payments }

clusters:
  payments:
    extends: company
    accountId: "111122223333"
    assumeRole: arn:aws:iam::111122223333:role/terraform
    deployers: [arn:aws:iam::111122223333:role/terraform]
    access:
      on-call: { principalArn: "arn:aws:iam::111122223333:role/on-call", policy: cluster-admin }
      developers:
        principalArn: arn:aws:iam::111122223333:role/developer
        policy: edit
        namespaces: [payments, "preview-*"]
        groups: [developers]
    network:
      cidr: 10.50.0.0/16
      zones: [eu-west-1a, eu-west-1b, eu-west-1c]
      nat: per-zone
      flowLogsBucketArn: arn:aws:s3:::example-flow-logs/payments
    serviceCidr: 172.20.0.0/16
    endpoint:
      allowedCidrs: { $variable: office_ranges }
      privateCidrs: [10.0.0.0/16]
    logs: { retentionDays: 731 }
    deletionProtection: true
    support: standard
    nodePolicies:
      ssm: arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore
    nodeGroups:
      system:
        instanceTypes: [m7g.large]
        min: 3
        max: 3
        os: bottlerocket
        taints: [{ key: CriticalAddonsOnly, value: "true", effect: NoSchedule }]
      batch:
        instanceTypes: [m6i.xlarge, m6a.xlarge, m7i.xlarge]
        spot: true
        min: 0
        max: 20
        zones: [eu-west-1a]
        disk: { size: 100, throughput: 250 }
        labels: { workload: batch }
        taints: [{ key: workload, value: batch, effect: NoSchedule }]
        userData: |
          #!/bin/bash
          echo "Started ${HOSTNAME}" > /etc/motd
    fargateProfiles:
      previews:
        selectors: [{ namespace: "preview-*" }]
    eksAddons:
      vpc-cni:
        configuration: { env: { ENABLE_PREFIX_DELEGATION: "true" } }

  payments-sandbox:
    extends: company
    auth: token
    network:
      vpcId: vpc-0a1b2c3d4e5f60718
      subnetIds: [subnet-0a1b2c3d4e5f60718, subnet-0b2c3d4e5f6071829]
    fargateProfiles:
      everything:
        selectors: [{ namespace: "*" }]
