import { argoCdNamespace, deliveryOf } from "../delivery";
import { hasToken } from "../../core/tokens";
import { quote } from "../../core/wording";
import type { Rule } from "../../core/rule";
import type { AddonSetSubject } from "./subject";

export const argoNotInstalled: Rule<AddonSetSubject> = {
  name: "argo-cd/not-installed",
  severity: "error",
  summary: "Applications would go where no Argo CD reads them.",
  *check({ spec, chosen, cluster }) {
    const first = chosen.find((addon) => deliveryOf(addon, spec.delivery) === "argo-cd");
    if (first === undefined) return;
    if (spec.addons["argo-cd"]) {
      const [installed, named] = [
        argoCdNamespace({ ...spec, argoCd: { ...spec.argoCd, namespace: undefined } }),
        argoCdNamespace(spec),
      ];
      if (installed === named || hasToken([installed, named])) return;
      yield {
        path: ["argoCd", "namespace"],
        message: `The argo-cd add-on runs in ${quote(installed)}, and would not see Applications in ${quote(named)}.`,
        fix: "Remove this key: it follows the add-on.",
      };
    } else if (!cluster.existing && spec.argoCd.output === "cluster") {
      yield {
        path: spec.delivery === "argo-cd" ? ["delivery"] : ["addons", first.definition.name, "delivery"],
        message: "A new cluster has no Argo CD, so its first apply would fail on the first Application.",
        fix: 'Add "argo-cd: {}" under "addons", or use "delivery: helm".',
      };
    }
  },
};
