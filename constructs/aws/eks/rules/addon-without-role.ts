import type { Rule } from "../../../core";
import { hasOwnPolicy, KNOWN_ADDONS, listedAddons } from "../addons/schema";
import type { NewClusterSubject } from "./subject";

export const addonWithoutRole: Rule<NewClusterSubject> = {
  name: "eks/addon-without-role",
  severity: "warning",
  summary: "An EKS add-on needs AWS credentials that Keelson cannot derive, and has none.",
  *check({ cluster: { eksAddons, nodeGroups } }) {
    if (Object.values(nodeGroups).some(({ metadataHopLimit }) => metadataHopLimit !== 1)) return;
    for (const [name, addon] of listedAddons(eksAddons)) {
      if (
        !KNOWN_ADDONS[name]?.needsOwnPolicy ||
        addon.identity === "none" ||
        addon.roleArn !== undefined ||
        hasOwnPolicy(addon)
      )
        continue;
      yield {
        path: ["eksAddons", name],
        message: "This add-on has no role, and pods cannot reach the node's. Only you know what it must reach.",
        fix: 'Give it "statements", "policyArns" or a "roleArn", or set "identity" to "none".',
      };
    }
  },
};
