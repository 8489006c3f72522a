module "vpc" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "6.6.0"

  name               = "shop"
  cidr               = "10.0.0.0/16"
  azs                = ["us-east-1a", "us-east-1c"]
  private_subnets    = ["10.0.0.0/20", "10.0.16.0/20"]
  public_subnets     = ["10.0.48.0/24", "10.0.49.0/24"]
  enable_nat_gateway = true
  single_nat_gateway = true

  public_subnet_tags  = { "kubernetes.io/role/elb" = 1 }
  private_subnet_tags = { "kubernetes.io/role/internal-elb" = 1, "karpenter.sh/discovery" = "shop" }
}

locals {
  # Without the strategy, this module's own plan is never empty.
  update_config = { max_unavailable_percentage = 33, update_strategy = "DEFAULT" }
}

module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "21.19.0"

  name                   = "shop"
  kubernetes_version     = "1.36"
  endpoint_public_access = true
  vpc_id                 = module.vpc.vpc_id
  subnet_ids             = module.vpc.private_subnets

  enable_cluster_creator_admin_permissions = true
  node_security_group_tags                 = { "karpenter.sh/discovery" = "shop" }

  addons = {
    coredns                = {}
    kube-proxy             = {}
    eks-pod-identity-agent = { before_compute = true }
    vpc-cni                = { before_compute = true }
  }

  eks_managed_node_groups = {
    system = {
      instance_types                 = ["m5.large"]
      min_size                       = 2
      max_size                       = 3
      desired_size                   = 2
      labels                         = { "karpenter.sh/controller" = "true" }
      use_latest_ami_release_version = false
      update_config                  = local.update_config
    }
    bare = {
      instance_types                 = ["m5.large"]
      min_size                       = 1
      max_size                       = 1
      desired_size                   = 1
      disk_size                      = 80
      use_custom_launch_template     = false
      use_latest_ami_release_version = false
      update_config                  = local.update_config
    }
  }

  dataplane_wait_duration = "1s"
  tags                    = { Environment = "production" }
}

module "karpenter" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "21.19.0"

  cluster_name                      = module.eks.cluster_name
  node_iam_role_additional_policies = { ssm = "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore" }
}

locals {
  node_role = module.karpenter.node_iam_role_name
}

resource "helm_release" "karpenter" {
  name       = "karpenter"
  namespace  = "kube-system"
  repository = "oci://public.ecr.aws/karpenter"
  chart      = "karpenter"
  version    = "1.14.0"
  values = [yamlencode({
    replicas     = 1
    nodeSelector = { "karpenter.sh/controller" = "true" }
    settings = {
      clusterName       = module.eks.cluster_name
      clusterEndpoint   = module.eks.cluster_endpoint
      interruptionQueue = module.karpenter.queue_name
    }
  })]
  depends_on = [module.eks, module.karpenter]
}
