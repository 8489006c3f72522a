# A cluster of 2023: aws-auth, Amazon Linux 2, a self-managed group and IRSA.
data "aws_caller_identity" "current" {}

locals {
  iam  = "arn:aws:iam::${data.aws_caller_identity.current.account_id}"
  tags = { Project = "shop" }
}

module "vpc" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "5.21.0"

  name               = "shop"
  cidr               = "10.0.0.0/16"
  azs                = ["us-east-1a", "us-east-1c"]
  private_subnets    = ["10.0.0.0/20", "10.0.16.0/20"]
  public_subnets     = ["10.0.48.0/24", "10.0.49.0/24"]
  enable_nat_gateway = true

  public_subnet_tags  = { "kubernetes.io/role/elb" = 1 }
  private_subnet_tags = { "kubernetes.io/role/internal-elb" = 1 }
  tags                = local.tags
}

module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "19.21.0"

  cluster_name                   = "shop"
  cluster_version                = "1.32"
  cluster_endpoint_public_access = true
  vpc_id                         = module.vpc.vpc_id
  subnet_ids                     = module.vpc.private_subnets
  dataplane_wait_duration        = "1s"

  cluster_addons = {
    coredns    = { most_recent = true, preserve = true }
    kube-proxy = {}
    vpc-cni = {
      before_compute       = true
      configuration_values = jsonencode({ env = { ENABLE_PREFIX_DELEGATION = "true" } })
    }
  }

  eks_managed_node_groups = {
    general = {
      ami_type       = "AL2_x86_64"
      instance_types = ["m5.large"]
      min_size       = 2
      max_size       = 6
      desired_size   = 3
      block_device_mappings = {
        xvda = { device_name = "/dev/xvda", ebs = { volume_size = 75, volume_type = "gp3", encrypted = true } }
      }
      iam_role_additional_policies = { ssm = "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore" }
    }
    spot = {
      ami_type       = "BOTTLEROCKET_x86_64"
      platform       = "bottlerocket"
      capacity_type  = "SPOT"
      instance_types = ["m5.large", "m5a.large"]
      min_size       = 0
      max_size       = 4
      desired_size   = 1
      labels         = { workload = "batch" }
      taints         = [{ key = "batch", value = "true", effect = "NO_SCHEDULE" }]
    }
  }

  self_managed_node_groups = {
    legacy = {
      instance_type        = "m5.xlarge"
      min_size             = 1
      max_size             = 2
      desired_size         = 1
      bootstrap_extra_args = "--kubelet-extra-args '--node-labels=workload=legacy'"
    }
  }

  manage_aws_auth_configmap = true
  aws_auth_roles = [
    { rolearn = "${local.iam}:role/Deployer", username = "deployer", groups = ["system:masters"] },
    { rolearn = "${local.iam}:role/Operators", username = "operator:{{SessionName}}", groups = ["system:masters"] },
    { rolearn = "${local.iam}:role/Developers", username = "developer", groups = ["developers"] },
  ]
  aws_auth_users = [{ userarn = "${local.iam}:user/ana", username = "ana", groups = ["system:masters"] }]

  tags = local.tags
}
