// What each `keelson pipeline` command does. It is loaded only when one runs.
import { existsSync } from "node:fs";
import { count, decode, inScratchFolder, printable, readInput, refusal, secondsOf } from "../../constructs/core";
import type { Strictness } from "../../operations/diff/change";
import { PROJECT_FILE } from "../../operations/diff/project";
import { advanceDeploy, findWork, refuseLocalState, type RunResult, type PendingWork } from "../../operations/pipeline";
import { updateDriftIssue, withEnvironments } from "../../operations/pipeline/github";
import { lockOf, writeLocks } from "../../operations/pipeline/locks";
import { openProject, synthesizeProject, type PipelineProject, type RunKind } from "../../operations/pipeline/project";
import { acknowledgementsIn, baselineOf } from "../../operations/pipeline/review";
import { ClusterRun } from "../../operations/pipeline/run";
import { EXIT, Interruption } from "../command";
import { runDiff } from "../diff/output";
import { stdout } from "../print";
import { markdownReport } from "./markdown";

interface Options {
  readonly only?: readonly string[];
  readonly wave?: number;
  readonly for: RunKind;
  readonly github?: boolean;
}

export async function lock(file: string, { upgrade, check }: { upgrade?: boolean; check?: boolean }): Promise<void> {
  const stacks = synthesizeProject(file);
  if (check) return stacks.forEach(lockOf);
  const changes = await writeLocks(stacks, upgrade);
  stdout.write(changes.map(({ action, path }) => `${action.padEnd(7)}  ${path}\n`).join(""));
}

export function review(file: string, options: Strictness & { base: string; description?: string }): void {
  const { base, description } = options;
  const acknowledge = description === undefined ? [] : acknowledgementsIn(decode(readInput(description), description));
  const flags = { ...options, acknowledge, format: "markdown" } as const;
  if (!existsSync(PROJECT_FILE)) return runDiff({ ref: base }, file, flags);
  inScratchFolder("review", (scratch) => runDiff(baselineOf(base, scratch), ".", flags));
}

export function waves(file: string, { max = Infinity }: { max?: number }): void {
  const project = openProject(file);
  refuseLocalState(project);
  const numbers = [...new Set(project.clusters.map(({ wave }) => wave))].sort((a, b) => a - b);
  if (numbers.length > max) {
    const message = `The fleet has ${count(numbers.length, "wave")}, and the pipeline has jobs for ${max}.`;
    throw refusal("pipeline/too-many-waves", message, "Add a job for each further wave, and raise --max.", { file });
  }
  const deployed = project.clusters.flatMap(({ stacks }) => stacks.map(({ name }) => name));
  for (const name of project.stackNames.filter((one) => !deployed.includes(one)))
    say(`${name} is no cluster's stack, so no wave deploys it.`);
  stdout.write(`${JSON.stringify(numbers)}\n`);
}

export async function pending(file: string, options: Options & { all?: boolean }): Promise<void> {
  const project = open(file, options);
  const work = await (options.for === "deploy" ? advanceDeploy(project, options.all) : findWork(project, options.for));
  const clusters = options.github ? await withEnvironments(work.clusters, options.for) : work.clusters;
  const listed = clusters.map(({ name, kind, wave, account, region, stacks }) => ({
    ...{ name, kind, wave, account, region },
    stacks: stacks.map((stack) => stack.name),
  }));
  // One line, as a job's output must be.
  stdout.write(`${JSON.stringify(listed)}\n`);
}

export async function plan(file: string, options: Options): Promise<void> {
  await runEach(await findWork(open(file, options), options.for), (run) => run.plan(options.for));
}

export async function apply(file: string, options: Options & { verifyTimeout: string }): Promise<void> {
  const project = open(file, options);
  refuseLocalState(project);
  await runEach(await findWork(project, "deploy"), (run) => run.apply(secondsOf(options.verifyTimeout)));
}

export async function report(file: string, options: Options): Promise<void> {
  const { markdown, isClean } = markdownReport(await findWork(open(file, options), options.for), options.for);
  stdout.write(markdown);
  if (options.for !== "drift") return;
  if (options.github) await updateDriftIssue(markdown, !isClean);
  if (!isClean) process.exitCode = EXIT.errors;
}

function open(file: string, { only, wave }: Options): PipelineProject {
  return openProject(file, { only: only?.flatMap((names) => names.split(",")), wave });
}

/** Runs an action on each cluster of a wave. One cluster's failure does not stop the others. */
async function runEach(work: PendingWork, action: (run: ClusterRun) => Promise<RunResult>): Promise<void> {
  const interruption = new Interruption();
  interruption.listen("once");
  try {
    if (work.clusters.length === 0) say("No stack differs from what was last deployed.");
    for (const cluster of work.clusters) {
      const { failure } = await action(new ClusterRun(work, cluster, { signal: interruption.signal, onOutput: say }));
      if (failure !== undefined) process.exitCode = EXIT.errors;
    }
  } catch (error) {
    if (!interruption.signal.aborted) throw error;
    process.exitCode = interruption.exitStatus;
  } finally {
    interruption.release();
  }
}

function say(text: string): void {
  process.stderr.write(`${text.split("\n").map(printable).join("\n")}\n`);
}
