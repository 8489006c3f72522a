import { formatPath } from "../../constructs/core/path";
import { refusal } from "../../constructs/core/problem";
import { quote } from "../../constructs/core/wording";
import type { IntendedDifference } from "../../stacks/fleet/parity";
import type { Fleet } from "../../stacks/fleet/check";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import { EXIT } from "../exit";
import { loadClusters } from "../../operations/live/clusters";
import { colorsFor, count, printJson } from "../report";
import { compare, type Difference, type Side } from "../../operations/parity/compare";
import { covers, declaredFor } from "../../operations/parity/intended";
import { settingsOf } from "../../operations/parity/settings";

export interface ParityOptions {
  readonly strict?: boolean;
  readonly live?: boolean;
  readonly contextA?: string;
  readonly contextB?: string;
  readonly kubeconfig?: string;
  readonly requestTimeout: string;
  readonly format: "text" | "json";
}

interface Judged extends Difference {
  /** The reason that the file gives for it. */
  readonly intended?: string;
}

type Two<Value> = readonly [Value, Value];

export async function runParity(file: string, a: string, b: string, options: ParityOptions): Promise<void> {
  const { fleet, clusters } = loadClusters(file, [a, b]);
  const [left, right] = options.live
    ? await inventories(fleet, clusters, options)
    : [settingsOf(clusters[0]), settingsOf(clusters[1])];
  const declared = declaredFor(fleet.settings.parity?.intended ?? [], [a, b]);
  const differences = compare(left, right).map((difference) => ({
    ...difference,
    intended: declared.find((one) => covers(one, difference.path))?.reason,
  }));
  const undeclared = differences.filter(({ intended }) => intended === undefined).length;
  if (options.strict && undeclared > 0) process.exitCode = EXIT.errors;

  if (options.format === "json") printJson({ differences: differences.map(asJson) });
  else {
    process.stdout.write(asText(differences, [a, b]));
    process.stderr.write(`${a} and ${b}: ${count(differences.length, "difference")}, ${undeclared} not declared\n`);
  }
  for (const { path } of declared.filter((one) => isStale(one, differences, options.live === true))) {
    process.stderr.write(`${file}: parity.intended declares ${quote(path)}, where ${a} and ${b} do not differ.\n`);
  }
}

async function inventories(fleet: Fleet, [a, b]: Two<CheckedCluster>, options: ParityOptions): Promise<Two<Side>> {
  const { connect } = require("../../operations/live/connect") as typeof import("../../operations/live/connect");
  const { inventoryOf } =
    require("../../operations/parity/inventory") as typeof import("../../operations/parity/inventory");
  const first = await connect(a, fleet.names, { ...options, context: options.contextA });
  const second = await connect(b, fleet.names, { ...options, context: options.contextB });
  if (first.server === second.server && a !== b) {
    const message = `The contexts of ${quote(a.name)} and ${quote(b.name)} lead to one server, so nothing could differ.`;
    throw refusal("live/same-cluster", message, "Name the right ones with --context-a and --context-b.");
  }
  const [left, right] = await Promise.all([inventoryOf(first.api), inventoryOf(second.api)]);
  return [
    { name: a.name, settings: left },
    { name: b.name, settings: right },
  ];
}

/** Only a declaration for exactly these two can be known to be of no use. */
function isStale(declared: IntendedDifference, differences: readonly Difference[], isLive: boolean): boolean {
  if (declared.clusters?.length !== 2 || /^live\b/.test(declared.path) !== isLive) return false;
  return !differences.some(({ path }) => covers(declared, path));
}

function asJson({ path, a, b, intended }: Judged): object {
  return { path: formatPath(path), a: a ?? null, b: b ?? null, intended };
}

function asText(differences: readonly Judged[], names: Two<string>): string {
  const { bold, dim } = colorsFor(process.stdout);
  const width = Math.max(...names.map(({ length }) => length));
  const line = (name: string, value: unknown): string =>
    `  ${name.padEnd(width)}  ${value === undefined ? dim("(absent)") : JSON.stringify(value)}\n`;
  return differences
    .toSorted((one, other) => Number(one.intended !== undefined) - Number(other.intended !== undefined))
    .map(({ path, a, b, intended }) => {
      const heading =
        intended === undefined ? bold(formatPath(path)) : dim(`${formatPath(path)}  intended: ${intended}`);
      return `${heading}\n${line(names[0], a)}${line(names[1], b)}\n`;
    })
    .join("");
}
