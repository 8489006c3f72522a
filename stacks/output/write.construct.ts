import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { IManifest } from "cdktf";
import { OWNED_FILE } from "../../constructs/terraform/read/folder";
import { clusterOfStack } from "./departed";
import type { Fleet } from "../fleet/check";
import { synthCluster } from "./synth-cluster.construct";

/** What synth writes into a stack's folder. The rest is Terraform's, such as its lock file, and is never touched. */
const GENERATED = ["cdk.tf.json", OWNED_FILE, "assets"];

/**
 * Writes a fleet's stacks as `cdktf synth` does, and returns their names. Everything is built in a scratch folder
 * first, so a failure leaves earlier output as it was.
 */
export function writeFleet(fleet: Fleet, outdir: string, onProgress?: (done: number, total: number) => void): string[] {
  mkdirSync(join(outdir, "stacks"), { recursive: true });
  const scratch = mkdtempSync(join(outdir, ".keelson-"));
  try {
    const manifests = fleet.clusters.map((cluster, index) => {
      const manifest = synthCluster(cluster, scratch);
      onProgress?.(index + 1, fleet.clusters.length);
      return manifest;
    });
    const written: IManifest["stacks"] = Object.assign({}, ...manifests.map(({ stacks }) => stacks));
    publish(fleet, { version: manifests[0]?.version ?? "", stacks: written }, scratch, outdir);
    return Object.keys(written);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function publish(fleet: Fleet, fresh: IManifest, scratch: string, outdir: string): void {
  const rebuilt = new Set(fleet.clusters.map(({ name }) => name));
  const untouched = new Set(fleet.names.filter((name) => !rebuilt.has(name)));
  const stacks = { ...fresh.stacks };

  for (const [name, entry] of Object.entries(earlierStacks(outdir))) {
    const cluster = clusterOfStack(name);
    if (cluster === undefined || name in stacks) continue;
    if (untouched.has(cluster)) stacks[name] = entry;
    else clear(join(outdir, "stacks", name));
  }
  for (const name of Object.keys(fresh.stacks)) {
    const [from, to] = [join(scratch, "stacks", name), join(outdir, "stacks", name)];
    if (existsSync(to)) {
      rmSync(join(to, "assets"), { recursive: true, force: true });
      for (const file of readdirSync(from)) renameSync(join(from, file), join(to, file));
    } else {
      renameSync(from, to);
    }
  }
  const sorted = Object.fromEntries(Object.entries(stacks).sort(([a], [b]) => (a < b ? -1 : 1)));
  writeFileSync(join(scratch, "manifest.json"), JSON.stringify({ version: fresh.version, stacks: sorted }, null, 2));
  renameSync(join(scratch, "manifest.json"), join(outdir, "manifest.json"));
}

function earlierStacks(outdir: string): IManifest["stacks"] {
  try {
    return (JSON.parse(readFileSync(join(outdir, "manifest.json"), "utf8")) as Partial<IManifest>).stacks ?? {};
  } catch {
    return {};
  }
}

function clear(folder: string): void {
  for (const file of GENERATED) rmSync(join(folder, file), { recursive: true, force: true });
  if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
}
