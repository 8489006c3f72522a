import { hasToken, quote, type Rule } from "../../core";
import type { AddonSubject } from ".";

export const argoNotInstalled: Rule<AddonSubject> = {
  name: "argo-cd/not-installed",
  severity: "error",
  summary: "Applications would go where no Argo CD reads them.",
  *check({ self, argoCd, settings, resolved: { installed, order, platform, isWhole } }) {
    if (argoCd === undefined || self !== installed.find(({ isDeferred }) => isDeferred)) return;
    const servers = installed.filter((one) => one.software.some((name) => /(^|\/)argo-cd$/.test(name)));
    const { namespace = argoCd.namespace } = servers.find(({ section }) => section === "addons") ?? {};
    const own = isWhole ? [] : self.path;
    if (namespace !== argoCd.namespace && !hasToken([namespace, argoCd.namespace])) {
      yield {
        path: [...own, "argoCd", "namespace"],
        message: `The argo-cd add-on runs in ${quote(namespace)}, and would not see Applications in ${quote(argoCd.namespace)}.`,
        fix: isWhole ? "Remove this key: it follows the add-on." : "Give the ArgoCdProject that namespace.",
      };
    } else if (!platform.existing && argoCd.output === "cluster") {
      if (servers.some((one) => !isWhole || order.mayComeBefore(one, self))) return;
      yield {
        path: isWhole ? [...(settings.delivery ? self.path : []), "delivery"] : [...own, "argoCd"],
        message: "A new cluster has no Argo CD, so its first apply would fail on the first Application.",
        fix: 'Add the add-on "argo-cd", or let Helm deliver this one.',
      };
    }
  },
};
