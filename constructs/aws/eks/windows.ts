// Windows pods get their addresses from the control plane's VPC resource controller, not from a CNI on the node.
import { valueAt } from "../../core/maps";
import { isWindows } from "./node-groups/images";
import type { NewClusterSpec } from "./schema";

export const WINDOWS_NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly"];

export function runsWindows({ windows, nodeGroups }: NewClusterSpec): boolean {
  return windows ?? Object.values(nodeGroups).some(isWindows);
}

/** The same controller gives an interface to each pod that has security groups of its own. */
export function needsResourceController(spec: NewClusterSpec): boolean {
  const isOn = (...path: string[]): boolean =>
    ![undefined, "false"].includes(valueAt(spec.eksAddons, ["vpc-cni", "configuration", ...path]) as string);
  return runsWindows(spec) || isOn("enableWindowsIpam") || isOn("env", "ENABLE_POD_ENI");
}
