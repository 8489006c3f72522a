import { KeelsonError, refusal } from "../../constructs/core/problem";
import type { Fleet } from "../../stacks/fleet/check";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import type { FleetInput } from "../../stacks/fleet/input";
import { loadFleet } from "../../stacks/fleet/load";
import { quote } from "../../constructs/core/wording";

/** Loads the named clusters of a file, in that order. Errors stop it; warnings are left to `keelson check`. */
export function loadClusters<const Names extends readonly string[]>(
  file: string | FleetInput,
  names: Names,
): { fleet: Fleet; clusters: { [Index in keyof Names]: CheckedCluster } } {
  const { fleet, problems } = loadFleet(file, { only: names });
  if (fleet === undefined) throw new KeelsonError(problems);
  const clusters = names.map((name) => fleet.clusters.find((cluster) => cluster.name === name));
  const pattern = names.find((_, index) => clusters[index] === undefined);
  if (pattern !== undefined)
    throw refusal("fleet/unknown-cluster", `${quote(pattern)} is a pattern.`, "Name one cluster.");
  return { fleet, clusters: clusters as { [Index in keyof Names]: CheckedCluster } };
}
