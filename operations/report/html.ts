// The report as one page that needs no other file. Its policy lets it run its own scripts, and load nothing.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { count, getOrInsert } from "../../constructs/core";
import { amountOf, GIB } from "../../constructs/kubernetes/quantity";
import { dollars, type LaunchableType, type PoolCapacity } from "../capacity/pools";
import { fleetTable, type ClusterReport, type FleetReport } from ".";

/** HTML that is safe to put into a page. Any other value that meets `markup` is escaped. */
export class Markup {
  constructor(readonly text: string) {}
}

type Part = Markup | string | number | false | undefined | readonly Part[];

/** A template in which text stays text, between tags and in quoted attributes. */
export function markup(fixed: TemplateStringsArray, ...parts: readonly Part[]): Markup {
  return new Markup(String.raw({ raw: fixed.map((text) => text.replace(/\s*\n\s*/g, "\n")) }, ...parts.map(render)));
}

function render(part: Part): string {
  if (part instanceof Markup) return part.text;
  if (part === false || part === undefined) return "";
  if (typeof part === "object") return part.map(render).join("");
  return String(part).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

// A cluster's picture: boxes that the style sheet lays out, so that long names wrap and a screen reader can follow them.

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

/** A report as a self-contained HTML page. */
export function reportPage({ clusters, notes }: FleetReport): string {
  const own = (name: string): string =>
    readFileSync(join(dirname(require.resolve("cdktf-keelson/package.json")), "operations/report/page", name), "utf8");
  const chart = readFileSync(join(dirname(require.resolve("chart.js")), "chart.umd.min.js"), "utf8");
  // A browser hashes an element's text after it has turned every line ending into "\n".
  const [style = "", ...scripts] = [
    own("page.css"),
    chart.replace(/^\/\/# sourceMappingURL=.*/m, ""),
    own("page.js"),
  ].map((text) => text.replaceAll("\r\n", "\n"));
  const allowed = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy = `default-src 'none'; base-uri 'none'; style-src ${allowed(style)}; script-src ${scripts.map(allowed).join(" ")}`;

  const data = new PageData();
  const { headings, rows } = fleetTable(clusters);
  const lines = rows.map(
    (cells, index) => markup`<tr>
      <th scope="row"><a href="#cluster-${index}">${clusters[index]?.name}</a></th>
      ${cells.map((entries) => markup`<td>${entries.map((entry) => markup`<div>${entry}</div>`)}</td>`)}
    </tr>`,
  );
  const sections = clusters.map((cluster, index) => section(cluster, index, data));
  return markup`<!doctype html>
    <html lang="en">
    <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Fleet report</title>
    <style>${new Markup(style)}</style>
    </head>
    <body>
    <main>
    <h1>Fleet report <small>${count(clusters.length, "cluster")}</small></h1>
    <div class="scrolls" tabindex="0" role="region" aria-label="Clusters">
    <table>
    <thead><tr>${["Cluster", ...headings].map((heading) => markup`<th scope="col">${heading}</th>`)}</tr></thead>
    <tbody>${lines}</tbody>
    </table>
    </div>
    <noscript><p>The plots and the tables of instance types need JavaScript.</p></noscript>
    ${sections}
    </main>
    <footer>${notes.map((note) => markup`<p>${note}</p>`)}</footer>
    <script type="application/json" id="data">${new Markup(JSON.stringify(data).replaceAll("<", "\\u003c"))}</script>
    ${scripts.map((script) => markup`<script>${new Markup(script)}</script>`)}
    </body>
    </html>
  `.text;
}

function section(cluster: ClusterReport, index: number, data: PageData): Markup {
  const { name, location, pools, fixedCosts } = cluster;
  const largest = pools.toSorted((a, b) => b.instanceTypes.length - a.instanceTypes.length)[0];
  const costs = fixedCosts.map(
    ({ item, monthly }) => markup`<li>${item} <b>${monthly === null ? "price unknown" : dollars(monthly)}</b></li>`,
  );
  return markup`<section id="cluster-${index}">
    <h2>${name} <small>${location}</small></h2>
    ${picture(cluster)}
    ${costs.length > 0 && markup`<h3>Fixed cost a month</h3><ul class="chips">${costs}</ul>`}
    ${pools.length > 0 && markup`<h3>Instance types</h3>`}
    ${pools.map((pool) => poolDetails(pool, data, index === 0 && pool === largest))}
  </section>`;
}

function poolDetails(pool: PoolCapacity, data: PageData, isOpen: boolean): Markup {
  const { kind, name, instanceTypes, capacityTypes, funnel = [], spot, maxMonthlyCost, unknown } = pool;
  const facts = [
    kind,
    (instanceTypes.length > 0 || !unknown) && count(instanceTypes.length, "instance type"),
    capacityTypes.join(" or "),
    spot?.spotPools && count(spot.spotPools, "Spot pool"),
    maxMonthlyCost !== null && `at most ${dollars(maxMonthlyCost)} a month`,
  ];
  const steps = funnel.map(
    ({ by, removed, left }) => markup`<li><code>${by}</code> removes ${removed}, leaving ${left}</li>`,
  );
  return markup`<details data-name="${name}" data-list="${data.add(instanceTypes)}"${isOpen && " open"}>
    <summary><b>${name}</b> ${facts.filter(Boolean).join(" · ")}</summary>
    ${unknown && markup`<p>${unknown}</p>`}
    ${steps.length > 0 && markup`<ol class="funnel">${steps}</ol>`}
  </details>`;
}

/** The pools of a fleet repeat each other, so each distinct value is written once and named by its index. */
class Distinct {
  private readonly indexes = new Map<string, number>();

  indexOf(value: unknown): number {
    return getOrInsert(this.indexes, JSON.stringify(value), () => this.indexes.size);
  }

  toJSON(): unknown[] {
    return [...this.indexes.keys()].map((text): unknown => JSON.parse(text));
  }
}

/** What page.js reads. A list holds two indexes for each instance type: into `types`, and into `sizes`. */
class PageData {
  readonly types = new Distinct();
  readonly sizes = new Distinct();
  readonly lists = new Distinct();
  readonly #pairs = new WeakMap<LaunchableType, number[]>();

  add(instanceTypes: readonly LaunchableType[]): number {
    return this.lists.indexOf(instanceTypes.flatMap((type) => this.pairOf(type)));
  }

  private pairOf(type: LaunchableType): number[] {
    const { name, arch, cpu, memoryMiB, onDemandPrice, spotPrice = null, allocatable } = type;
    return getOrInsert(this.#pairs, type, () => [
      this.types.indexOf([name, arch, cpu, memoryMiB, onDemandPrice, spotPrice]),
      this.sizes.indexOf(pageSize(allocatable)),
    ]);
  }
}

/** Cores, GiB, pods and GPUs. */
function pageSize(allocatable: LaunchableType["allocatable"]): number[] {
  const amount = (resource: string): number => amountOf(allocatable[resource] ?? 0) ?? 0;
  const rounded = (value: number): number => Math.round(value * 100) / 100;
  return [
    rounded(amount("cpu")),
    rounded(amount("memory") / GIB),
    amount("pods"),
    amount("nvidia.com/gpu") + amount("amd.com/gpu"),
  ];
}
