// A project as a pipeline sees it: its clusters, and what each stack would deploy.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { isError, KeelsonError, known, quote, refusal, valueAt } from "../../constructs/core";
import { loadFleet, type CheckOptions } from "../../stacks/fleet/check";
import { outlineOf, type ClusterOutline } from "../../stacks/outline";
import { synthFleet } from "../../stacks/synth";
import { CdktfProject } from "../diff/project";
import { readStacks, type Stack } from "../recover/state";
import { lockOf } from "./locks";

/** The results go into synth's folder, which a project's .gitignore lists already. */
export const OUT = "cdktf.out";

/** `review` is a pull request's plan, and `drift` the nightly run. Both only read. */
export type RunKind = "deploy" | "review" | "drift";

export interface PipelineStack extends Stack {
  /** Changes with the stack's files, its provider lock, the committed variable files, or a stack that it depends on. */
  readonly fingerprint: string;
}

export interface PipelineCluster extends Pick<ClusterOutline, "name" | "kind" | "wave" | "kubeconfigCommand"> {
  /** Its AWS account or Google project, where the file states it. */
  readonly account?: string;
  /** Its AWS region, where the file states it. */
  readonly region?: string;
  readonly isRetired: boolean;
  /** In the order in which they are applied. */
  readonly allStacks: readonly PipelineStack[];
  /** Those of them to work on. */
  readonly stacks: readonly PipelineStack[];
}

export interface PipelineProject {
  readonly file: string;
  /** Those that were selected. */
  readonly clusters: readonly PipelineCluster[];
  /** Every stack of the app. */
  readonly stackNames: readonly string[];
}

/** Synthesizes as `cdktf synth` would, so that an app's own constructs are deployed too. */
export function synthesizeProject(file: string): Stack[] {
  const app = CdktfProject.at(".");
  if (app && app.plainFleet === undefined) app.synthesize(OUT);
  else {
    const { ok, problems } = synthFleet(file, { outdir: OUT });
    if (!ok) throw new KeelsonError(problems.filter(isError));
  }
  return readStacks(OUT, []);
}

export function openProject(file: string, selection: CheckOptions = {}): PipelineProject {
  const { fleet, problems } = loadFleet(file, selection);
  if (fleet === undefined) throw new KeelsonError(problems);
  const all = synthesizeProject(file);
  const variables = committedVariables();
  const clusters = fleet.clusters.map((cluster): PipelineCluster => {
    const { name, kind, wave, kubeconfigCommand, stacks } = outlineOf(cluster);
    const own = all.filter((stack) => stacks.includes(stack.name));
    if (own.length < stacks.length) {
      const message = `The app of cdktf.json does not write the stacks of ${quote(name)}, so no deploy would reach it.`;
      throw refusal("pipeline/not-synthesized", message, "Have it pass this whole file to runFleet.", { file });
    }
    const allStacks = withFingerprints(own, variables);
    const setting = (key: string): string | undefined => known(valueAt(cluster.spec, [key]) as string | undefined);
    return {
      ...{ name, kind, wave, kubeconfigCommand },
      account: setting("accountId") ?? setting("project"),
      region: setting("region"),
      isRetired: valueAt(cluster.spec, ["retired"]) === true,
      allStacks,
      stacks: allStacks,
    };
  });
  return { file, clusters, stackNames: all.map(({ name }) => name) };
}

/**
 * The hashes of the committed files that `variableFlags` passes. A file that a job writes is left out: it may hold
 * secrets, and other jobs lack it.
 */
function committedVariables(): string {
  const patterns = ["terraform.tfvars", "*.auto.tfvars"].flatMap((name) => [`:(glob)${name}`, `:(glob)${name}.json`]);
  return execa.sync("git", ["ls-files", "--stage", "--", ...patterns], { reject: false }).stdout;
}

/** A later stack looks up what an earlier one makes, so it may change with that one. */
function withFingerprints(stacks: readonly Stack[], variables: string): PipelineStack[] {
  const hash = createHash("sha256");
  return stacks.map((stack) => {
    hash.update(lockOf(stack)).update(stack.json.variable ? variables : "");
    for (const path of configurationFiles(stack.folder)) {
      const content = readFileSync(join(stack.folder, path));
      hash.update(`\0${path}\0${content.length}\0`).update(content);
    }
    return { ...stack, fingerprint: hash.copy().digest("hex") };
  });
}

/** All but what Terraform leaves in the folder. */
function configurationFiles(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => !/^(\.terraform|[^/]*\.tfstate)/.test(path) && statSync(join(folder, path)).isFile())
    .sort();
}
