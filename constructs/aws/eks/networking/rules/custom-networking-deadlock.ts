import { isToken, type Rule } from "../../../../core";
import type { NewClusterSubject } from "../../rules/subject";
import { cniSetting, CUSTOM_NETWORKING, hasPodSubnets, isOn } from "../vpc-cni";

export const customNetworkingDeadlock: Rule<NewClusterSubject> = {
  name: "eks/custom-networking-deadlock",
  severity: "error",
  summary: "The VPC CNI is told to use ENIConfigs, and none exists when the first nodes start.",
  *check({ cluster }) {
    if (!isOn(cluster, CUSTOM_NETWORKING) || hasPodSubnets(cluster)) return;
    if (isToken(cniSetting(cluster, "eniConfig")) || cniSetting(cluster, "eniConfig", "create")) return;
    if (Object.values(cluster.nodeGroups).every(({ min, desired = min }) => desired === 0)) return;
    yield {
      path: ["eksAddons", "vpc-cni", "configuration", "env", CUSTOM_NETWORKING],
      message:
        "A node is not ready until its ENIConfig exists, and manifests come only after the nodes, so the first apply would time out.",
      fix: 'Set "podCidr" or "podSubnetIds" under "network" instead, or add "eniConfig" to this configuration.',
    };
  },
};
