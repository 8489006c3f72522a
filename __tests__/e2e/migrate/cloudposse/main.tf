module "label" {
  source  = "cloudposse/label/null"
  version = "0.25.0"

  namespace = "acme"
  stage     = "prod"
  name      = "shop"
}

module "vpc" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "6.6.0"

  name               = module.label.id
  cidr               = "172.16.0.0/16"
  azs                = ["us-east-1a", "us-east-1c"]
  private_subnets    = ["172.16.0.0/19", "172.16.32.0/19"]
  public_subnets     = ["172.16.96.0/19", "172.16.128.0/19"]
  enable_nat_gateway = true
  single_nat_gateway = true
}

data "aws_caller_identity" "current" {}

data "aws_iam_session_context" "current" {
  arn = data.aws_caller_identity.current.arn
}

module "cluster" {
  source  = "cloudposse/eks-cluster/aws"
  version = "4.11.0"

  kubernetes_version           = "1.35"
  subnet_ids                   = module.vpc.private_subnets
  endpoint_private_access      = true
  oidc_provider_enabled        = true
  enabled_cluster_log_types    = ["audit", "authenticator"]
  cluster_log_retention_period = 30
  allowed_cidr_blocks          = ["10.8.0.0/16"]

  access_entry_map = {
    (data.aws_iam_session_context.current.issuer_arn) = { access_policy_associations = { ClusterAdmin = {} } }
  }

  addons = [
    { addon_name = "vpc-cni", resolve_conflicts_on_create = "OVERWRITE", resolve_conflicts_on_update = "PRESERVE" },
    { addon_name = "kube-proxy" },
    { addon_name = "coredns", configuration_values = jsonencode({ replicaCount = 3 }) },
  ]
  addons_depends_on = [module.nodes]

  context = module.label.context
}

module "nodes" {
  source  = "cloudposse/eks-node-group/aws"
  version = "3.4.0"

  cluster_name      = module.cluster.eks_cluster_id
  subnet_ids        = module.vpc.private_subnets
  ami_type          = "AL2023_x86_64_STANDARD"
  instance_types    = ["m6i.large"]
  min_size          = 2
  max_size          = 5
  desired_size      = 3
  kubernetes_labels = { role = "general" }
  block_device_map  = { "/dev/xvda" = { ebs = { volume_size = 50 } } }

  context = module.label.context
}
