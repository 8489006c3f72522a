import type { Rule } from "../../../../core";
import type { NewClusterSubject } from "../../rules/subject";
import { cniSetting, CUSTOM_NETWORKING, hasPodSubnets, isOn, PREFIX_DELEGATION } from "../vpc-cni";

export const cniSettingOverridden: Rule<NewClusterSubject> = {
  name: "eks/cni-setting-overridden",
  severity: "error",
  summary:
    "The VPC CNI is left out, or its configuration switches off what prefix delegation, IPv6 or the pods' subnets rely on.",
  *check({ cluster }) {
    if (
      cluster.eksAddons["vpc-cni"] === false &&
      !cluster.autoMode &&
      (cluster.prefixDelegation || hasPodSubnets(cluster))
    ) {
      yield {
        path: ["eksAddons", "vpc-cni"],
        message: "Prefix delegation and subnets for pods are settings of this add-on, and Keelson sizes nodes by them.",
        fix: 'Keep the add-on, or remove "prefixDelegation", "podCidr" and "podSubnetIds".',
      };
    }
    const reasons = {
      [PREFIX_DELEGATION]:
        (cluster.prefixDelegation || cluster.ipFamily === "ipv6") &&
        "Without prefixes, nodes would take more pods than they have addresses for.",
      [CUSTOM_NETWORKING]: hasPodSubnets(cluster) && "Without custom networking, no pod would use the pods' subnets.",
    };
    for (const [variable, message] of Object.entries(reasons)) {
      if (!message || cniSetting(cluster, "env", variable) === undefined || isOn(cluster, variable) !== false) continue;
      yield { path: ["eksAddons", "vpc-cni", "configuration", "env", variable], message, fix: "Remove this variable." };
    }
  },
};
