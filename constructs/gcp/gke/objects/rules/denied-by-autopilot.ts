import type { Rule } from "../../../../core";
import { describeObject, fixIn } from "../../../../kubernetes/objects/inventory";
import {
  accessOf,
  DEFAULT_CAPABILITIES,
  describeAccess,
  type HostAccess,
} from "../../../../kubernetes/objects/pod-access";
import type { GkeObjectsSubject } from ".";

export const deniedByAutopilot: Rule<GkeObjectsSubject> = {
  name: "gke/denied-by-autopilot",
  severity: "error",
  summary:
    "A pod on Autopilot is privileged, or uses the host's namespaces, its paths or a capability that Autopilot denies.",
  *check({ inventory, autopilot }) {
    // An allowlist admits a partner's privileged pods.
    if (!autopilot || inventory.objects.some(({ type }) => /^auto\.gke\.io\/.*Allowlist/.test(type))) return;
    for (const one of inventory.podOwners()) {
      const denied = accessOf(one).filter(isDenied);
      if (denied.length === 0 || one.podLabels["cloud.google.com/matching-allowlist"] !== undefined) continue;
      yield {
        path: inventory.pathOf(one, denied[0]?.path),
        message: `The ${describeObject(one)} uses ${describeAccess(denied)}, so GKE Warden would deny it on Autopilot.`,
        fix: fixIn(
          one,
          "Turn that off, or waive this rule for a workload that the cluster's policies or allowlists admit.",
        ),
      };
    }
  },
};

/** Follows the denial messages of GKE Warden. Host ports pass, because which of them it admits depends on GKE's version. */
function isDenied({ kind, what, writes }: HostAccess): boolean {
  if (kind === "capability") return ![...DEFAULT_CAPABILITIES, "NET_RAW", "SYS_PTRACE"].includes(what);
  return kind === "hostPath" ? writes === true || !`${what}/`.startsWith("/var/log/") : kind !== "hostPort";
}
