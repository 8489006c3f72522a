import type { Rule } from "../../../../core/rule";
import type { NewClusterSubject } from "../../rules/subject";
import { cniSetting, CUSTOM_NETWORKING, hasPodSubnets, isOn, PREFIX_DELEGATION } from "../vpc-cni";

export const cniSettingOverridden: Rule<NewClusterSubject> = {
  name: "eks/cni-setting-overridden",
  severity: "error",
  summary: "The VPC CNI's configuration switches off what prefix delegation, IPv6 or the pods' subnets rely on.",
  *check({ cluster }) {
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
