import { quote } from "../../core/wording";
import type { Rule } from "../../core/rule";
import { isOutsideFargate, profileFix, strandedAddons } from "./no-node";
import type { AddonSetSubject } from "./subject";

// Only a warning: a chart may have no pods, and what Argo CD delivers can wait for nodes that come later.
export const podsMayNotRun: Rule<AddonSetSubject> = {
  name: "addons/pods-may-not-run",
  severity: "warning",
  summary: "A release, or an add-on that Argo CD delivers, has nowhere to run its pods on a new cluster.",
  *check(subject) {
    const objects = Object.values(subject.spec.manifests).flatMap((group) => group.objects);
    if (objects.some(({ kind }) => kind === "NodePool")) return;
    yield* strandedAddons(subject, "argo-cd");
    for (const [key, { namespace }] of Object.entries(subject.spec.releases)) {
      if (!isOutsideFargate(subject, namespace)) continue;
      yield {
        path: ["releases", key, "namespace"],
        message: `The cluster has no nodes, and no Fargate profile takes ${quote(namespace)}, so any pod of this chart would stay pending.`,
        fix: profileFix(namespace),
      };
    }
  },
};
