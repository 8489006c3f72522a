resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "private" {
  count             = 2
  vpc_id            = aws_vpc.main.id
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 4, count.index)
  availability_zone = ["us-east-1a", "us-east-1c"][count.index]
  tags              = { "karpenter.sh/discovery" = "shop" }
}

locals {
  node_role = aws_iam_role.nodes.name
  trust = { for service in ["eks", "ec2"] : service => jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "${service}.amazonaws.com" } }]
  }) }
}

resource "aws_iam_role" "cluster" {
  name               = "ShopCluster"
  path               = "/eks/"
  description        = "The control plane"
  assume_role_policy = local.trust.eks
}

resource "aws_iam_role_policy_attachment" "cluster" {
  role       = aws_iam_role.cluster.name
  policy_arn = "arn:aws:iam::aws:policy/AmazonEKSClusterPolicy"
}

resource "aws_eks_cluster" "shop" {
  name     = "shop"
  version  = "1.36"
  role_arn = aws_iam_role.cluster.arn
  vpc_config {
    subnet_ids = aws_subnet.private[*].id
  }
  access_config {
    authentication_mode                         = "API_AND_CONFIG_MAP"
    bootstrap_cluster_creator_admin_permissions = true
  }
}

resource "aws_ec2_tag" "discovery" {
  resource_id = aws_eks_cluster.shop.vpc_config[0].cluster_security_group_id
  key         = "karpenter.sh/discovery"
  value       = "shop"
}

resource "aws_iam_role" "nodes" {
  name               = "ShopNodes"
  assume_role_policy = local.trust.ec2
}

resource "aws_iam_role_policy_attachment" "nodes" {
  for_each   = toset(["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"])
  role       = aws_iam_role.nodes.name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}

resource "aws_eks_access_entry" "nodes" {
  cluster_name  = aws_eks_cluster.shop.name
  principal_arn = aws_iam_role.nodes.arn
  type          = "EC2_LINUX"
}

resource "aws_eks_node_group" "system" {
  cluster_name    = aws_eks_cluster.shop.name
  node_group_name = "system"
  node_role_arn   = aws_iam_role.nodes.arn
  subnet_ids      = aws_subnet.private[*].id
  version         = aws_eks_cluster.shop.version
  ami_type        = "AL2023_x86_64_STANDARD"
  instance_types  = ["m5.large"]
  scaling_config {
    min_size     = 2
    max_size     = 2
    desired_size = 2
  }
  update_config {
    max_unavailable = 1
  }
  depends_on = [aws_eks_access_entry.nodes]
}

resource "aws_iam_openid_connect_provider" "shop" {
  url            = aws_eks_cluster.shop.identity[0].oidc[0].issuer
  client_id_list = ["sts.amazonaws.com"]
}

resource "aws_iam_role" "karpenter" {
  name = "ShopKarpenter"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = aws_iam_openid_connect_provider.shop.arn }
    }]
  })
}

resource "aws_iam_role_policy" "karpenter" {
  name = "controller"
  role = aws_iam_role.karpenter.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["ec2:*", "eks:*", "iam:*", "pricing:*", "ssm:*"], Resource = "*" }]
  })
}

resource "helm_release" "karpenter" {
  name             = "karpenter"
  namespace        = "karpenter"
  create_namespace = true
  chart            = "oci://public.ecr.aws/karpenter/karpenter"
  version          = "1.14.0"
  set = [
    { name = "replicas", value = "1" },
    { name = "settings.clusterName", value = aws_eks_cluster.shop.name },
    { name = "serviceAccount.annotations.eks\\.amazonaws\\.com/role-arn", value = aws_iam_role.karpenter.arn },
  ]
  depends_on = [aws_eks_node_group.system, aws_iam_role_policy.karpenter, aws_ec2_tag.discovery]
}
