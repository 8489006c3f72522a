import { keyOutside } from "../../aws/names";
import type { Rule } from "../../core";
import type { KarpenterSubject } from ".";

export const keyElsewhere: Rule<KarpenterSubject> = {
  name: "karpenter/key-in-another-region",
  severity: "error",
  summary: "The key of the interruption queue or of a node's volume is not in the cluster's region.",
  *check({ karpenter: { interruptionQueue: queue, nodeClasses }, cluster: { region } }) {
    if (typeof queue === "object") yield* keyOutside(region, queue.kmsKeyId, ["interruptionQueue", "kmsKeyId"]);
    for (const [name, { blockDeviceMappings = [] }] of Object.entries(nodeClasses)) {
      for (const [index, { ebs }] of blockDeviceMappings.entries()) {
        yield* keyOutside(region, ebs?.kmsKeyID, [
          "nodeClasses",
          name,
          "blockDeviceMappings",
          index,
          "ebs",
          "kmsKeyID",
        ]);
      }
    }
  },
};
