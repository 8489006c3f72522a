// Has the real Karpenter controller launch nodes for generated sets of workloads, and compares them with the packing.
// KEELSON_RECORD=1 writes its answers for this seed to the file that the unit tests replay.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { instanceType } from "../../constructs/aws/instance-types";
import { testAgreement, type Launches } from "../support/packing-comparison";
import { DAEMON_SETS, NODE_CLASSES, OFFERED, packingSets, REGION, ZONES } from "../support/packing-generator";
import { elements } from "./rig/aws-call";
import { KARPENTER_VERSION, needsKarpenter, startKarpenter } from "./rig/karpenter";
import { waitFor } from "./rig/resources";

const SEED = Number(process.env.KEELSON_SEED ?? 1);
const SETS = 72;
const RECORD = join(__dirname, "../support/packing-launches.json");
const PODS = "/api/v1/namespaces/default/pods";
const KARPENTER = "/apis/karpenter.sh/v1";

type Site = Awaited<ReturnType<typeof startKarpenter>>;

/** The zones in which the rig's region sells each type that the controller was told of. */
async function offerings({ aws, controller }: Site) {
  const zones = {};
  for (const zone of ZONES) {
    const filter = { LocationType: "availability-zone", "Filter.1.Name": "location", "Filter.1.Value.1": zone };
    const types = elements("instanceType", await aws.call(REGION, "ec2", "DescribeInstanceTypeOfferings", filter));
    zones[zone] = types
      .filter((type) => controller.front.usageClasses.has(type))
      .sort()
      .join(" ");
  }
  return zones;
}

function podsOf(deployments) {
  return deployments.flatMap(({ metadata: { name }, spec: { replicas, template } }) =>
    Array.from({ length: replicas }, (_, index) => ({
      metadata: { ...template.metadata, name: `${name}-${index}`, labels: { ...template.metadata.labels, set: "now" } },
      spec: template.spec,
    })),
  );
}

/** The nodes that the controller launches, and how many pods it leaves out. No node joins, so no pod is bound. */
async function launchesFor(site: Site, { nodePools, deployments }) {
  const { cluster, controller } = site;
  await site.apply({ nodePools });
  const start = controller.log.length;
  const pods = podsOf(deployments);
  const created = await Promise.all(pods.map((pod) => cluster.request("POST", PODS, pod)));
  expect(created.filter(({ status }) => status !== 201)).toEqual([]);

  const hasLimits = Object.values(nodePools).some(({ limits }) => limits);
  const last = await waitFor(
    "the last round",
    () => lastRound(controller.log.slice(start), pods.length, hasLimits),
    600,
    200,
  );
  await cluster.request("DELETE", `${PODS}?labelSelector=set=now&gracePeriodSeconds=0`);
  const claims = await controller.waitFor("the launches", async () => {
    const all = await controller.list("nodeclaims");
    return all.length === last.claims && all.every(({ status }) => status?.providerID) && all;
  });

  await cluster.request("DELETE", `${KARPENTER}/nodepools`);
  await cluster.request("DELETE", `${KARPENTER}/nodeclaims`);
  await controller.waitFor("the claims to go", async () => {
    const left = await controller.list("nodeclaims");
    for (const { metadata } of left)
      await cluster.request("PATCH", `${KARPENTER}/nodeclaims/${metadata.name}`, { metadata: { finalizers: null } });
    return left.length === 0;
  });
  const nodes = claims.map(({ metadata: { labels } }) =>
    ["karpenter.sh/nodepool", "node.kubernetes.io/instance-type"].map((key) => labels[key]).join(" "),
  );
  return { nodes: nodes.sort().join(", "), pending: last.pending, rounds: last.rounds };
}

/**
 * The claims so far, and the pods that the last round with claims left out. A limit is charged for a claim's largest type
 * until the claim is launched, so with limits the pods that are left get further rounds, until one makes no claim.
 * That one counts too if all pods fit on the launched nodes. It then logs only its start, and is over when the next starts.
 */
function lastRound(log: string, pods: number, hasLimits: boolean) {
  const lines = log.split("\n").filter((line) => line.includes('"controller":"provisioner"') && line.endsWith("}"));
  const result = { claims: 0, rounds: 0, pending: pods };
  let [started, failures] = [0, 0];
  for (const { message, nodeclaims, pods: placed } of lines.map((line) => JSON.parse(line))) {
    if (message === "computing scheduling decision for provisionable pod(s)" && started++ > result.rounds)
      return failures === 0 ? { ...result, rounds: result.rounds + 1, pending: 0 } : result;
    if (message === "could not schedule pod") failures++;
    if (message !== "computed new nodeclaim(s) to fit pod(s)") continue;
    if (result.rounds++ === 0 && placed + failures !== pods) throw new Error("The pods did not come in one batch.");
    result.claims += nodeclaims;
    result.pending = failures;
    if (failures === 0 || !hasLimits) return result;
    failures = 0;
  }
  return undefined;
}

needsKarpenter().describe(`${SETS} generated sets of workloads, with seed ${SEED}`, () => {
  const launches: Launches = { karpenter: KARPENTER_VERSION, seed: SEED, offered: {}, sets: [] };

  beforeAll(async () => {
    const site = await startKarpenter({
      region: REGION,
      offers: (type) => OFFERED.test(type) && instanceType(type),
      values: {
        logLevel: "debug",
        settings: { disableDryRun: true, batchIdleDuration: "2s", batchMaxDuration: "30s" },
      },
    });
    site.controller.front.isBooting = false;
    await site.cluster.kubectl(["taint", "nodes", "--all", "CriticalAddonsOnly:NoSchedule"]);
    await site.cluster.apply(DAEMON_SETS);
    await site.apply({ nodeClasses: NODE_CLASSES });
    launches.offered = await offerings(site);
    for (const set of packingSets(SEED, SETS)) {
      launches.sets.push(await launchesFor(site, set));
    }
    if (process.env.KEELSON_RECORD) {
      const others = JSON.parse(readFileSync(RECORD, "utf8")).filter(({ seed }) => seed !== SEED);
      writeFileSync(RECORD, `${JSON.stringify([...others, launches], null, 2)}\n`);
    }
  }, 3_600_000);

  // Two runs of the controller differ by up to 5.2% on average. This allows about half as much again.
  testAgreement([launches], { meanPercent: 7.5 });
});
