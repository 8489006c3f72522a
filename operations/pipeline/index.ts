// Which stacks a run still has to deploy, and the results that its jobs hand to each other.
import { join } from "node:path";
import { quote, refusal, replaceFile, valueAt } from "../../constructs/core";
import { jsonIn } from "../../stacks/output/folder";
import { OUT, type PipelineCluster, type PipelineProject, type RunKind } from "./project";
import { headCommit, isAncestor, readRecords, superseded, updateRecords, type Records } from "./records";

export interface StackResult {
  readonly name: string;
  readonly fingerprint: string;
  /** `waiting`: it gets a plan of its own, and an approval, once what comes before it is applied. */
  readonly status: "unchanged" | "changes" | "waiting" | "applied";
  /** Terraform's plan as it was shown, or why there is none. Secrets are masked. */
  readonly text?: string;
  /** The same for two plans that make the same changes. */
  readonly digest?: string;
}

/** The result of a run on one cluster. It is uploaded as an artifact, so it holds only what the job's log shows. */
export interface RunResult {
  readonly commit: string;
  readonly stacks: readonly StackResult[];
  readonly isVerified?: boolean;
  /** What stopped the work, or what `verify` found. */
  readonly failure?: string;
}

const resultFile = ({ name }: PipelineCluster): string => join(OUT, "results", `${name}.json`);

export function writeResult(cluster: PipelineCluster, result: RunResult): void {
  replaceFile(resultFile(cluster), `${JSON.stringify(result, null, 2)}\n`);
}

export function readResult(cluster: PipelineCluster, commit: string): RunResult | undefined {
  const result = jsonIn(resultFile(cluster)) as RunResult | undefined;
  return result?.commit === commit ? result : undefined;
}

export function isSettled({ status }: StackResult): boolean {
  return status === "unchanged" || status === "applied";
}

/** What a job is to work on. */
export interface PendingWork {
  readonly file: string;
  readonly commit: string;
  readonly records: Records;
  /** Each with only the stacks to plan. */
  readonly clusters: readonly PipelineCluster[];
}

/** The stacks that differ from what was last deployed, or for `drift` all. It writes nothing. */
export async function findWork(project: PipelineProject, purpose: RunKind): Promise<PendingWork> {
  return workOf(project, await headCommit(), await readRecords(), purpose === "drift");
}

/**
 * Records the clusters whose results show them applied and verified, and gives the rest. Their records are cleared, so that
 * after a failed apply even a revert is deployed. `all` clears every record.
 */
export async function advanceDeploy(project: PipelineProject, all = false): Promise<PendingWork> {
  refuseLocalState(project);
  const commit = await headCommit();
  const records = await updateRecords(`Deploy ${commit}`, async (old) => {
    // The records of stacks that have left the file are dropped, so a cluster that comes back is deployed again.
    const next = Object.fromEntries(Object.entries(old).filter(([name]) => project.stackNames.includes(name)));
    for (const cluster of project.clusters) {
      const result = readResult(cluster, commit);
      const done = result?.isVerified && result.stacks.every(isSettled) ? result.stacks : [];
      for (const { name, fingerprint } of cluster.stacks) {
        const record = old[name];
        if (record && record.commit !== commit && (await isAncestor(commit, record.commit)))
          throw superseded(name, record);
        const isCurrent = [...done, all ? undefined : record].some((one) => one?.fingerprint === fingerprint);
        next[name] = { commit, ...(isCurrent && { fingerprint }) };
      }
    }
    return next;
  });
  return workOf(project, commit, records, false);
}

function workOf({ file, clusters }: PipelineProject, commit: string, records: Records, all: boolean): PendingWork {
  const pending = clusters.map((cluster) => ({
    ...cluster,
    stacks: cluster.stacks.filter(({ name, fingerprint }) => all || records[name]?.fingerprint !== fingerprint),
  }));
  return { file, commit, records, clusters: pending.filter(({ stacks }) => stacks.length > 0) };
}

export function refuseLocalState({ file, clusters }: PipelineProject): void {
  const local = clusters
    .flatMap(({ stacks }) => stacks)
    .find(({ json }) => valueAt(json, ["terraform", "backend", "local"]) !== undefined);
  if (local === undefined) return;
  const message = `${quote(local.name)} keeps its state in a local file, which a runner would throw away.`;
  throw refusal("pipeline/local-state", message, 'Set a "backend".', { file });
}
