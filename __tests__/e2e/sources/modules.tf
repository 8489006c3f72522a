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

# What `keelson migrate` is tried on.
module "eks-19_21_0" {
  source  = "terraform-aws-modules/eks/aws"
  version = "19.21.0"
}

module "eks-20_37_2" {
  source  = "terraform-aws-modules/eks/aws"
  version = "20.37.2"
}

module "eks-21_19_0" {
  source  = "terraform-aws-modules/eks/aws"
  version = "21.19.0"
}

module "vpc-5_21_0" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "5.21.0"
}

module "vpc-6_6_0" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "6.6.0"
}

module "blueprints-addons-1_23_0" {
  source  = "aws-ia/eks-blueprints-addons/aws"
  version = "1.23.0"

  cluster_name      = null
  cluster_endpoint  = null
  cluster_version   = null
  oidc_provider_arn = null
}

module "label-0_25_0" {
  source  = "cloudposse/label/null"
  version = "0.25.0"
}

module "cloudposse-cluster-4_11_0" {
  source  = "cloudposse/eks-cluster/aws"
  version = "4.11.0"

  subnet_ids = null
}

module "cloudposse-node-group-3_4_0" {
  source  = "cloudposse/eks-node-group/aws"
  version = "3.4.0"

  cluster_name = null
  desired_size = null
  max_size     = null
  min_size     = null
  subnet_ids   = null
}

module "gke-44_2_0" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/private-cluster"
  version = "44.2.0"

  project_id    = null
  name          = null
  network       = null
  subnetwork    = null
  ip_range_pods = null
}
