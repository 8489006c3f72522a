import { pendingPods } from "../../addons/rules/no-node";
import type { Rule } from "../../core";
import type { InstalledSubject } from "../../kubernetes/installable";

export const templateAddonHasNoNode: Rule<InstalledSubject> = {
  name: "cluster-api/addon-has-no-node",
  severity: "error",
  summary: "No node of a template can run one of its add-ons, so the workflow would time out.",
  check: pendingPods,
};
