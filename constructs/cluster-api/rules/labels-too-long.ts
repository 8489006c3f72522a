import { isToken, type Rule } from "../../core";
import { nodeLabels } from "../objects";
import type { ClusterTemplate } from "../template";

const LONGEST_ARGUMENT = 1024;

export const labelsTooLong: Rule<ClusterTemplate> = {
  name: "cluster-api/labels-too-long",
  severity: "error",
  summary: "A pool's labels do not fit in the one kubelet argument that carries them.",
  *check({ machinePools }) {
    for (const [name, pool] of Object.entries(machinePools)) {
      const argument = nodeLabels(name, pool);
      if (isToken(argument) || argument.length <= LONGEST_ARGUMENT) continue;
      yield {
        path: ["machinePools", name, "labels"],
        message: `Together these take ${argument.length} characters, and Cluster API allows a kubelet argument ${LONGEST_ARGUMENT}.`,
        fix: "Remove or shorten some.",
      };
    }
  },
};
