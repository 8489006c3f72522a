import type { Rule } from "../../core/rule";
import type { AddonSubject } from "./subject";

export const cascadeWithoutArgo: Rule<AddonSubject> = {
  name: "argo-cd/cascade-without-argo",
  severity: "error",
  summary: "An add-on that Helm delivers has `cascadeDelete`, so a change of delivery would uninstall it.",
  *check({ definition, settings, argoCd }) {
    if (!settings.cascadeDelete || argoCd) return;
    yield {
      path: ["cascadeDelete"],
      message: `Helm delivers ${definition.name}. If Argo CD did until now, deleting its Application would uninstall it.`,
      fix: 'Remove "cascadeDelete". If it was applied, apply its removal under Argo CD first, and change the delivery afterwards.',
    };
  },
};
