import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isError, refusal, type Problem } from "../../constructs/core";
import { STACK_FILE } from "../../constructs/terraform/read/folder";
import type { FleetInput } from "../fleet/input";
import { loadFleet } from "../fleet/check";
import { jsonIn, MANIFEST, manifestText, markAsFleets, OutputFolder } from "../output/folder";
import { Transaction } from "../output/transaction";
import { problemsOf, type SynthOptions, type SynthResult } from "../synth";
import {
  candidatesOf,
  checkCandidate,
  checkCoverage,
  checkOtherProjects,
  memberOf,
  type Candidate,
  type Member,
} from "./members";

/** Where the bootstrap stacks go. `cdktf` reads only the manifest above it, so `cdktf deploy '*'` never sees them. */
export function bootstrapFolder(outdir: string): string {
  return join(outdir, "bootstrap");
}

/** Checks a fleet, and writes the stacks that set Terraform Cloud up for it. They are listed in the order to apply. */
export function synthBootstrap(
  input: string | FleetInput,
  { outdir = "cdktf.out", strict = false }: Pick<SynthOptions, "outdir" | "strict"> = {},
): SynthResult {
  const { fleet, problems: found } = loadFleet(input);
  const candidates = candidatesOf(fleet?.clusters ?? []);
  const problems = [...found, ...candidates.flatMap(checkCandidate)];
  if (fleet && candidates.length === 0) problems.push(...noCloudBackend(input));
  const failure = { ok: false, stacks: [], problems };
  const isRefused = (): boolean => problems.some((problem) => strict || isError(problem));
  if (fleet === undefined || isRefused()) return failure;

  const folder = bootstrapFolder(outdir);
  let transaction: Transaction | undefined;
  try {
    transaction = new Transaction(folder);
    transaction.undoAbandoned();
    const { fresh } = transaction;
    const members = candidates.map((cluster) => examine(cluster, join(fresh, "clusters")));
    problems.push(...members.flatMap(checkCoverage), ...members.flatMap(checkOtherProjects));
    if (isRefused()) return failure;

    const { writeBootstrap } = require("./stacks.construct") as typeof import("./stacks.construct");
    const written = writeBootstrap(members, fleet.settings, fresh);
    const stacks = Object.keys(written.stacks);
    for (const name of stacks) markAsFleets(join(fresh, "stacks", name));
    const { moves, manifest } = new OutputFolder(folder).replacement(fleet, written, transaction);
    writeFileSync(join(fresh, MANIFEST), manifestText(manifest));
    transaction.commit(moves);
    return { ok: true, stacks, problems };
  } catch (error) {
    return { ...failure, problems: [...problems, ...problemsOf(error, folder)] };
  } finally {
    transaction?.close();
  }
}

/** The roles are fitted to the names in a cluster's own stacks, so those are built too, and thrown away. */
function examine(cluster: Candidate, scratch: string): Member {
  const { synthCluster } = require("../output/write.construct") as typeof import("../output/write.construct");
  mkdirSync(scratch, { recursive: true });
  // The roles of a retired cluster have yet to destroy it.
  const running = { ...cluster, spec: { ...cluster.spec, retired: false } };
  const names = Object.keys(synthCluster(running, scratch).stacks);
  const stacks = names.map((name) => [name, jsonIn(join(scratch, "stacks", name, STACK_FILE)) ?? {}] as const);
  return memberOf(cluster, Object.fromEntries(stacks));
}

function noCloudBackend(input: string | FleetInput): readonly Problem[] {
  return refusal(
    "bootstrap/no-cloud-backend",
    "No cluster has the cloud backend, so there is nothing to set up in Terraform Cloud.",
    'Write "backend: { cloud: { organization: NAME, bootstrap: {} } }".',
    { file: typeof input === "string" ? input : undefined },
  ).problems;
}
