import type { Rule } from "../../../core";
import type { AutoModeSubject } from ".";

export const podGroupsAlone: Rule<AutoModeSubject> = {
  name: "auto-mode/pod-groups-without-subnets",
  severity: "error",
  summary: "A class selects security groups for its pods, and no subnets for them.",
  *check({ autoMode, cluster }) {
    if (cluster.network?.hasPodSubnets) return;
    for (const [name, nodeClass] of Object.entries(autoMode.nodeClasses)) {
      if (!nodeClass.podSecurityGroupSelectorTerms || nodeClass.podSubnetSelectorTerms) continue;
      yield {
        path: ["nodeClasses", name, "podSecurityGroupSelectorTerms"],
        message: "Auto Mode takes the pods' security groups only together with their subnets.",
        fix: 'Add "podSubnetSelectorTerms". They may select the nodes\' own subnets.',
      };
    }
  },
};
