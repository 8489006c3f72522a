import { known, quote, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";

export const topicElsewhere: Rule<GkeSpec> = {
  name: "gke/topic-elsewhere",
  severity: "error",
  summary: "GKE publishes notifications only to a topic in the cluster's project.",
  *check({ project, notifications }) {
    const owner = notifications ? known(notifications.topic)?.split("/")[1] : undefined;
    // A project's number cannot be compared with its ID.
    if (owner === undefined || !known(project) || owner === project || /^\d+$/.test(owner)) return;
    yield {
      path: ["notifications", "topic"],
      message: `This topic is in ${quote(owner)}, where GKE cannot publish this cluster's notifications.`,
      fix: `Use a topic in ${quote(project)}, or remove the key to have one made.`,
    };
  },
};
