# A cluster whose only nodes are an Amazon Linux 2 group and a self-managed one.
resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "private" {
  count             = 2
  vpc_id            = aws_vpc.main.id
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 4, count.index)
  availability_zone = ["us-east-1a", "us-east-1c"][count.index]
}

resource "aws_iam_role" "role" {
  for_each = { control = "eks", general = "ec2", legacy = "ec2" }
  name     = each.key
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "${each.value}.amazonaws.com" } }]
  })
}

resource "aws_eks_cluster" "shop" {
  name     = "shop"
  version  = "1.32"
  role_arn = aws_iam_role.role["control"].arn
  vpc_config {
    subnet_ids = aws_subnet.private[*].id
  }
  access_config {
    authentication_mode                         = "API"
    bootstrap_cluster_creator_admin_permissions = true
  }
}

resource "aws_eks_node_group" "general" {
  cluster_name    = aws_eks_cluster.shop.name
  node_group_name = "general"
  node_role_arn   = aws_iam_role.role["general"].arn
  subnet_ids      = aws_subnet.private[*].id
  version         = aws_eks_cluster.shop.version
  ami_type        = "AL2_x86_64"
  instance_types  = ["m5.large"]
  disk_size       = 80
  labels          = { workload = "general" }
  scaling_config {
    min_size     = 2
    max_size     = 6
    desired_size = 3
  }
  update_config {
    max_unavailable = 1
  }
}

resource "aws_eks_access_entry" "legacy" {
  cluster_name  = aws_eks_cluster.shop.name
  principal_arn = aws_iam_role.role["legacy"].arn
  type          = "EC2_LINUX"
}

resource "aws_iam_instance_profile" "legacy" {
  name = "legacy"
  role = aws_iam_role.role["legacy"].name
}

resource "aws_launch_template" "legacy" {
  name                   = "legacy"
  image_id               = "ami-0a1b2c3d4e5f60718"
  instance_type          = "m5.xlarge"
  user_data              = base64encode("#!/bin/sh\n/etc/eks/bootstrap.sh ${aws_eks_cluster.shop.name}\n")
  vpc_security_group_ids = [aws_eks_cluster.shop.vpc_config[0].cluster_security_group_id]
  iam_instance_profile {
    arn = aws_iam_instance_profile.legacy.arn
  }
}

resource "aws_autoscaling_group" "legacy" {
  name                = "legacy"
  min_size            = 1
  max_size            = 2
  vpc_zone_identifier = aws_subnet.private[*].id
  launch_template {
    id      = aws_launch_template.legacy.id
    version = aws_launch_template.legacy.latest_version
  }
  tag {
    key                 = "kubernetes.io/cluster/${aws_eks_cluster.shop.name}"
    value               = "owned"
    propagate_at_launch = true
  }
}
