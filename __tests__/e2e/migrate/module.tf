module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "21.11.0"

  name                   = "shop"
  kubernetes_version     = "1.36"
  endpoint_public_access = true
  vpc_id                 = aws_vpc.main.id
  subnet_ids             = aws_subnet.private[*].id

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
    }
    bare = {
      instance_types                 = ["m5.large"]
      min_size                       = 1
      max_size                       = 1
      desired_size                   = 1
      disk_size                      = 80
      use_custom_launch_template     = false
      use_latest_ami_release_version = false
    }
  }

  # The rig serves no issuer, and needs no pause.
  include_oidc_root_ca_thumbprint = false
  dataplane_wait_duration         = "1s"
}

module "karpenter" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "21.11.0"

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
