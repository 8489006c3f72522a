import type { Rule } from "../../core";
import type { AddonSubject } from ".";

export const alsoEksAddon: Rule<AddonSubject> = {
  name: "addons/also-eks-addon",
  severity: "error",
  summary: "One operator is both an add-on and an EKS add-on.",
  *check({ eks, definition: { name } }) {
    if (!eks?.eksAddons?.includes(name)) return;
    yield {
      path: [],
      message: `EKS installs ${name} too, and the two would fight over the same objects.`,
      fix: 'Keep it under one of "addons" and "eksAddons".',
    };
  },
};
