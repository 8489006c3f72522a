import { createInterface } from "node:readline/promises";
import { stripVTControlCharacters } from "node:util";
import { InvalidArgumentError, type Command } from "commander";
import { count, printable } from "../constructs/core";
import type { FleetVerifyResult, VerifyOptions, VerifyResult } from "../operations/verify";
import type { InterruptionResult } from "../operations/verify/drills/interruption";
import type { ScaleResult } from "../operations/verify/drills/scale";
import type { VerifyFinding, Status } from "../operations/verify/finding";
import type { DriftRepair } from "../operations/verify/repair";
import {
  collect,
  command,
  formatOption,
  EXIT,
  durationArgument,
  kubeconfigOption,
  printContext,
  requestTimeoutOption,
  Interruption,
  numberArgument,
} from "./command";
import { colorsFor, printJson, printProblems, problemsAsJson, stdout } from "./print";

interface Options extends VerifyOptions {
  readonly only?: readonly string[];
  readonly wave?: number;
  readonly format: "text" | "json";
}

const PAINT = { ok: "green", warning: "yellow", failed: "red", unchecked: "red", skipped: "dim" } as const;
const STATUS_WIDTH = "unchecked".length;

export function verifyCommand(): Command {
  return command("verify", "compare running clusters with the fleet file, and repair them", [
    "keelson verify fleet.yaml --wave 1",
    "keelson verify fleet.yaml shop --repair",
    "keelson verify fleet.yaml shop --context shop-admin --format json",
    "keelson verify fleet.yaml shop --scale-test",
    "keelson verify fleet.yaml shop --interruption-test",
  ])
    .argument("<file>", "the fleet file")
    .argument("[name]", "the cluster's name (default: every cluster)")
    .option("--only <name>", "only this cluster, or pattern with *; repeat it, or part names with commas", collect)
    .option("--wave <number>", "only the clusters of this wave", numberArgument)
    .option("--repair", "put back what was edited or deleted by hand")
    .option("--context <name>", "the context (default: the one that leads to this cluster)")
    .addOption(kubeconfigOption())
    .addOption(requestTimeoutOption())
    .option("--strict", "fail on warnings too")
    .option("--scale-test", "make Karpenter add nodes and remove them; this writes to the cluster, and costs money")
    .option(
      "--interruption-test",
      "launch one node, and time its drain after a Spot interruption warning; this costs money too",
    )
    .option("--node-pool <name>", "with a test: the NodePool to use (default: the first untainted one)")
    .option("--cpu <amount>", "with --scale-test: what each of the five pods requests", cpuArgument, "1")
    .option(
      "--timeout <duration>",
      "with a test: how long nodes may take to come, and to go (default: 10m)",
      durationArgument,
    )
    .addOption(formatOption("text", "json"))
    .action(run);
}

async function run(file: string, name: string | undefined, options: Options, self: Command): Promise<void> {
  if (!options.scaleTest && self.getOptionValueSource("cpu") === "cli") {
    self.error("error: --cpu is of use only with --scale-test");
  }
  if (!options.scaleTest && !options.interruptionTest && (options.nodePool ?? options.timeout) !== undefined) {
    self.error("error: --node-pool and --timeout are of use only with --scale-test or --interruption-test");
  }
  if (name === undefined && (options.context ?? options.scaleTest ?? options.interruptionTest) !== undefined)
    self.error("error: --context and the tests need a cluster's name");
  if (name !== undefined && (options.only ?? options.wave) !== undefined)
    self.error("error: give a cluster's name, or --only and --wave");
  const { verify, verifyFleet } = require("../operations/verify") as typeof import("../operations/verify");
  const isText = options.format === "text";
  if (name === undefined) {
    const only = options.only?.flatMap((names) => names.split(","));
    const all = await verifyFleet(file, { ...options, only, onContext: printContext, onRepairs: showRepairs });
    if (!all.ok) process.exitCode = EXIT.errors;
    return isText ? printFleet(all) : printJson({ ...all, clusters: all.clusters.map(clusterAsJson) });
  }
  const interruption = new Interruption();
  const result = await verify(file, name, {
    ...options,
    signal: interruption.signal,
    onContext: printContext,
    onRepairs: showRepairs,
    onProgress: (line) => process.stderr.write(`${line}\n`),
    onChecks(checks) {
      // Until here nothing was written, and Ctrl-C may end the process at once.
      interruption.listen("on");
      if (!isText) return;
      printFindings(checks);
      process.stderr.write(`${name}: ${tallyOf(checks)}\n`);
    },
  }).finally(() => interruption.release());

  const { ok, scaleTest, interruptionTest } = result;
  const wasInterrupted = [scaleTest, interruptionTest].some((test) => test?.status === "interrupted");
  if (!ok) process.exitCode = wasInterrupted ? EXIT.interrupted : EXIT.errors;
  if (!isText) return printJson(asJson(result));
  printRepairs(result.repairs);
  if (scaleTest) printScaleResult(scaleTest);
  if (interruptionTest) printInterruptionResult(interruptionTest);
}

/** Clusters are repaired side by side, and their questions come one at a time. */
let asking: Promise<unknown> = Promise.resolve();

/** At a terminal, a repair that rolls nodes waits for a yes. */
function showRepairs(cluster: string, repairs: readonly DriftRepair[]): Promise<boolean> {
  const lines = repairs.flatMap(({ action, subject, changes, rollsNodes }) => [
    `  ${action} ${subject}`,
    ...changes.map((change) => `    ${change}`),
    ...(rollsNodes.length > 0 ? [`    Karpenter may replace ${rollsNodes.join(", ")}`] : []),
  ]);
  const nodes = new Set(repairs.flatMap(({ rollsNodes }) => rollsNodes)).size;
  const heading = `Repairs of ${cluster}, which ${nodes > 0 ? `may roll ${count(nodes, "node")}` : "roll no node"}:`;
  const answer = asking.then(async () => {
    process.stderr.write([heading, ...lines].map((line) => `${printable(line)}\n`).join(""));
    if (nodes === 0 || !process.stdin.isTTY) return true;
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    const reply = await terminal.question("Go on? [y/N] ").catch(() => "");
    terminal.close();
    return /^y(es)?$/i.test(reply.trim());
  });
  asking = answer;
  return answer;
}

function printRepairs(repairs: readonly DriftRepair[]): void {
  for (const { subject, action, done, error } of repairs.filter((one) => one.done !== undefined))
    printEntry(done ? "ok" : "failed", `repair  ${subject}: ${action}`, error === undefined ? [] : [error]);
}

/** Of each cluster, only what calls for attention. */
function printFleet({ clusters, summary }: FleetVerifyResult): void {
  for (const result of clusters) {
    stdout.write(`${result.cluster}: ${"problems" in result ? "unreachable" : tallyOf(result.checks) || "ok"}\n`);
    if ("problems" in result) {
      printProblems(result.problems, process.stdout);
      continue;
    }
    printFindings(result.checks.filter(({ status }) => status !== "ok" && status !== "skipped"));
    printRepairs(result.repairs);
  }
  const outcomes = Object.entries(summary).flatMap(([outcome, names]) =>
    names.length === 0 ? [] : `${names.length} ${outcome}${outcome === "ok" ? "" : ` (${names.join(", ")})`}`,
  );
  stdout.write(`\n${count(clusters.length + summary.retired.length, "cluster")}: ${outcomes.join(", ")}\n`);
}

function clusterAsJson(result: FleetVerifyResult["clusters"][number]): object {
  return "problems" in result ? { ...result, checks: [], ...problemsAsJson(result.problems) } : asJson(result);
}

function asJson(result: VerifyResult): object {
  const checks = result.checks.map(({ check, subject, status, message, details = [], fix = null }) => ({
    check,
    subject,
    status,
    message,
    details,
    fix,
  }));
  return { ...result, checks };
}

function printFindings(findings: readonly VerifyFinding[]): void {
  const width = Math.max(0, ...findings.map(({ check }) => check.length));
  for (const { status, check, subject, message, details = [], fix } of findings) {
    printEntry(status, `${check.padEnd(width)}  ${subject}: ${message}`, [...details, ...(fix ? [fix] : [])]);
  }
}

function printScaleResult(result: ScaleResult): void {
  const { status, nodePool, nodes, scaleUpSeconds, scaleDownSeconds, reasons } = result;
  const timings = [
    ...(scaleUpSeconds === null
      ? []
      : [`${count(nodes.length, "node")} registered after ${scaleUpSeconds}s: ${nodes.join(", ")}`]),
    ...(scaleDownSeconds === null ? [] : [`Gone ${scaleDownSeconds}s after scaling to zero`]),
  ];
  printEntry(status === "passed" ? "ok" : "failed", `scale test of NodePool ${nodePool}: ${status}`, [
    ...timings,
    ...reasons,
  ]);
}

function printInterruptionResult(result: InterruptionResult): void {
  const { status, nodePool, queue, rules, node, instanceId, replacement, reasons, warnings, notTested } = result;
  const { noticedSeconds, drainedSeconds, replacedSeconds } = result;
  const lines = [
    rules.length > 0 && `Spot interruption warnings reach ${queue} through ${rules.join(", ")}`,
    node !== null && `Test node: ${node} (${instanceId})`,
    noticedSeconds !== null && `Karpenter acted ${noticedSeconds}s after the warning`,
    drainedSeconds !== null && `Drained after ${drainedSeconds}s`,
    replacedSeconds !== null && `Replaced after ${replacedSeconds}s, by ${replacement}`,
  ].filter((line) => line !== false);
  const verdict = status !== "passed" ? "failed" : warnings.length > 0 ? "warning" : "ok";
  printEntry(verdict, `interruption test of NodePool ${nodePool}: ${status}`, [
    ...lines,
    ...reasons,
    ...warnings,
    `Not tested: ${notTested}`,
  ]);
}

/** `12 ok, 1 failed`. */
function tallyOf(findings: readonly VerifyFinding[]): string {
  const counts = Object.keys(PAINT).map(
    (status) => [findings.filter((one) => one.status === status).length, status] as const,
  );
  return counts
    .filter(([amount]) => amount > 0)
    .map(([amount, status]) => (status === "warning" ? count(amount, status) : `${amount} ${status}`))
    .join(", ");
}

function printEntry(status: Status, heading: string, lines: readonly string[]): void {
  // Messages come from the cluster, and must not steer the terminal.
  const text = stripVTControlCharacters([heading, ...lines].join("\n")).replace(
    /\r?\n/g,
    `\n${" ".repeat(STATUS_WIDTH + 4)}`,
  );
  stdout.write(`${colorsFor(process.stdout)[PAINT[status]](status.padEnd(STATUS_WIDTH))}  ${text}\n`);
}

function cpuArgument(value: string): string {
  if (/^(?=.*[1-9])(\d+m|\d+(\.\d+)?)$/.test(value)) return value;
  throw new InvalidArgumentError('Write an amount of CPU, such as "2" or "500m".');
}
