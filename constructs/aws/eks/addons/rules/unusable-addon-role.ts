import type { Rule } from "../../../../core";
import type { NewClusterSubject } from "../../rules/subject";
import { eksAddonIdentity, listedAddons, POD_IDENTITY_AGENT, serviceAccountsOf } from "../schema";

export const unusableAddonRole: Rule<NewClusterSubject> = {
  name: "eks/unusable-addon-role",
  severity: "error",
  summary: "An EKS add-on's role cannot reach its pods.",
  *check({ cluster, resolved }) {
    for (const [name, addon] of listedAddons(cluster.eksAddons)) {
      const path = ["eksAddons", name];
      const identity = eksAddonIdentity(name, addon, resolved.platform);
      // EKS puts an existing IRSA role on the add-on's service account, whatever its name.
      if (identity === undefined || (identity === "irsa" && addon.roleArn !== undefined)) continue;
      if (serviceAccountsOf(name, addon).length === 0) {
        yield {
          path,
          message: "Keelson does not know which service account this add-on runs as.",
          fix: 'Set "serviceAccount". "aws eks describe-addon-configuration" names it.',
        };
      } else if (identity === "pod-identity" && cluster.eksAddons[POD_IDENTITY_AGENT] === false) {
        yield { path, message: "Pod Identity needs its agent, which is turned off.", fix: 'Set "identity" to "irsa".' };
      }
    }
  },
};
