# Applied second: the Kubernetes provider needs the CRDs to plan.
resource "kubernetes_manifest" "node_class" {
  manifest = {
    apiVersion = "karpenter.k8s.aws/v1"
    kind       = "EC2NodeClass"
    metadata   = { name = "default" }
    spec = {
      role                       = local.node_role
      amiSelectorTerms           = [{ alias = "al2023@v20261201" }]
      subnetSelectorTerms        = [{ tags = { "karpenter.sh/discovery" = "shop" } }]
      securityGroupSelectorTerms = [{ tags = { "karpenter.sh/discovery" = "shop" } }]
    }
  }
}

resource "kubernetes_manifest" "node_pool" {
  manifest = {
    apiVersion = "karpenter.sh/v1"
    kind       = "NodePool"
    metadata   = { name = "default" }
    spec = {
      limits = { cpu = "100" }
      template = {
        spec = {
          nodeClassRef = { group = "karpenter.k8s.aws", kind = "EC2NodeClass", name = "default" }
          requirements = [{ key = "node.kubernetes.io/instance-type", operator = "In", values = ["m5.large", "c5.large"] }]
        }
      }
    }
  }
}

resource "helm_release" "billing" {
  name          = "billing"
  repository    = "https://charts.example.com"
  chart         = "billing"
  version       = "1.0.0"
  values        = [yamlencode({ greeting = "$${not-a-template}" })]
  set_sensitive = [{ name = "licence", value = "correct-horse-battery" }]
}
