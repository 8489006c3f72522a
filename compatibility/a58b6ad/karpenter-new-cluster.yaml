# A new VPC and EKS cluster whose workloads run on Spot nodes from Karpenter.
version: 1

clusters:
  shop:
    kind: eks
    region: ap-northeast-2
    kubernetesVersion: "1.36"
    tags: { team: platform, CostCenter: "0042" }
    network:
      cidr: 10.20.0.0/16
      zones: [ap-northeast-2a, ap-northeast-2b, ap-northeast-2c]
    nodeGroups:
      system: { instanceTypes: [m7g.large], min: 2, max: 3 }
    karpenter:
      nodeClasses:
        default:
          amiSelectorTerms: [{ alias: al2023@latest }]
      nodePools:
        spot:
          template:
            spec:
              nodeClassRef: { name: default }
              requirements:
                - { key: karpenter.sh/capacity-type, operator: In, values: [spot] }
                - { key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r] }
          limits: { cpu: 200 }
