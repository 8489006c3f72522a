// A cluster's pictures: boxes that the style sheet lays out, so that long names wrap and a screen reader can follow them.
import { count, groupBy } from "../../constructs/core";
import { PAST_SUPPORT, type ClusterReport } from ".";
import type { PackedNodes, PackedPods, Packing } from "../capacity/packing";
import { dollars, type PoolCapacity } from "../capacity/pools";
import { markup, type Markup } from "./markup";

export function picture(cluster: ClusterReport): Markup {
  const { name, kind, existing, traits, kubernetesVersion, network, pools, fargateProfiles = [] } = cluster;
  const zones = network?.zones ?? [];
  const isIn = (zone: string, pool: PoolCapacity): boolean => pool.zones?.includes(zone) ?? false;
  const elsewhere = pools.filter((pool) => !zones.some((zone) => isIn(zone.name, pool)));
  const zoneBoxes = zones.map(({ name: zone, subnets }) => {
    const nodes = pools.filter((pool) => isIn(zone, pool));
    const tierOf = (pool: PoolCapacity): string =>
      network?.publicGroups.includes(pool.name) && pool.kind === "node group" ? "public" : "private";
    const boxes = subnets.map(
      ({ tier, cidr, hasNat }) => markup`<div class="box subnet ${tier === "public" ? "public" : "private"}">
        <p>${tier} subnet <code>${cidr}</code></p>
        <ul class="chips">${hasNat && markup`<li>NAT gateway</li>`}${nodes.filter((pool) => tierOf(pool) === tier).map(chip)}</ul>
      </div>`,
    );
    return markup`<div class="box zone"><p>${zone}</p>${boxes.length > 0 ? boxes : markup`<ul class="chips">${nodes.map(chip)}</ul>`}</div>`;
  });
  const [warning] = PAST_SUPPORT[cluster.supportStatus ?? "standard"];
  const profiles = fargateProfiles.map(
    (profile) =>
      markup`<li class="fargate"><b>${profile.name}</b> Fargate profile for ${profile.namespaces.join(", ")}</li>`,
  );
  return markup`<figure aria-label="The network and nodes of ${name}">
    <div class="box plane${existing && " existing"}">
      <b>${kind === "kubernetes" ? "Kubernetes" : kind.toUpperCase()} control plane ${kubernetesVersion}</b>
      <ul class="chips">${[...(existing ? ["not made by this fleet"] : []), ...traits].map((trait) => markup`<li>${trait}</li>`)}${warning && markup`<li class="warning">${warning}</li>`}</ul>
    </div>
    ${
      (network !== undefined || pools.length > 0) &&
      markup`<div class="box network${existing && " existing"}">
        <p>${network?.title ?? "A network that the fleet file does not describe"} ${network?.ranges.map((range) => markup`· <code>${range}</code> `)}</p>
        <div class="zones">${zoneBoxes}</div>
        <ul class="chips">${elsewhere.map(chip)}${profiles}${network?.endpoints.map((service) => markup`<li>${service} endpoint</li>`)}</ul>
      </div>`
    }
    ${interruptionPath(cluster)}
  </figure>`;
}

function chip({ kind, name, instanceTypes, capacityTypes }: PoolCapacity): Markup {
  const types =
    instanceTypes.length === 1
      ? instanceTypes[0]?.name
      : instanceTypes.length > 0 && count(instanceTypes.length, "type");
  const facts = [kind, types, capacityTypes.includes("spot") && "Spot"].filter(Boolean).join(", ");
  return markup`<li class="${kind === "node group" ? "group" : "pool"}"><b>${name}</b> ${facts}</li>`;
}

function interruptionPath({ karpenter }: ClusterReport): Markup | undefined {
  if (karpenter === undefined) return undefined;
  const { queue, events, namespace, version } = karpenter;
  if (queue === undefined)
    return markup`<p class="box warning">Karpenter has no interruption queue, so it drains no node before EC2 takes it away.</p>`;
  const steps = [
    ["EC2 and AWS Health", "warn of an interruption"],
    ["EventBridge", events > 0 ? count(events, "rule") : "your own rules"],
    ["SQS", queue],
    [`Karpenter ${version}`, `in ${namespace}`],
    ["The node", "is drained and replaced"],
  ];
  return markup`<ol class="path" aria-label="The way of an interruption event">
    ${steps.map(([title, detail]) => markup`<li><span class="box"><b>${title}</b> ${detail}</span></li>`)}
  </ol>`;
}

/** The most distinct nodes drawn for each pool and instance type, and the most workloads named on each node. */
const [MOST_NODES, MOST_NAMED] = [24, 6];
/** As many as page.css has. */
const COLOURS = 8;

type ColourOf = (pods: PackedPods) => string;

/** The nodes that the cluster's pods are packed onto, each with its pods. */
export function packingPicture({ packing }: ClusterReport): Markup | undefined {
  const { nodes, unplaced, atMost } = packing;
  if (nodes.length === 0 && unplaced.every(({ schedulable }) => schedulable === null)) return undefined;
  const pods = nodes.flatMap(({ each }) => each.flatMap((node) => node.pods)).filter((one) => !one.isDaemonSet);
  const positions = new Map([...new Set(pods.map(({ workload }) => workload))].map((name, index) => [name, index]));
  const colourOf: ColourOf = ({ isDaemonSet, workload }) =>
    isDaemonSet ? "daemons" : `colour-${(positions.get(workload) ?? 0) % COLOURS}`;
  const left = unplaced.map(({ workload, pods: amount, schedulable }) => {
    const why = schedulable
      ? "fits alone, and not with the rest"
      : schedulable === null
        ? "may or may not fit"
        : "fits on no node";
    return markup`<li class="${schedulable !== null && "warning"}"><b>${workload}</b> ${why}: ${count(amount, "pod")}</li>`;
  });
  return markup`<h3>Nodes <small>${totalOf(packing)}${atMost && `; at the most replicas, ${totalOf(atMost)}`}</small></h3>
    <ul class="chips">${left}</ul>
    <div class="packing">${nodes.map((alike) => nodesOfType(alike, colourOf))}</div>`;
}

function totalOf({ nodes, monthlyCost }: Packing): string {
  const total = nodes.reduce((sum, alike) => sum + alike.count, 0);
  return `${count(total, "node")}, ${monthlyCost === null ? "cost unknown" : `${dollars(monthlyCost)} a month`}`;
}

function nodesOfType({ pool, instanceType, capacityType, each, monthlyCost }: PackedNodes, colourOf: ColourOf): Markup {
  const alike = [...groupBy(each, (node) => JSON.stringify(node)).values()].sort((a, b) => b.length - a.length);
  const cards = alike.slice(0, MOST_NODES).map((same) => {
    const [{ zone, utilization, pods }] = same;
    const daemons = pods.filter(({ isDaemonSet }) => isDaemonSet);
    const own = pods.filter(({ isDaemonSet }) => !isDaemonSet).toSorted((a, b) => b.cpu - a.cpu);
    const sum = (some: readonly PackedPods[]): number => some.reduce((all, one) => all + one.count, 0);
    const named = own
      .slice(0, MOST_NAMED)
      .map(
        (one) =>
          markup`<li class="${colourOf(one)}" title="${one.workload}">${one.count} × ${one.workload.replace(/^\S+ /, "")}</li>`,
      );
    const bars = (["cpu", "memory"] as const).map(
      (resource) =>
        markup`<span>${resource === "cpu" ? "CPU" : "Memory"}</span>${bar([...daemons, ...own], resource, colourOf)}<span class="number">${Math.round(utilization[resource] * 100)}%</span>`,
    );
    return markup`<li class="box node">
      <p>${same.length > 1 && markup`<b>${same.length} ×</b> `}${zone ?? instanceType}</p>
      <div class="bars">${bars}</div>
      <ul class="pods">${named}
        ${own.length > MOST_NAMED && markup`<li>${count(sum(own.slice(MOST_NAMED)), "other pod")}</li>`}
        ${daemons.length > 0 && markup`<li class="daemons">${count(sum(daemons), "DaemonSet pod")}</li>`}
      </ul>
    </li>`;
  });
  const rest = alike.slice(MOST_NODES).flat().length;
  const facts = [
    `${each.length} × ${instanceType}`,
    capacityType,
    monthlyCost !== null && `${dollars(monthlyCost)} a month`,
  ];
  return markup`<div>
    <p><b>${pool}</b> ${facts.filter(Boolean).join(" · ")}</p>
    <ul class="nodes">${cards}${rest > 0 && markup`<li class="box node">${count(rest, "more node")}</li>`}</ul>
  </div>`;
}

/** In SVG, because the page's policy allows no style attribute. */
function bar(pods: readonly PackedPods[], resource: "cpu" | "memory", colourOf: ColourOf): Markup {
  const percent = (share: number): number => Math.round(share * 1000) / 10;
  let start = 0;
  const parts = pods
    .filter((one) => one[resource] > 0)
    .map((one) => {
      const from = start;
      start += one[resource];
      return markup`<rect class="${colourOf(one)}" x="${percent(from)}%" width="${percent(one[resource])}%" height="100%"><title>${one.count} × ${one.workload}</title></rect>`;
    });
  return markup`<svg aria-hidden="true">${parts}</svg>`;
}
