import { factsOf } from "../../constructs/gcp/gke/schema";
import { gkeSupplies } from "../../constructs/gcp/gke/supply";
import { unknownSupply, type ClusterCapacity } from "../../constructs/kubernetes/scheduling/nodes";
import type { GkeClusterSpec } from "./schema";

export function gkeCapacity(spec: GkeClusterSpec): ClusterCapacity {
  const pools = gkeSupplies(spec.nodePools, spec.existing ? { location: spec.location } : factsOf(spec));
  const feature = spec.autopilot ? "Autopilot" : !spec.existing && spec.autoProvisioning && "auto-provisioning";
  return {
    supplies: [
      ...pools,
      ...(feature
        ? [unknownSupply("GKE feature", feature, "makes nodes for pending pods, by rules that Keelson does not model")]
        : []),
    ],
    isComplete: !spec.existing,
    fixedCosts: [],
  };
}
