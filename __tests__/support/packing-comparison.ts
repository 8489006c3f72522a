// Holds Keelson's packing of the generated sets against the nodes that the real Karpenter launched for them.
import { instanceType } from "../../constructs/aws/instance-types";
import { capacity } from "../../operations/capacity";
import { fileWith } from "./capacity";
import { fleetOf } from "./check";
import { DAEMON_SETS, NODE_CLASSES, packingSets, REGION, ZONES } from "./packing-generator";

export interface Launches {
  karpenter: string;
  seed: number;
  /** By zone, the instance types on offer. */
  offered: Record<string, string>;
  /** For each set, its nodes as `POOL TYPE, …`, the pods that got none, and the rounds that made NodeClaims or placed the last pods. */
  sets: { nodes: string; pending: number; rounds: number }[];
}

const priceOf = (nodes: string[]) =>
  nodes.reduce((sum, node) => sum + instanceType(node.split(" ")[1]!)!.onDemandPrice!, 0);

/** For each set, both sides' nodes and pending pods, and by what share Keelson's cost is off. */
async function compareWith({ karpenter: version, seed, offered, sets }: Launches, zoneOrder: string[]) {
  const zones = {};
  for (const [zone, types] of Object.entries(offered))
    for (const type of types.split(" ")) (zones[type] ??= []).push(zone);
  const prices = fileWith({ regions: { [REGION]: { date: "2026-12-01", zones } } });
  const results = [];
  for (const [index, { nodePools, deployments }] of packingSets(seed, sets.length).entries()) {
    const fleet = fleetOf({
      kind: "eks",
      region: REGION,
      kubernetesVersion: "1.34",
      network: { cidr: "10.98.0.0/16", zones: zoneOrder },
      nodeGroups: {
        system: {
          instanceTypes: ["m5.xlarge"],
          min: 2,
          max: 2,
          taints: [{ key: "CriticalAddonsOnly", effect: "NoSchedule" }],
        },
      },
      karpenter: { version, nodeClasses: NODE_CLASSES, nodePools },
    });
    const workloads = [fileWith({ kind: "List", items: [...DAEMON_SETS, ...deployments] })];
    const { packing, workloads: verdicts } = await capacity(fleet, { prices, workloads });
    const nodes = packing[0]!.nodes
      .filter(({ kind }) => kind === "NodePool")
      .flatMap(({ pool, instanceType: type, count }) => Array.from({ length: count }, () => `${pool} ${type}`))
      .sort();
    const pending = packing[0]!.unplaced.reduce((sum, { pods }) => sum + pods, 0);
    const real = { ...sets[index]!, nodes: sets[index]!.nodes.split(", ").filter(Boolean) };
    const error = priceOf(nodes) === priceOf(real.nodes) ? 0 : priceOf(nodes) / priceOf(real.nodes) - 1;
    results.push({
      seed,
      index,
      nodes,
      pending,
      real,
      error,
      verdicts: verdicts.map(({ schedulable }) => schedulable),
    });
  }
  return results;
}

/**
 * Among zones that a spread finds equal, Karpenter takes the first of a Go map, which is random, and Keelson the first of
 * the file. So each set is packed with the zones in both orders, and the nearer cost counts.
 */
async function nearestTo(launches: Launches) {
  const [forward, backward] = [await compareWith(launches, ZONES), await compareWith(launches, [...ZONES].reverse())];
  return forward.map((one, at) => (Math.abs(backward[at]!.error) < Math.abs(one.error) ? backward[at]! : one));
}

/**
 * The tests on what the controller did, which is read when they start. `meanPercent` bounds the mean error of the sets
 * that take several rounds.
 */
export function testAgreement(runs: Launches[], { meanPercent }: { meanPercent: number }) {
  let results: Awaited<ReturnType<typeof compareWith>>;
  const settled = () => results.filter(({ real }) => real.rounds <= 1);
  beforeAll(async () => {
    results = (await Promise.all(runs.map(nearestTo))).flat();
  }, 120_000);

  test("at least 50 sets take the controller one round, and many have several pools' nodes or pending pods", () => {
    const poolsOf = ({ real }) => new Set(real.nodes.map((node) => node.split(" ")[0])).size;
    expect(settled().length).toBeGreaterThanOrEqual(50);
    expect(settled().filter((one) => poolsOf(one) > 1).length).toBeGreaterThan(20);
    expect(settled().filter(({ real }) => real.pending > 0).length).toBeGreaterThan(5);
  });

  test("the packing of each of those costs within 5% of the nodes that it launched", () => {
    expect(settled().filter(({ error }) => Math.abs(error) > 0.05)).toEqual([]);
  });

  // A later round fills nodes in the order of their random names, in the zones that EC2 chose, so no one answer is right.
  test(`the sets that take more rounds are within ${meanPercent}% on average, and all within 25%`, () => {
    const errors = results.filter(({ real }) => real.rounds > 1).map(({ error }) => Math.abs(error));
    expect(errors.length).toBeGreaterThan(5);
    expect(errors.reduce((sum, error) => sum + error) / errors.length).toBeLessThan(meanPercent / 100);
    expect(Math.max(...errors)).toBeLessThan(0.25);
  });

  test("no workload is pending where the controller placed every pod", () => {
    const placed = results.filter(({ real }) => real.pending === 0);
    expect(placed.filter(({ verdicts }) => verdicts.includes(false))).toEqual([]);
  });

  // Karpenter counts the zones of all its pools for a spread, so kube-scheduler may still bind a pod that it left out.
  test("no more pods are left out, and nearly always as many", () => {
    expect(results.filter(({ pending, real }) => pending > real.pending)).toEqual([]);
    expect(settled().filter(({ pending, real }) => pending < real.pending).length).toBeLessThan(settled().length / 20);
  });
}
