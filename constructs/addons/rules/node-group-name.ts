import { selectorsByGroupKey } from "../../aws/eks/node-groups/name-label";
import type { Rule } from "../../core/rule";
import { pathOf, type AddonSetSubject } from "./subject";

export const nodeGroupName: Rule<AddonSetSubject> = {
  name: "addons/node-group-name",
  severity: "error",
  summary:
    "An add-on, a release or a manifest selects a node group by its key, which is not the name that EKS puts on the nodes.",
  *check({ site, chosen, spec: { releases, manifests } }) {
    if (site === undefined) return;
    for (const addon of chosen) yield* selectorsByGroupKey(site.facts, addon.settings, pathOf(addon));
    yield* selectorsByGroupKey(site.facts, { releases, manifests });
  },
};
