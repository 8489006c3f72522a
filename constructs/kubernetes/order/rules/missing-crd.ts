import type { Rule } from "../../../core/rule";
import { pathOf } from "../steps";
import type { OrderSubject } from "./subject";

export const missingCrd: Rule<OrderSubject> = {
  name: "order/missing-crd",
  severity: "error",
  summary:
    "An add-on's values ask for a custom resource, and nothing that comes before it on a new cluster has the CRD.",
  *check({ order, existing, managedGroups }) {
    if (existing) return;
    for (const step of order.steps.filter(({ section }) => section === "addons")) {
      for (const need of step.needs) {
        if (need.isOptional || managedGroups.includes(need.group)) continue;
        // Only Helm knows what a release holds.
        const mayServe = [...order.serversOf(need), ...order.steps.filter(({ section }) => section === "releases")];
        if (mayServe.some((one) => one === step || order.mayComeBefore(one, step))) continue;
        yield {
          path: [...pathOf(step), ...need.path],
          message: `This makes a ${need.kind}, and nothing installs the CRDs of ${need.group} before ${step.key}, so the first apply would fail.`,
          fix: 'Add the add-on that has them, or name the release that has them in this add-on\'s "dependsOn".',
        };
      }
    }
  },
};
