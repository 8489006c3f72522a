import type { Rule } from "../../core/rule";
import { hasPoolInManifests, releaseWithoutNode } from "../../karpenter/rules/release-without-node";
import { strandedAddons } from "./no-node";
import type { AddonSetSubject } from "./subject";

/** The same warning as for a release, under the same name. */
export const podsMayNotRun: Rule<AddonSetSubject> = {
  ...releaseWithoutNode,
  check: (subject) => (hasPoolInManifests(subject) ? [] : strandedAddons(subject, "argo-cd")),
};
