# Two environments from one profile. Argo CD delivers the AWS operators, each with an IRSA role.
version: 1

backend:
  cloud: { organization: example-org, project: platform }

profiles:
  conference:
    kind: eks
    region: ap-northeast-1
    kubernetesVersion: "1.36"
    identity: irsa
    delivery: argo-cd
    network:
      zones: [ap-northeast-1a, ap-northeast-1c, ap-northeast-1d]
    nodeGroups:
      general: { instanceTypes: [m6i.large], min: 2, max: 6 }
    addons:
      argo-cd: {}
      aws-load-balancer-controller: {}
      cluster-autoscaler: {}
      aws-ebs-csi-driver: {}

clusters:
  conf-dev:
    extends: conference
    network: { cidr: 10.30.0.0/16 }
  conf-prd:
    extends: conference
    network: { cidr: 10.31.0.0/16 }
    nodeGroups:
      general: { max: 30 }
    addons:
      metrics-server: {}
