# A cluster of 2025, with its operators from eks-blueprints-addons.
data "aws_caller_identity" "current" {}

locals {
  tags = { Blueprint = "shop" }
}

module "vpc" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "5.21.0"

  name               = "shop"
  cidr               = "10.0.0.0/16"
  azs                = ["us-east-1a", "us-east-1c"]
  private_subnets    = ["10.0.0.0/20", "10.0.16.0/20"]
  public_subnets     = ["10.0.48.0/24", "10.0.49.0/24"]
  intra_subnets      = ["10.0.52.0/24", "10.0.53.0/24"]
  enable_nat_gateway = true
  single_nat_gateway = true

  public_subnet_tags  = { "kubernetes.io/role/elb" = 1 }
  private_subnet_tags = { "kubernetes.io/role/internal-elb" = 1, "karpenter.sh/discovery" = "shop" }
  tags                = local.tags
}

module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "20.37.2"

  cluster_name                   = "shop"
  cluster_version                = "1.34"
  cluster_endpoint_public_access = true
  vpc_id                         = module.vpc.vpc_id
  subnet_ids                     = module.vpc.private_subnets
  control_plane_subnet_ids       = module.vpc.intra_subnets
  node_security_group_tags       = { "karpenter.sh/discovery" = "shop" }

  enable_cluster_creator_admin_permissions = true
  access_entries = {
    developers = {
      principal_arn = "arn:aws:iam::${data.aws_caller_identity.current.account_id}:role/Developers"
      policy_associations = {
        view = {
          policy_arn   = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
          access_scope = { type = "namespace", namespaces = ["shop"] }
        }
      }
    }
  }

  eks_managed_node_groups = {
    system = {
      ami_type       = "AL2023_x86_64_STANDARD"
      instance_types = ["m5.xlarge"]
      min_size       = 2
      max_size       = 4
      desired_size   = 3
    }
  }

  dataplane_wait_duration = "1s"
  tags                    = local.tags
}

resource "aws_iam_role" "ebs_csi" {
  name = "shop-ebs-csi"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = module.eks.oidc_provider_arn }
      Condition = {
        StringEquals = { "${module.eks.oidc_provider}:sub" = "system:serviceaccount:kube-system:ebs-csi-controller-sa" }
      }
    }]
  })
}

resource "aws_iam_role_policy_attachment" "ebs_csi" {
  role       = aws_iam_role.ebs_csi.name
  policy_arn = "arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy"
}

module "addons" {
  source  = "aws-ia/eks-blueprints-addons/aws"
  version = "1.23.0"

  cluster_name          = module.eks.cluster_name
  cluster_endpoint      = module.eks.cluster_endpoint
  cluster_version       = module.eks.cluster_version
  oidc_provider_arn     = module.eks.oidc_provider_arn
  create_delay_duration = "1s"

  eks_addons = {
    aws-ebs-csi-driver = { service_account_role_arn = aws_iam_role.ebs_csi.arn }
    coredns            = {}
    kube-proxy         = {}
    vpc-cni            = {}
  }

  enable_aws_load_balancer_controller = true
  aws_load_balancer_controller = {
    chart_version = "3.5.0"
    set           = [{ name = "vpcId", value = module.vpc.vpc_id }]
  }

  enable_external_dns            = true
  external_dns_route53_zone_arns = ["arn:aws:route53:::hostedzone/Z0123456789ABCDEFGHIJ"]
  external_dns = {
    chart_version = "1.21.1"
    values        = [yamlencode({ provider = { name = "aws" }, policy = "sync", txtOwnerId = "shop" })]
  }

  enable_metrics_server = true
  metrics_server        = { chart_version = "3.13.1" }

  enable_cert_manager                   = true
  cert_manager_route53_hosted_zone_arns = ["arn:aws:route53:::hostedzone/Z0123456789ABCDEFGHIJ"]
  cert_manager                          = { chart_version = "v1.21.1" }

  enable_karpenter = true
  karpenter        = { chart_version = "1.14.0" }
  karpenter_node   = { iam_role_use_name_prefix = false }

  tags = local.tags
}

resource "aws_eks_access_entry" "karpenter_nodes" {
  cluster_name  = module.eks.cluster_name
  principal_arn = module.addons.karpenter.node_iam_role_arn
  type          = "EC2_LINUX"
}
