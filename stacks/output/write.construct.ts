import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { App, type IManifest } from "cdktf";
import type { Problem } from "../../constructs/core";
import { withCarried } from "../../constructs/terraform/read/configuration";
import { addClusterStacks } from "../add-cluster";
import { SOLE_CLUSTER } from "../cluster-stack.construct";
import type { Fleet } from "../fleet/check";
import type { CheckedCluster } from "../fleet/check-cluster";
import { stackPrefixOf } from "../fleet/cluster-kind";
import { unusedImports } from "../fleet/terraform.construct";
import { jsonIn, MANIFEST, manifestText, markAsFleets, type Manifest } from "./folder";

/** Writes a fleet's stacks as `cdktf synth` does, into a folder that holds nothing yet, and returns their manifest. */
export function writeFleet(
  fleet: Fleet,
  folder: string,
  onProgress?: (done: number, total: number) => void,
  position?: number,
): Manifest {
  mkdirSync(join(folder, "stacks"), { recursive: true });
  const manifests = fleet.clusters.map((cluster, index) => {
    const manifest = synthCluster(cluster, folder);
    for (const name of Object.keys(manifest.stacks)) markAsFleets(join(folder, "stacks", name), position);
    onProgress?.(index + 1, fleet.clusters.length);
    return manifest;
  });
  const stacks = Object.fromEntries(manifests.flatMap((one) => Object.entries(one.stacks)));
  const manifest = { version: manifests[0]?.version ?? "", stacks };
  writeFileSync(join(folder, MANIFEST), manifestText(manifest));
  return manifest;
}

/** Writes one cluster's stacks, in an app of their own. A test holds the output to that of a plain app. */
export function synthCluster(cluster: CheckedCluster, outdir: string): IManifest {
  const app = asJson(() => new App({ outdir, stackTraces: false, context: { [SOLE_CLUSTER]: true } }));
  withoutStackTraces(() => {
    asJson(() => addClusterStacks(app, cluster));
    app.synth();
  });
  // CDKTF's table of tokens keeps every stack for ever. Emptied, a stack costs next to nothing.
  for (const { node } of app.node.children) for (const child of node.children) node.tryRemoveChild(child.node.id);
  return app.manifest.buildManifest();
}

/** CDKTF's own HCL writer changes text, and apps and stacks each ask the environment whether to use it. */
function asJson<Result>(work: () => Result): Result {
  const { SYNTH_HCL_OUTPUT: asked } = process.env;
  delete process.env.SYNTH_HCL_OUTPUT;
  try {
    return work();
  } finally {
    if (asked !== undefined) process.env.SYNTH_HCL_OUTPUT = asked;
  }
}

/** Builds one cluster's stacks and keeps nothing. It throws what synth would, and gives the warnings. */
export function checkStacks(cluster: CheckedCluster): Problem[] {
  const scratch = mkdtempSync(join(tmpdir(), "keelson-check-"));
  try {
    const { stacks } = synthCluster(cluster, scratch);
    const warnings = unusedImports(cluster.spec, (role) => {
      const file = stacks[`${stackPrefixOf(cluster)}-${role}`]?.synthesizedStackPath;
      return file && withCarried(jsonIn(join(scratch, file)) ?? {});
    });
    return cluster.locate?.(warnings) ?? warnings;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** CDKTF keeps a stack trace for every token for ever, whatever the app's settings: 3.5 MB for each cluster. */
function withoutStackTraces(work: () => void): void {
  const { captureStackTrace } = Error;
  Error.captureStackTrace = () => {};
  try {
    work();
  } finally {
    Error.captureStackTrace = captureStackTrace;
  }
}
