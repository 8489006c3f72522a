# The checks that Keelson's defaults do not meet, each with its reason. A test fails on any other, and on a stale entry.
skip-check:
  # A public EKS endpoint. The second stack must reach it, and a new VPC has no runner. `endpoint.public` turns it off.
  - CKV_AWS_39
  # That endpoint is open to any address, behind IAM. Only you know your ranges: set `endpoint.allowedCidrs`.
  - CKV_AWS_38
  # No customer key on the log group. CloudWatch encrypts it with its own; `logs.keyArn` takes yours.
  - CKV_AWS_158
  # An unsupported Kubernetes version, by a list inside checkov that ends before the examples' version.
  - CKV_AWS_339
  # The Karpenter module is pinned by its exact registry version, not a commit. `mirrors.karpenterModule` takes a git source.
  - CKV_TF_1
  # No authorized networks on GKE. Only you know your ranges: set `authorizedNetworks`.
  - CKV_GCP_20
  # No Google Groups for RBAC, which needs a group in your own Workspace domain.
  - CKV_GCP_65
  # No Binary Authorization, which does nothing without your own policy and attestors.
  - CKV_GCP_66
  # No `network_policy` on Autopilot, where the provider refuses it. Autopilot's Dataplane V2 always enforces NetworkPolicy.
  - CKV_GCP_12
  # No `enable_intranode_visibility` on Autopilot, where the provider refuses it. Autopilot always has it on.
  - CKV_GCP_61
  # No `workload_metadata_config` on Autopilot, which manages its nodes and always runs the GKE metadata server on them.
  - CKV_GCP_69
