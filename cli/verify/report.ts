import { stripVTControlCharacters } from "node:util";
import { colorsFor, count } from "../report";
import type { Finding, Status } from "../../operations/verify/finding";
import type { ScaleResult } from "../../operations/verify/scale-test";

const PAINT = { ok: "green", warning: "yellow", failed: "red", unchecked: "red", skipped: "dim" } as const;
const STATUS_WIDTH = "unchecked".length;

export function printFindings(findings: readonly Finding[]): void {
  const width = Math.max(0, ...findings.map(({ check }) => check.length));
  for (const { status, check, subject, message, details = [], fix } of findings) {
    printEntry(status, `${check.padEnd(width)}  ${subject}: ${message}`, [...details, ...(fix ? [fix] : [])]);
  }
}

export function printScaleResult(result: ScaleResult): void {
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

/** `12 ok, 1 failed`. */
export function tallyOf(findings: readonly Finding[]): string {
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
  process.stdout.write(`${colorsFor(process.stdout)[PAINT[status]](status.padEnd(STATUS_WIDTH))}  ${text}\n`);
}
