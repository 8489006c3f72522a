# Karpenter added to a running one-node cluster, with IRSA and fixed role names.
version: 1

clusters:
  blog:
    kind: eks
    existing: true
    region: ap-northeast-1
    kubernetesVersion: "1.36"
    tags: { project: blog }
    karpenter:
      identity: irsa
      replicas: 1
      controllerRoleName: KarpenterController
      nodeRoleName: KarpenterNode
      nodeClasses:
        default:
          amiSelectorTerms: [{ alias: al2023@latest }]
          subnetSelectorTerms: [{ tags: { karpenter.sh/discovery: blog } }]
          securityGroupSelectorTerms: [{ tags: { karpenter.sh/discovery: blog } }]
          tags: { Name: blog-karpenter-node }
      nodePools:
        default:
          template:
            spec:
              nodeClassRef: { name: default }
              expireAfter: 720h
              requirements:
                - { key: kubernetes.io/arch, operator: In, values: [amd64] }
                - { key: kubernetes.io/os, operator: In, values: [linux] }
                - { key: karpenter.sh/capacity-type, operator: In, values: [spot] }
                - { key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r] }
                - { key: karpenter.k8s.aws/instance-cpu, operator: In, values: ["2", "4"] }
                - { key: karpenter.k8s.aws/instance-hypervisor, operator: In, values: [nitro] }
                - { key: karpenter.k8s.aws/instance-generation, operator: Gt, values: ["2"] }
          limits: { cpu: 16, memory: 32Gi }
          disruption: { consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 1m }
