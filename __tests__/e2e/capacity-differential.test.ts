// Gives generated NodePools and pods to the real Karpenter controller, and compares its answers with `keelson capacity`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasOlderInstanceStore, instanceTable, instanceType } from "../../constructs/aws/instance-types";
import { amountOf } from "../../constructs/kubernetes/quantity";
import { Candidates, SharedCaches } from "../../constructs/kubernetes/scheduling/candidates";
import { capacity, openFleet, pricesFor, workloadsAt } from "../../operations/capacity";
import { capacityOf } from "../../stacks/capacity";
import { capacityCases, DAEMON_SETS, NODE_CLASSES } from "../support/capacity-generator";
import { fleetOf, problemsOf } from "../support/check";
import { decisionsOn, POD_LABEL, preventLaunches } from "./karpenter/decisions";
import { tempFolder } from "./rig";
import { elements } from "./rig/aws-call";
import { KARPENTER_VERSION, needsKarpenter, startKarpenter } from "./rig/karpenter";

const SEED = Number(process.env.KEELSON_SEED ?? 1);
const CASES = 240;
/** The controller tries each pod on every pool, and gives up after a minute. */
const AT_ONCE = 30;
/** A NodeClaim lists only so many of the cheapest types. */
const CLAIM_LIMIT = 600;
const REGION = "us-east-1";
const ZONES = ["us-east-1a", "us-east-1c"];

const priceOf = (type: string) => instanceType(type)!.onDemandPrice!;
const without = (all: string[], others: string[]) => all.filter((one) => !others.includes(one));

/**
 * The region offers only these. For an instance store that is not NVMe, Keelson answers "unknown". The controller caches
 * offerings without the image family in the key, so whichever class comes first decides whether all may launch `a1`.
 */
function isComparable(name: string) {
  const type = instanceType(name);
  return type !== undefined && !hasOlderInstanceStore(type) && type.family !== "a1";
}

function fleetWith(nodePools) {
  return fleetOf({
    kind: "eks",
    region: REGION,
    kubernetesVersion: "1.34",
    network: { cidr: "10.98.0.0/16", zones: ZONES },
    nodeGroups: { system: { instanceTypes: ["m5.large"], min: 2, max: 2 } },
    karpenter: { version: KARPENTER_VERSION, nodeClasses: NODE_CLASSES, nodePools },
  });
}

function podOn(pool: string, name: string, spec) {
  const nodeSelector = { ...spec.nodeSelector, "karpenter.sh/nodepool": pool, [POD_LABEL]: name };
  return { apiVersion: "v1", kind: "Pod", metadata: { name, namespace: "default" }, spec: { ...spec, nodeSelector } };
}

/** These take the place of the DaemonSets that Keelson counts on EKS, and match no node. */
const NOT_ON_THE_RIG = ["aws-node", "kube-proxy", "eks-pod-identity-agent"].map((name) => ({
  ...{ apiVersion: "apps/v1", kind: "DaemonSet", metadata: { name, namespace: "kube-system" } },
  spec: { template: { spec: { containers: [], nodeSelector: { "example.com/never": "true" } } } },
}));

/** No launch is tried here, so a pod gets its NodeClaim even where the launch would fail. */
const failsAtLaunch = ({ verdict }) => verdict.why.includes("from which it launches");

/** A pod that fits on every node, unless it `requests` something. */
const tolerantPod = (requests = {}) => ({
  tolerations: [{ operator: "Exists" }],
  containers: [{ name: "main", image: "pause", resources: { requests } }],
});

function podAtEdge({ type, more }, instanceTypes) {
  const { allocatable } = instanceTypes[type % instanceTypes.length];
  const requests = {
    cpu: allocatable.cpu,
    memory: allocatable.memory,
    "ephemeral-storage": allocatable["ephemeral-storage"],
  };
  if (more === "cpu") requests.cpu = `${Math.round(amountOf(requests.cpu)! * 1000) + 1}m`;
  else if (more) requests[more] = String(amountOf(requests[more])! + 2 ** 20);
  return tolerantPod(requests);
}

needsKarpenter().describe(`${CASES} generated pools and pods, with seed ${SEED}`, () => {
  let folder: string;
  let prices: string;
  let site: Awaited<ReturnType<typeof startKarpenter>>;
  let offered: string[];
  let compared: string[];
  /** Each is Keelson's answer and the controller's: on a pod that asks for nothing, or on the generated one. */
  const pools = [];
  const workloads = [];
  const refusedPools = [];

  /** Tells Keelson what the rig's region sells, as `--prices aws` would. Both then use the same built-in prices. */
  async function saveOfferings() {
    const zonesOf = {};
    for (const zone of ZONES) {
      const filter = { LocationType: "availability-zone", "Filter.1.Name": "location", "Filter.1.Value.1": zone };
      const answer = await site.aws.call(REGION, "ec2", "DescribeInstanceTypeOfferings", filter);
      for (const type of elements("instanceType", answer)) (zonesOf[type] ??= []).push(zone);
    }
    offered = Object.keys(zonesOf);
    const { usageClasses } = site.controller.front;
    // moto's filters drop a few types that also run 32-bit or paravirtual images.
    compared = offered.filter((type) => usageClasses.has(type));
    const [zones, spot] = [{}, {}];
    for (const type of compared) {
      zones[type] = zonesOf[type];
      if (usageClasses.get(type)!.includes("spot"))
        spot[type] = Object.fromEntries(ZONES.map((zone) => [zone, priceOf(type)]));
    }
    writeFileSync(prices, JSON.stringify({ regions: { [REGION]: { date: "2026-12-01", zones, spot } } }));
  }

  async function ask(fleet, items: object[]) {
    const file = join(folder, "workloads.json");
    writeFileSync(file, JSON.stringify({ apiVersion: "v1", kind: "List", items: [...items, ...NOT_ON_THE_RIG] }));
    return { file, ...(await capacity(fleet, { prices, workloads: [file] })) };
  }

  /** The command prints only the cheapest node for a pod, so the whole list comes from the scheduler behind it. */
  async function typesThatFit(fleet, file: string) {
    const { clusters } = openFleet(fleet);
    const { providers } = capacityOf(clusters[0]!, await pricesFor(clusters, { prices }));
    const all = workloadsAt([file]);
    const daemons = all.filter(({ kind }) => kind === "DaemonSet");
    return (name: string) =>
      new Candidates(
        providers.find((one) => one.name === name)!,
        daemons,
        new SharedCaches(),
      )
        .fitting(all.find((one) => one.name === name)!)
        .map(({ machine }) => machine.name);
  }

  async function compare(cases, daemonSets: object[]) {
    const poolsOf = (some) => Object.fromEntries(some.map(({ name, pool }) => [name, pool]));
    for (const { pool } of cases) pool.template.spec.requirements.push({ key: POD_LABEL, operator: "Exists" });
    const errors = problemsOf(fleetWith(poolsOf(cases))).filter(({ severity }) => severity === "error");
    const refusalOf = ({ name }) => errors.find(({ path }) => `${path}.`.includes(`.nodePools.${name}.`))?.rule;
    const valid = cases.filter((one) => !refusalOf(one));
    const fleet = fleetWith(poolsOf(valid));
    await site.apply({ nodePools: poolsOf(cases) });

    const probes = cases.map(({ name }) => podOn(name, `${name}-probe`, tolerantPod()));
    const launchable = await decisionsOn(site, probes);
    const listed = await ask(fleet, probes);
    const typesOf = (pool: string) => listed.pools.find(({ name }) => name === pool)!.instanceTypes;
    for (const { name, pool } of cases) {
      const [rule, real] = [refusalOf({ name }), launchable.get(`${name}-probe`)];
      const verdict = listed.workloads.find((one) => one.name === `${name}-probe`);
      if (rule) refusedPools.push({ name, pool, rule, real });
      else pools.push({ name, pool, real, verdict, types: typesOf(name).map((type) => type.name) });
    }

    const pods = valid.map(({ name, pod, edge }) =>
      podOn(name, name, edge && typesOf(name).length > 0 ? podAtEdge(edge, typesOf(name)) : pod),
    );
    if (daemonSets.length > 0) await site.cluster.apply(daemonSets);
    const placed = await decisionsOn(site, pods);
    const judged = await ask(fleet, [...pods, ...daemonSets]);
    const fitting = await typesThatFit(fleet, judged.file);
    for (const [index, { name, pool }] of valid.entries()) {
      const [pod, verdict] = [pods[index].spec, judged.workloads[index]];
      workloads.push({ name, pool, pod, real: placed.get(name), verdict, types: fitting(name) });
    }
    await site.cluster.request("DELETE", "/apis/apps/v1/namespaces/default/daemonsets");
    await site.cluster.request("DELETE", "/apis/karpenter.sh/v1/nodepools");
  }

  beforeAll(async () => {
    folder = tempFolder("capacity");
    prices = join(folder, "prices.json");
    site = await startKarpenter({
      region: REGION,
      offers: isComparable,
      values: { settings: { disableDryRun: true } },
    });
    await preventLaunches(site);
    await site.apply({ nodeClasses: NODE_CLASSES });
    await saveOfferings();
    const cases = capacityCases(SEED, CASES);
    for (let batch = 0; batch * AT_ONCE < CASES; batch++) {
      await compare(cases.slice(batch * AT_ONCE, (batch + 1) * AT_ONCE), batch % 2 === 1 ? DAEMON_SETS : []);
    }
  });

  const launched = (all) => all.filter(({ real }) => real.types.length > 0);
  const shown = ({ name, pool, pod }) => ({ name, given: JSON.stringify({ pool, pod }) });

  /** Of several affinity terms, the controller takes the first that works, and Keelson any. */
  const hasOneTerm = ({ pod }) =>
    !(pod?.affinity?.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms.length > 1);

  function typeDifferences(all) {
    return launched(all).flatMap((one) => {
      const { real, types } = one;
      const cutAt = real.types.length === CLAIM_LIMIT ? Math.max(...real.types.map(priceOf)) : Infinity;
      const onlyKarpenter = without(real.types, types);
      const onlyKeelson = hasOneTerm(one) ? without(types, real.types).filter((type) => priceOf(type) < cutAt) : [];
      return onlyKarpenter.length + onlyKeelson.length > 0 ? [{ ...shown(one), onlyKarpenter, onlyKeelson }] : [];
    });
  }

  function verdictDifferences(all) {
    return all
      .filter(({ real, verdict }) => (failsAtLaunch({ verdict }) || verdict.schedulable) !== real.types.length > 0)
      .map((one) => ({ ...shown(one), keelson: one.verdict.why, karpenter: one.real.why?.slice(0, 300) ?? "fits" }));
  }

  test("most instance types are known to both, and both verdicts occur often", () => {
    expect(compared.length / offered.length).toBeGreaterThan(0.9);
    expect(compared.length / instanceTable().allTypes().length).toBeGreaterThan(0.75);
    expect(new Set(pools.flatMap(({ real }) => real.types)).size / compared.length).toBeGreaterThan(0.9);
    expect(workloads.length).toBeGreaterThanOrEqual(200);
    expect(launched(workloads).length).toBeGreaterThan(60);
    expect(workloads.length - launched(workloads).length).toBeGreaterThan(60);
  });

  test("a pool launches the instance types that Keelson lists", () => {
    expect(typeDifferences(pools)).toEqual([]);
    expect(verdictDifferences(pools)).toEqual([]);
  });

  test("a pool that check refuses launches nothing", () => {
    expect(refusedPools.length).toBeGreaterThan(0);
    expect(launched(refusedPools).map((one) => ({ ...shown(one), rule: one.rule }))).toEqual([]);
  });

  test("a pod gets a NodeClaim exactly when Keelson says that it fits", () => {
    expect(verdictDifferences(workloads)).toEqual([]);
  });

  test("its NodeClaim has the instance types that Keelson says it fits on, and the same lowest price", () => {
    expect(typeDifferences(workloads)).toEqual([]);
    const comparable = launched(workloads).filter((one) => hasOneTerm(one) && !failsAtLaunch(one));
    expect(comparable.map(({ name, verdict }) => [name, verdict.cheapest?.price])).toEqual(
      comparable.map(({ name, real }) => [name, Math.min(...real.types.map(priceOf))]),
    );
  });
});
