# A running cluster whose autoscaler was installed with kubectl, under a service account and role that eksctl made.
version: 1

clusters:
  conf-dev:
    kind: eks
    existing: true
    region: ap-northeast-1
    kubernetesVersion: "1.36"
    identity: irsa
    addons:
      cluster-autoscaler:
        adopt: true
        serviceAccount: { name: cluster-autoscaler, existing: true }
      aws-ebs-csi-driver: {}
