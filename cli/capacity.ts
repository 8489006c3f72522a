import type { Command } from "commander";
import { count, groupBy, printable } from "../constructs/core";
import { MOST } from "../constructs/kubernetes/scheduling/packing";
import type { CapacityOptions, CapacityResult, ClusterCost, WorkloadVerdict } from "../operations/capacity";
import { workloadTitle, type ClusterPacking, type Packing } from "../operations/capacity/packing";
import { dollars, hourlyPrice, knownCost, type PoolCapacity } from "../operations/capacity/pools";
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
    command("capacity", "show whether workloads will run, on which nodes, and what that costs", [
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
  const crowded = result.packing.flatMap(({ unplaced }) => unplaced).filter(({ schedulable }) => schedulable).length;
  if (having(false) > 0 || (options.workloads && crowded > 0) || (options.strict && having(null) > 0))
    process.exitCode = EXIT.errors;
  if (options.format === "json") return printJson(result);

  stdout.write(asText(result, options.all ? Infinity : CHEAPEST_SHOWN, colorsFor(process.stdout)));
  if (options.workloads) {
    process.stderr.write(
      `${count(result.workloads.length, "workload")}: ${having(true)} fit, ${having(false)} cannot run, ${having(null)} unknown${crowded > 0 ? `; ${crowded} of those that fit alone ${crowded > 1 ? "do" : "does"} not fit with the rest` : ""}\n`,
    );
  }
}

function asText(
  { clusters, pools, nodeGroups, workloads, packing, notes }: CapacityResult,
  shown: number,
  colors: Colors,
): string {
  const poolsIn = groupBy([...nodeGroups, ...pools], ({ cluster }) => cluster);
  const workloadsIn = groupBy(workloads, ({ cluster }) => cluster);
  const sections = clusters.flatMap((cluster, index) => {
    const parts = [
      costLines(cluster),
      ...(poolsIn.get(cluster.name) ?? []).map((pool) => poolLines(pool, shown, colors)),
      (workloadsIn.get(cluster.name) ?? []).flatMap((workload) => workloadLines(workload, colors)),
      ...packings(packing[index] as ClusterPacking, colors),
    ].filter((lines) => lines.length > 0);
    const body = parts.length > 0 ? parts : [["The fleet file describes none of its nodes."]];
    return [`${colors.bold(cluster.name)}\n${body.map((lines) => indented(lines).join("\n")).join("\n\n")}`];
  });
  return `${[...sections, notes.map((note) => colors.dim(printable(note))).join("\n")].filter(Boolean).join("\n\n")}\n`;
}

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

function costLines(cost: ClusterCost): string[] {
  if (cost.fixedCosts.length === 0) return [];
  const rows = cost.fixedCosts.map(({ item, monthly }) => [shownCost(monthly), item]);
  const sum =
    knownCost(cost) > 0
      ? `${cost.fixedMonthlyCost === null ? "over " : ""}${dollars(knownCost(cost))} a month`
      : "unknown";
  return [`Fixed cost: ${sum}`, ...indented(table(rows, [0]))];
}

function shownCost(cost: number | null): string {
  return cost === null ? "unknown" : dollars(cost);
}

function packings(packing: ClusterPacking, colors: Colors): string[][] {
  const { atMost } = packing;
  return atMost
    ? [packingLines("At the least replicas", packing, colors), packingLines("At the most replicas", atMost, colors)]
    : [packingLines("All pods together", packing, colors)];
}

function packingLines(title: string, packing: Packing, { bold, red, yellow }: Colors): string[] {
  const { nodes, monthlyCost, totalMonthlyCost, unplaced } = packing;
  if (nodes.length + unplaced.length === 0) return [];
  const rows = nodes.map(
    ({ pool, count, instanceType, capacityType, utilization: { cpu, memory, pods }, monthlyCost }) => [
      ...[pool, String(count), instanceType, capacityType],
      ...[cpu, memory, pods].map((share) => `${Math.round(share * 100)}%`),
      shownCost(monthlyCost),
    ],
  );
  const heading = ["POOL", "NODES", "TYPE", "CAPACITY", "CPU", "MEMORY", "PODS", "MONTH"];
  const cost = monthlyCost === null ? "at a cost that is not known" : `${dollars(monthlyCost)} a month`;
  const total = totalMonthlyCost === null ? "" : `; ${dollars(totalMonthlyCost)} with the cluster's fees`;
  const left = unplaced.map(({ workload, pods, schedulable }) => {
    const what = `${pods < MOST.pods ? "" : "at least "}${count(pods, "pod")} of ${printable(workload)}`;
    if (schedulable === null) return yellow(`Not counted: ${what}, whose nodes are not known.`);
    return red(`Pending: ${what}${schedulable ? ", which fits alone but not together with the rest" : ""}.`);
  });
  const all = count(
    nodes.reduce((sum, one) => sum + one.count, 0),
    "node",
  );
  return [
    `${bold(title)}: ${all}, ${cost}${total}`,
    ...indented([...(rows.length > 0 ? table([heading, ...rows], [1, 4, 5, 6, 7]) : []), ...left]),
  ];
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
        ? yellow("Its cost has no known bound.")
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

function workloadLines(workload: WorkloadVerdict, colors: Colors): string[] {
  const { file, line, schedulable, why, cheapest } = workload;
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
    `${verdict}  ${printable(workloadTitle(workload))}  ${colors.dim(printable(`${file}:${line}`))}`,
    ...reasons.map((reason) => `         ${printable(reason)}`),
  ];
}
