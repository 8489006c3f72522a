import type { Rule } from "../../../../core";
import { isAutoModeOnly } from "../../facts";
import type { NewClusterSubject } from "../../rules/subject";
import { CORE_ADDONS, listedAddons } from "../schema";

const PROVIDED = [...CORE_ADDONS, "aws-ebs-csi-driver", "eks-node-monitoring-agent"];

export const providedByAutoMode: Rule<NewClusterSubject> = {
  name: "auto-mode/already-provided",
  severity: "error",
  summary: "An EKS add-on does what Auto Mode does, on a cluster that has only Auto Mode's nodes.",
  *check({ cluster }) {
    if (!isAutoModeOnly(cluster)) return;
    for (const [name] of listedAddons(cluster.eksAddons).filter(([one]) => PROVIDED.includes(one))) {
      yield {
        path: ["eksAddons", name],
        message: "Auto Mode's nodes have this built in, and take none of the add-on's settings.",
        fix: `Remove the add-on. To drop one that a profile holds, write "${name}: null".`,
      };
    }
  },
};
