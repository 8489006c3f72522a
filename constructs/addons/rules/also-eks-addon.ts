import type { Rule } from "../../core/rule";
import { pathOf, type AddonSetSubject } from "./subject";

export const alsoEksAddon: Rule<AddonSetSubject> = {
  name: "addons/also-eks-addon",
  severity: "error",
  summary: "One operator is both an add-on and an EKS add-on.",
  *check({ site, chosen }) {
    for (const addon of chosen.filter(({ definition }) => site?.facts.eksAddons?.includes(definition.name))) {
      yield {
        path: pathOf(addon),
        message: `EKS installs ${addon.definition.name} too, and the two would fight over the same objects.`,
        fix: 'Keep it under one of "addons" and "eksAddons".',
      };
    }
  },
};
