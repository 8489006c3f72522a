# The modules that the tests apply. `terraform get` installs each, and those that it calls, in a folder of the block's name.
# It is never planned, but `get` insists on each required argument. docs/contributing/testing.md has the command.

module "karpenter-21_19_0" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "21.19.0"
}

module "karpenter-21_11_0" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "21.11.0"
}

module "eks-21_11_0" {
  source  = "terraform-aws-modules/eks/aws"
  version = "21.11.0"
}

module "gke-37_1_0" {
  source  = "terraform-google-modules/kubernetes-engine/google"
  version = "37.1.0"

  name          = null
  project_id    = null
  network       = null
  subnetwork    = null
  ip_range_pods = null
}
