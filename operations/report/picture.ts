// A cluster's picture: boxes that the style sheet lays out, so that long names wrap and a screen reader can follow them.
import { count } from "../../constructs/core/wording";
import type { PoolCapacity } from "../capacity/pools";
import { markup, type Markup } from "./markup";
import type { ClusterReport } from ".";

export function picture(cluster: ClusterReport): Markup {
  const { name, kind, kubernetesVersion, network, pools } = cluster;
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
  return markup`<figure aria-label="The network and nodes of ${name}">
    <p class="box plane">${kind === "kubernetes" ? "Kubernetes" : kind.toUpperCase()} control plane ${kubernetesVersion}</p>
    ${
      (network !== undefined || pools.length > 0) &&
      markup`<div class="box network">
        <p>${network?.title ?? "A network that the fleet file does not describe"} ${network?.ranges.map((range) => markup`· <code>${range}</code> `)}</p>
        <div class="zones">${zoneBoxes}</div>
        <ul class="chips">${elsewhere.map(chip)}${network?.endpoints.map((service) => markup`<li>${service} endpoint</li>`)}</ul>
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
