import type { Rule } from "../../../../core";
import { barePod, CRITICAL_ADDONS, unscaled, whyPending } from "../../../../kubernetes/scheduling/placement";
import { hasNoRoomForDns, isInstalledLate, type NewClusterSubject } from "../../rules/subject";
import { KNOWN_ADDONS } from "../schema";
import { addonsAfterNodes, degraded, DEGRADED, whyDegraded } from "../placement";

export const addonHasNoNode: Rule<NewClusterSubject> = {
  ...DEGRADED,
  *check({ resolved }) {
    const { lateAddons, nodes } = resolved.platform;
    for (const [name, addon] of Object.entries(lateAddons)) {
      if (addon.stack !== undefined || isInstalledLate(resolved, name)) continue;
      // If no node can run CoreDNS at all, Keelson leaves it out, and another rule reports that.
      if (name === "coredns" && hasNoRoomForDns(resolved)) continue;
      const why = whyDegraded(name, addon, unscaled(nodes())) ?? "";
      const remedy = "install it after the pools that take it, with a LateEksAddon";
      yield degraded(["eksAddons", name], why, resolved.isWhole ? undefined : remedy);
    }
  },
};

export const addonMayHang: Rule<NewClusterSubject> = {
  name: "eks/addon-may-hang",
  severity: "warning",
  summary: "The first stack may have no node for an EKS add-on that is kept there, or that Keelson does not know.",
  *check({ cluster, resolved }) {
    const nodes = unscaled(resolved.platform.nodes());
    for (const [name, addon] of addonsAfterNodes(cluster).filter(([one]) => !(one in resolved.platform.lateAddons))) {
      const anyPod = {
        ...barePod({ name, namespace: "kube-system", podLabels: {}, otherLabels: /./ }),
        tolerations: [CRITICAL_ADDONS],
      };
      const isKnown = Object.hasOwn(KNOWN_ADDONS, name);
      if (isKnown ? addon.stack === undefined : addon.configuration !== undefined) continue;
      const why = isKnown ? whyDegraded(name, addon, nodes) : whyPending(anyPod, nodes);
      if (why === undefined) continue;
      yield {
        path: ["eksAddons", name],
        message: `${isKnown ? "A" : "If this add-on has a Deployment, a"} first apply would wait for its pods until it timed out. ${why}`,
        fix: 'On a new cluster, set "stack" to "addons", or give it tolerations under "configuration".',
      };
    }
  },
};
