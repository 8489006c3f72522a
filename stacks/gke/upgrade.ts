import { quote, type PlannedStep } from "../../constructs/core";
import type { FleetCluster } from "../fleet/cluster-kind";
import type { GkeClusterSpec } from "./schema";

/** The release channel moves patch versions and the pools. The user decides when the control plane takes a minor version early. */
export function gkeUpgradeStep({ spec }: FleetCluster<GkeClusterSpec>, next?: string): PlannedStep | undefined {
  if (next === undefined) return undefined;
  const manual = Object.entries(spec.nodePools ?? {}).filter(([, pool]) => !pool.upgrade.auto);
  return {
    why: `The control plane moves to ${next}. If GKE has moved it already, this changes nothing.`,
    edits: [[["kubernetesVersion"], next]],
    rollsNodes: true,
    notes: [
      `The cluster's release channel must offer ${next}: "gcloud container get-server-config" lists what it does.`,
      "GKE upgrades the pools afterwards, in the maintenance window. Wait for them before the next step.",
      ...manual.map(([name]) => `The pool ${quote(name)} has automatic upgrades off. Upgrade it with gcloud.`),
    ],
  };
}
