import { fieldOf, type Difference } from "../../../constructs/core/differences";

const FIXED_IN_STORAGE_CLASS = /^values\.storageClasses\.(parameters|reclaimPolicy|volumeBindingMode)\b/;

/** Why an edit that Terraform plans as an update can fail when it is applied. */
export function refusalOf(type: string, { steps, before, after }: Difference): string | undefined {
  const field = fieldOf(steps);
  if (type === "helm_release" && FIXED_IN_STORAGE_CLASS.test(field)) {
    return "Kubernetes lets no one change this in a StorageClass, so the apply fails. Give the class a new name.";
  }
  if (type !== "aws_eks_cluster") return undefined;
  if (field === "vpc_config.subnet_ids") {
    return "A control plane keeps its set of zones, so the apply fails unless the new subnets are in the same ones.";
  }
  const step = field === "version" ? minorOf(after) - minorOf(before) : 0;
  if (step > 1) return "EKS moves one minor version at a time, so the apply fails. Apply each in turn.";
  return step < 0 ? "This is a downgrade. The apply fails unless EKS offers one for this cluster." : undefined;
}

function minorOf(version: unknown): number {
  return Number(/^1\.(\d+)$/.exec(String(version))?.[1]);
}
