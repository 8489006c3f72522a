import { known, type Rule } from "../../core";
import { parseQueueReference } from "../../aws/queue/schema";
import type { KarpenterSubject } from ".";

export const queueElsewhere: Rule<KarpenterSubject> = {
  name: "karpenter/queue-in-another-region",
  severity: "error",
  summary: "An existing interruption queue is not in the cluster's region.",
  *check({ karpenter: { interruptionQueue }, cluster }) {
    const region = typeof interruptionQueue === "string" ? parseQueueReference(interruptionQueue)?.region : undefined;
    if (region === undefined || (known(cluster.region) ?? region) === region) return;
    yield {
      path: ["interruptionQueue"],
      message: `This queue is in ${region}. Karpenter looks its name up in ${cluster.region}, and would not start.`,
      fix: "Name a queue in the cluster's region, or remove the key for a new one.",
    };
  },
};
