import type { Command } from "commander";
import { count, groupBy, printable } from "../constructs/core";
import type { CapacityOptions, CapacityResult, ClusterCost, WorkloadVerdict } from "../operations/capacity";
import { dollars, hourlyPrice, type PoolCapacity } from "../operations/capacity/pools";
import { command, EXIT, formatOption, priceOptions, withPriceOptions } from "./command";
import { colorsFor, printJson, stdout, table, type Colors } from "./print";

interface Options extends CapacityOptions {
  readonly all?: boolean;
  readonly strict?: boolean;
  readonly format: "text" | "json";
}

const CHEAPEST_SHOWN = 5;
/** Karpenter replaces one Spot node with a cheaper one only if it has so many cheaper types to choose from. */
const VARIED_SPOT = 15;

export function capacityCommand(): Command {
  return withPriceOptions(
    command("capacity", "show what each pool can launch, what it costs, and whether workloads will run", [
      "keelson capacity fleet.yaml",
      "keelson capacity fleet.yaml --only shop --workloads k8s/",
      "helm template ./chart | keelson capacity fleet.yaml --workloads -",
      "keelson capacity fleet.yaml --prices aws --save-prices prices.json",
    ])
      .argument("<file>", "the fleet file")
      .option("--workloads <path...>", 'files or folders of manifests to place; "-" is standard input')
      .option("--strict", "fail also for a workload of which Keelson cannot tell")
      .option("--all", "list every instance type, not only the cheapest"),
  )
    .addOption(formatOption("text", "json"))
    .action(run);
}

async function run(file: string, options: Options, self: Command): Promise<void> {
  const { capacity } = require("../operations/capacity") as typeof import("../operations/capacity");
  const result = await capacity(file, { ...priceOptions(options, self), workloads: options.workloads });
  const having = (verdict: boolean | null): number =>
    result.workloads.filter(({ schedulable }) => schedulable === verdict).length;
  if (having(false) > 0 || (options.strict && having(null) > 0)) process.exitCode = EXIT.errors;
  if (options.format === "json") return printJson(result);

  stdout.write(asText(result, options.all ? Infinity : CHEAPEST_SHOWN, colorsFor(process.stdout)));
  if (options.workloads) {
    process.stderr.write(
      `${count(result.workloads.length, "workload")}: ${having(true)} fit, ${having(false)} cannot run, ${having(null)} unknown\n`,
    );
  }
}

function asText(
  { clusters, pools, nodeGroups, workloads, notes }: CapacityResult,
  shown: number,
  colors: Colors,
): string {
  const poolsIn = groupBy([...nodeGroups, ...pools], ({ cluster }) => cluster);
  const workloadsIn = groupBy(workloads, ({ cluster }) => cluster);
  const sections = clusters.flatMap((cluster) => {
    const parts = [
      costLines(cluster),
      ...(poolsIn.get(cluster.name) ?? []).map((pool) => poolLines(pool, shown, colors)),
      (workloadsIn.get(cluster.name) ?? []).flatMap((workload) => workloadLines(workload, colors)),
    ].filter((lines) => lines.length > 0);
    const body = parts.length > 0 ? parts : [["The fleet file describes none of its nodes."]];
    return [`${colors.bold(cluster.name)}\n${body.map((lines) => indented(lines).join("\n")).join("\n\n")}`];
  });
  return `${[...sections, notes.map((note) => colors.dim(printable(note))).join("\n")].filter(Boolean).join("\n\n")}\n`;
}

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

function costLines({ fixedCosts, fixedMonthlyCost }: ClusterCost): string[] {
  if (fixedCosts.length === 0) return [];
  const isWhole = fixedCosts.every(({ monthly }) => monthly !== null);
  const rows = fixedCosts.map(({ item, monthly }) => [monthly === null ? "unknown" : dollars(monthly), item]);
  return [`Fixed cost: ${isWhole ? "" : "over "}${dollars(fixedMonthlyCost)} a month`, ...indented(table(rows, [0]))];
}

function poolLines(pool: PoolCapacity, shown: number, { bold, yellow }: Colors): string[] {
  const { kind, name, instanceTypes, capacityTypes, zones, funnel = [], spot, maxMonthlyCost, unknown } = pool;
  if (unknown && instanceTypes.length === 0) return [`${kind} ${bold(name)}: ${yellow(unknown)}`];
  const facts = [count(instanceTypes.length, "instance type"), capacityTypes.join(" or "), zones?.join(", ")];
  const isPriced = instanceTypes.some(({ onDemandPrice }) => onDemandPrice !== null);
  const hasSpotPrices = instanceTypes.some(({ spotPrice }) => spotPrice !== undefined);
  const rows = instanceTypes
    .slice(0, shown)
    .map(({ name: type, arch, allocatable, onDemandPrice, spotPrice }) => [
      ...[type, arch, allocatable.cpu ?? "", allocatable.memory ?? "", allocatable.pods ?? ""],
      ...(isPriced ? [hourlyPrice(onDemandPrice)] : []),
      ...(hasSpotPrices ? [hourlyPrice(spotPrice)] : []),
    ]);
  const heading = [
    "TYPE",
    "ARCH",
    "CPU",
    "MEMORY",
    "PODS",
    ...(isPriced ? ["ON-DEMAND/H"] : []),
    ...(hasSpotPrices ? ["SPOT/H"] : []),
  ];
  const rest = instanceTypes.length - rows.length;
  const lines = [
    ...table(
      funnel.map(({ by, removed, left }) => [`-${removed}`, `${left} left`, by]),
      [0, 1],
    ),
    ...(rows.length > 0 ? table([heading, ...rows], [2, 3, 4, 5, 6]) : []),
    rest > 0 && `and ${rest} more, which --all lists`,
    spot && rows.length > 0 && spotLine(spot, kind),
    isPriced &&
      (maxMonthlyCost === null
        ? yellow("No limit bounds its cost.")
        : `At most ${dollars(maxMonthlyCost)} a month at on-demand prices.`),
    unknown && yellow(unknown),
  ];
  return [
    `${kind} ${bold(name)}: ${facts.filter(Boolean).join("; ")}`,
    ...indented(lines.filter((line) => typeof line === "string")),
  ];
}

function spotLine({ instanceTypes, families, spotPools }: NonNullable<PoolCapacity["spot"]>, kind: string): string {
  const variety = `Spot: ${count(instanceTypes, "type")} in ${families} ${families === 1 ? "family" : "families"}${spotPools ? `, ${count(spotPools, "Spot pool")}` : ""}.`;
  const isNarrow = kind === "NodePool" && instanceTypes < VARIED_SPOT;
  return isNarrow ? `${variety} That is few: Spot-to-Spot consolidation needs ${VARIED_SPOT} types.` : variety;
}

function workloadLines(
  { kind, namespace, name, file, line, schedulable, why, cheapest }: WorkloadVerdict,
  colors: Colors,
): string[] {
  const verdict = schedulable
    ? colors.green("fits   ")
    : schedulable === null
      ? colors.yellow("unknown")
      : colors.red("pending");
  const price = cheapest?.price
    ? ` at ${hourlyPrice(cheapest.price)} an hour${cheapest.capacityType === "spot" ? " on Spot" : ""}`
    : "";
  const node = schedulable && cheapest ? ` Cheapest node: ${cheapest.instanceType}${price}, in ${cheapest.pool}.` : "";
  const reasons = schedulable ? [why + node] : why.split(/(?<=\.) (?=The (?!same))/);
  return [
    `${verdict}  ${printable(`${kind} ${namespace}/${name}`)}  ${colors.dim(printable(`${file}:${line}`))}`,
    ...reasons.map((reason) => `         ${printable(reason)}`),
  ];
}
