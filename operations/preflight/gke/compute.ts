// What Compute Engine offers and allows, and a network that the user brings.
import { count, groupBy, listOf, mapAt, refusal, suggest, type Path } from "../../../constructs/core";
import { isZone } from "../../../constructs/gcp/fields";
import { isNewGkeNetwork } from "../../../constructs/gcp/gke/network";
import { DEFAULT_PODS_PER_NODE, SURGE_DEFAULTS } from "../../../constructs/gcp/gke/node-pool";
import { isCustom, machineFamilyOf, machineOf } from "../../../constructs/gcp/machines";
import { checkEach, shortfall, UNCHECKED, type LiveFinding, type LiveRule } from "../checks";
import type { GoogleProject, Pool, Quotas } from "./project";

const ABOUT = "zones, machine types and quotas";
const lastPart = (link: string): string => link.replace(/^.*\//, "");

async function regionZones(google: GoogleProject): Promise<string[]> {
  return ((await google.regional()).zones ?? []).map(lastPart);
}

const zone: LiveRule<GoogleProject> = {
  name: "preflight/zone",
  about: "the zones",
  async *check(google) {
    if (!google.canAsk("compute", ABOUT)) return;
    const zones = await regionZones(google);
    if (zones.length === 0)
      return yield {
        path: ["location"],
        message: `The project has no region ${google.region}.`,
        fix: '"gcloud compute regions list" names those that it has.',
      };
    for (const { path, value } of google.deployment.settings("location", "zones", "nodePools.*.zones"))
      if (isZone(value) && !zones.includes(value))
        yield { path, message: `There is no zone ${value}.`, fix: `Use ${listOf(zones)}.` };
  },
};

const machineType: LiveRule<GoogleProject> = {
  name: "preflight/machine-type",
  about: "where the machine types and GPUs are offered",
  async *check(google) {
    if (!google.canAsk("compute", ABOUT)) return;
    const all = await regionZones(google);
    const wanted = google.pools().flatMap((pool) => [
      // A custom size is offered wherever its family is.
      {
        pool,
        key: "machineType",
        list: "machineTypes",
        name: isCustom(pool.machineType) ? `${machineFamilyOf(pool.machineType)}-standard-4` : pool.machineType,
      },
      ...(pool.gpu ? [{ pool, key: "gpu", list: "acceleratorTypes", name: pool.gpu.type }] : []),
    ]);
    yield* checkEach(wanted, async function* ({ pool, key, list, name }) {
      const answers = all.map((one) =>
        google.get<{ name: string }>("compute", `${google.spec.project}/zones/${one}/${list}/${name}`),
      );
      const offers = await Promise.all(answers);
      const [offering, zones] = [all.filter((_, index) => offers[index]?.name), google.zonesOf(pool)];
      const lacking = all.filter((one) => !offering.includes(one) && (zones ?? all).includes(one));
      if (lacking.length === 0) return;
      const mayBeSpared = zones === undefined && offering.length >= google.zoneCount(pool);
      yield {
        severity: mayBeSpared ? "warning" : "error",
        path: [...pool.path, key],
        message: `Compute Engine does not offer ${name} in ${listOf(lacking)}${zones ? "" : ", which GKE may pick for the pool"}.`,
        fix:
          offering.length > 0 ? `Choose the pool's "zones" from ${listOf(offering, "and")}.` : "Choose another type.",
      };
    });
  },
};

/** An amount of one of Compute Engine's quotas, and the key that asks for it. */
interface Demand {
  readonly metric: string;
  readonly amount: number;
  readonly path: Path;
}

type Machines = Pick<Pool, "machineType" | "disk" | "path"> & Partial<Pick<Pool, "spot" | "gpu" | "localSsds">>;

const LOCAL_SSD_GB = 375;
const DISK_METRICS: Readonly<Record<string, string>> = {
  "pd-standard": "DISKS_TOTAL_GB",
  "pd-balanced": "SSD_TOTAL_GB",
  "pd-ssd": "SSD_TOTAL_GB",
};

/** The region's quotas and the project's, by metric. */
async function quotasOf(google: GoogleProject): Promise<Map<string, Quotas["quotas"][number]>> {
  const [project, region] = await Promise.all([google.get<Quotas>("compute", google.spec.project), google.regional()]);
  if (region.quotas === undefined)
    throw refusal(UNCHECKED, `Compute Engine gives no quotas for ${google.region}.`, 'Correct "location".');
  return new Map([...(project.quotas ?? []), ...region.quotas].map((quota) => [quota.metric, quota]));
}

async function demandsOf(google: GoogleProject, machines: Machines, nodes: number): Promise<Demand[]> {
  if (nodes === 0) return [];
  const { machineType: type, disk, gpu, spot, localSsds = 0, path } = machines;
  const quotas = await quotasOf(google);
  // Spot VMs take the ordinary quota, unless the project has been granted one for them.
  const metricFor = (usual: string, forSpot: string): string => (spot && quotas.get(forSpot)?.limit ? forSpot : usual);
  const family = machineFamilyOf(type) ?? "";
  const ofFamily = /^(n1|e2|f1|g1)$/.test(family) ? "CPUS" : `${family.toUpperCase()}_CPUS`;
  const ofGpu = `${gpu?.type.replace("tesla-", "").replaceAll("-", "_").toUpperCase()}_GPUS`;
  // A machine with shared cores is counted low, so that nothing is refused wrongly.
  const cpus = /^e2-(micro|small|medium)$/.test(type) ? 1 : machineOf(type)?.cpus;
  // Google's page "Allocation quotas" asks only GPU quota of these. The list still has A2_CPUS, often at 0.
  const takesCpus = !/^[ag]\d/.test(family);
  if (cpus === undefined || !(gpu ? quotas.has(ofGpu) : takesCpus && quotas.has(ofFamily)))
    google.deployment.skip(
      path,
      `the quota for ${gpu?.type ?? type}, which Compute Engine's list lacks`,
      "Look it up in the console.",
    );
  const { spec } = google;
  const amounts: [metric: string | undefined, each: number][] = [
    [metricFor(ofFamily, "PREEMPTIBLE_CPUS"), takesCpus ? (cpus ?? 0) : 0],
    ["CPUS_ALL_REGIONS", spot || gpu || !takesCpus ? 0 : (cpus ?? 0)],
    [metricFor(ofGpu, `PREEMPTIBLE_${ofGpu}`), gpu?.count ?? 0],
    ["GPUS_ALL_REGIONS", gpu?.count ?? 0],
    // The families that the list lacks are the newer ones, which boot from Hyperdisk.
    [DISK_METRICS[disk.type ?? (quotas.has(ofFamily) ? "pd-balanced" : "")], disk.sizeGb],
    [metricFor("LOCAL_SSD_TOTAL_GB", "PREEMPTIBLE_LOCAL_SSD_GB"), localSsds * LOCAL_SSD_GB],
    ["IN_USE_ADDRESSES", spec.existing || spec.privateNodes ? 0 : 1],
    ["INSTANCES", 1],
  ];
  return amounts.flatMap(([metric, amount]) => (metric && amount ? [{ metric, amount: amount * nodes, path }] : []));
}

/** What the apply adds: the missing nodes, and for another machine type the difference on those that run. */
async function growthOf(google: GoogleProject, pool: Pool): Promise<Demand[]> {
  const { machineType = pool.machineType } = google.running(pool)?.config ?? {};
  const changed = machineType === pool.machineType ? 0 : await google.nodesOf(pool);
  return [
    ...(await demandsOf(google, pool, changed + (await google.missingNodes(pool)))),
    ...(await demandsOf(google, { ...pool, machineType }, -changed)),
  ];
}

async function shortfalls(google: GoogleProject, demands: readonly Demand[], why = ""): Promise<LiveFinding[]> {
  const quotas = await quotasOf(google);
  return [...groupBy(demands, ({ metric }) => metric)].flatMap(([name, all]) => {
    const { limit = -1, usage: used = 0 } = quotas.get(name) ?? {};
    const fix = `Free some, or ask for more at https://console.cloud.google.com/iam-admin/quotas?project=${google.spec.project}.`;
    const needed = all.reduce((sum, { amount }) => sum + amount, 0);
    const found =
      limit < 0
        ? []
        : [...shortfall({ name, limit, used, fix }, needed, all.sort((a, b) => b.amount - a.amount)[0].path)];
    return found.map((finding) => ({ ...finding, message: why + finding.message }));
  });
}

/** The quotas that count the objects of one resource type. */
const COUNTED = {
  google_compute_network: "NETWORKS",
  google_compute_subnetwork: "SUBNETWORKS",
  google_compute_router: "ROUTERS",
  google_compute_firewall: "FIREWALLS",
};

const quota: LiveRule<GoogleProject> = {
  name: "preflight/quota",
  about: "the quotas",
  async *check(google) {
    const { deployment, spec, live } = google;
    if (!google.canAsk("compute", ABOUT)) return;
    const demands = google.pools().map((pool) => growthOf(google, pool));
    yield* await shortfalls(google, (await Promise.all(demands)).flat());

    // It is deleted before the other pools are made.
    const [cluster] = live ? [] : deployment.planned("google_container_cluster");
    if (cluster?.remove_default_node_pool === true) {
      const { machine_type = "e2-medium", disk_size_gb = 100, disk_type } = mapAt(cluster, "node_config");
      const disk = { sizeGb: Number(disk_size_gb), type: disk_type as Pool["disk"]["type"] };
      const first = await demandsOf(
        google,
        { machineType: String(machine_type), disk, path: ["location"] },
        google.zoneCount(),
      );
      yield* await shortfalls(google, first, "GKE starts a cluster with a temporary node in each zone. ");
    }
    for (const [type, metric] of Object.entries(COUNTED)) {
      const planned = deployment.planned(type).filter(({ project = spec.project }) => project === spec.project).length;
      const beyond = (own: number): Promise<LiveFinding[]> =>
        shortfalls(google, [{ metric, amount: planned - own, path: ["network"] }]);
      if ((await beyond(0)).length > 0) yield* await beyond((await deployment.applied(type)).length);
    }
  },
};

/** The nodes that an upgrade adds to a pool for a while. */
async function surgeOf(google: GoogleProject, pool: Pool): Promise<number> {
  const { blueGreen, maxSurge = SURGE_DEFAULTS.maxSurge } = pool.upgrade;
  const nodes = google.upgrade === undefined ? 0 : await google.nodesOf(pool);
  // A surge upgrade takes one zone at a time.
  return blueGreen ? nodes : Math.min(Math.max(maxSurge, 0), Math.ceil(nodes / google.zoneCount(pool)));
}

const roomToUpgrade: LiveRule<GoogleProject> = {
  name: "preflight/no-room-to-upgrade",
  about: "the room for an upgrade's extra nodes",
  // GKE upgrades one pool at a time.
  check: (google) =>
    checkEach(google.upgrade ? google.pools() : [], async function* (pool) {
      const demands = await demandsOf(google, pool, await surgeOf(google, pool));
      yield* await shortfalls(google, demands, "An upgrade starts new nodes before it drains old ones. ");
    }),
};

interface Subnetwork {
  readonly network: string;
  readonly purpose?: string;
  readonly stackType?: string;
  readonly secondaryIpRanges?: { readonly rangeName: string }[];
  readonly utilizationDetails?: { readonly ipv4Utilizations?: { rangeName?: string; totalFreeIp?: string }[] };
}

/** The subnet that the file names, or nothing where it names none that can be asked for. */
async function givenSubnet(
  google: GoogleProject,
): Promise<{ host: string; vpc: string; name: string; subnet: Partial<Subnetwork> } | undefined> {
  const { spec, deployment, region } = google;
  if (spec.existing || isNewGkeNetwork(spec.network)) return undefined;
  const { name: vpc, subnetwork: name, project: host = spec.project } = spec.network;
  if (!deployment.knows(["network"], [vpc, name, host]) || !google.canAsk("compute", "the network")) return undefined;
  const subnet = await google.get<Subnetwork>(
    "compute",
    `${host}/regions/${region}/subnetworks/${name}?views=WITH_UTILIZATION`,
  );
  return { host, vpc, name, subnet };
}

const network: LiveRule<GoogleProject> = {
  name: "preflight/network",
  about: "the network",
  async *check(google) {
    const given = await givenSubnet(google);
    if (given === undefined || google.spec.existing) return;
    const { host, vpc, name, subnet } = given;
    const path = ["network", "subnetwork"];
    if (subnet.network === undefined)
      return yield {
        path,
        message: `The project ${host} has no subnet ${name} in ${google.region}.`,
        fix: 'Correct it. For a Shared VPC, name the host in "project".',
      };
    if (lastPart(subnet.network) !== vpc)
      yield {
        path: ["network", "name"],
        message: `The subnet ${name} is in another network.`,
        fix: `Write "${lastPart(subnet.network)}".`,
      };
    if (!/^PRIVATE(_RFC_1918)?$/.test(subnet.purpose ?? "PRIVATE"))
      yield { path, message: `The subnet is set aside for ${subnet.purpose}.`, fix: "Use an ordinary subnet." };
    if (google.spec.network.dualStack && subnet.stackType !== "IPV4_IPV6")
      yield {
        path: ["network", "dualStack"],
        message: `The subnet ${name} is not dual-stack.`,
        fix: "Give it the stack type IPV4_IPV6.",
      };
    const ranges = (subnet.secondaryIpRanges ?? []).map(({ rangeName }) => rangeName);
    const named = ["network.podRange", "network.serviceRange", "network.additionalPodRanges", "nodePools.*.podRange"];
    for (const { path: at, value } of google.deployment.settings(...named).filter((one) => !ranges.includes(one.value)))
      yield {
        path: at,
        message: `The subnet ${name} has no secondary range ${value}.`,
        fix: suggest(value, ranges, "Add it to the subnet."),
      };
  },
};

const addresses: LiveRule<GoogleProject> = {
  name: "preflight/free-addresses",
  about: "the subnet's free addresses",
  async *check(google) {
    const { subnet } = (await givenSubnet(google)) ?? {};
    if (subnet?.network === undefined) return;
    const use = subnet.utilizationDetails?.ipv4Utilizations;
    if (use === undefined)
      return google.deployment.skip(
        ["network", "subnetwork"],
        "the subnet's free addresses, which Google did not give",
        "Look them up in the console.",
      );
    const [podRange] = google.deployment.settings("network.podRange");
    const needs: { range?: string; nodes: number; surge: number; size: number }[] = [];
    for (const pool of google.pools()) {
      const counts = { nodes: await google.missingNodes(pool), surge: await surgeOf(google, pool) };
      // A node takes a block with at least twice as many addresses as it may have pods.
      const block = 2 ** Math.ceil(Math.log2(2 * (pool.maxPodsPerNode ?? DEFAULT_PODS_PER_NODE)));
      needs.push(
        { range: "", ...counts, size: 1 },
        { range: pool.podRange ?? podRange?.value, ...counts, size: block },
      );
    }
    for (const { rangeName = "", totalFreeIp = "0" } of use) {
      const inRange = needs.filter(({ range }) => range === rangeName);
      // GKE upgrades one pool at a time.
      const [largest] = inRange.sort((a, b) => b.surge * b.size - a.surge * a.size);
      let [nodes, amount] = [0, 0];
      for (const need of inRange) {
        const added = need.nodes + (need === largest ? need.surge : 0);
        [nodes, amount] = [nodes + added, amount + added * need.size];
      }
      if (amount <= Number(totalFreeIp)) continue;
      yield {
        path: ["network", rangeName ? "podRange" : "subnetwork"],
        message: `${count(nodes, "more node")} would take ${amount} addresses of ${rangeName || "the subnet"}, which has ${totalFreeIp} free.`,
        fix: rangeName ? 'Use a larger range, or lower "maxPodsPerNode".' : "Expand the subnet.",
      };
    }
  },
};

interface Nat {
  readonly type?: string;
  readonly sourceSubnetworkIpRangesToNat?: string;
  readonly subnetworks?: { readonly name: string }[];
}

const wayOut: LiveRule<GoogleProject> = {
  name: "preflight/no-way-out",
  about: "the subnet's way to the internet",
  async *check(google) {
    const { spec, region } = google;
    const given = await givenSubnet(google);
    if (spec.existing || !spec.privateNodes || given?.subnet.network === undefined) return;
    type Routers = { items: { name: string; network: string; nats?: Nat[] }[] };
    const { items = [] } = await google.get<Routers>("compute", `${given.host}/regions/${region}/routers`);
    const own = google.deployment.planned("google_compute_router").map(({ name }) => name);
    const serving = items.find(
      ({ name, network: link, nats = [] }) =>
        link === given.subnet.network &&
        !own.includes(name) &&
        nats.some(
          ({ type, sourceSubnetworkIpRangesToNat: scope, subnetworks = [] }) =>
            type !== "PRIVATE" &&
            (scope?.startsWith("ALL_") || subnetworks.some((one) => lastPart(one.name) === given.name)),
        ),
    );
    const path = ["network", "nat"];
    if (serving && spec.network.nat && !google.live)
      yield {
        path,
        message: `The router ${serving.name} has NAT for this subnet already, and Google allows no second.`,
        fix: 'Remove "nat".',
      };
    // The nodes still join, and the network may have a proxy or a route of its own.
    if (!serving && !spec.network.nat)
      yield {
        severity: "warning",
        path,
        message: "No Cloud NAT serves the subnet, so private nodes may pull only from Google's registries.",
        fix: 'Write "nat: true", unless the network has another way out.',
      };
  },
};

export const computeRules = [zone, machineType, quota, roomToUpgrade, network, addresses, wayOut];
