import { stripVTControlCharacters } from "node:util";
import { InvalidArgumentError, type Command } from "commander";
import { count } from "../constructs/core";
import type { VerifyOptions, VerifyResult } from "../operations/verify";
import type { InterruptionResult } from "../operations/verify/drills/interruption";
import type { ScaleResult } from "../operations/verify/drills/scale";
import type { VerifyFinding, Status } from "../operations/verify/finding";
import {
  command,
  formatOption,
  EXIT,
  durationArgument,
  kubeconfigOption,
  printContext,
  requestTimeoutOption,
  Interruption,
} from "./command";
import { colorsFor, printJson, stdout } from "./print";

interface Options extends VerifyOptions {
  readonly format: "text" | "json";
}

const PAINT = { ok: "green", warning: "yellow", failed: "red", unchecked: "red", skipped: "dim" } as const;
const STATUS_WIDTH = "unchecked".length;

export function verifyCommand(): Command {
  return command("verify", "compare a running cluster with the fleet file", [
    "keelson verify fleet.yaml shop",
    "keelson verify fleet.yaml shop --context shop-admin --format json",
    "keelson verify fleet.yaml shop --scale-test",
    "keelson verify fleet.yaml shop --interruption-test",
  ])
    .argument("<file>", "the fleet file")
    .argument("<name>", "the cluster's name")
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

async function run(file: string, name: string, options: Options, self: Command): Promise<void> {
  if (!options.scaleTest && self.getOptionValueSource("cpu") === "cli") {
    self.error("error: --cpu is of use only with --scale-test");
  }
  if (!options.scaleTest && !options.interruptionTest && (options.nodePool ?? options.timeout) !== undefined) {
    self.error("error: --node-pool and --timeout are of use only with --scale-test or --interruption-test");
  }
  const { verify } = require("../operations/verify") as typeof import("../operations/verify");
  const isText = options.format === "text";
  const interruption = new Interruption();
  const result = await verify(file, name, {
    ...options,
    signal: interruption.signal,
    onContext: printContext,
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
  if (scaleTest) printScaleResult(scaleTest);
  if (interruptionTest) printInterruptionResult(interruptionTest);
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
