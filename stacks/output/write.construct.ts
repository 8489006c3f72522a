import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Fleet } from "../fleet/check";
import { manifestText, MANIFEST, markAsFleets, type Manifest } from "./folder";
import { synthCluster } from "./synth-cluster.construct";

/** Writes a fleet's stacks as `cdktf synth` does, into a folder that holds nothing yet, and returns their manifest. */
export function writeFleet(fleet: Fleet, folder: string, onProgress?: (done: number, total: number) => void): Manifest {
  mkdirSync(join(folder, "stacks"), { recursive: true });
  const manifests = fleet.clusters.map((cluster, index) => {
    const manifest = synthCluster(cluster, folder);
    for (const name of Object.keys(manifest.stacks)) markAsFleets(join(folder, "stacks", name));
    onProgress?.(index + 1, fleet.clusters.length);
    return manifest;
  });
  const stacks = Object.fromEntries(manifests.flatMap((one) => Object.entries(one.stacks)));
  const manifest = { version: manifests[0]?.version ?? "", stacks };
  writeFileSync(join(folder, MANIFEST), manifestText(manifest));
  return manifest;
}
