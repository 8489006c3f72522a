// A checked cluster in a few facts, for a report. It holds no free value, so no secret can reach one.
import { join } from "node:path";
import { addonsAfterNodes } from "../constructs/aws/eks/addons/placement";
import { BEFORE_NODES, POD_IDENTITY_AGENT } from "../constructs/aws/eks/addons/schema";
import { isAutoModeOnly, isEks } from "../constructs/aws/eks/facts";
import { EKS_VERSIONS, supportOf, type Support } from "../constructs/aws/eks/fields";
import { isIsolatedCluster } from "../constructs/aws/eks/networking/endpoints";
import { INTERRUPTION_EVENTS } from "../constructs/aws/queue/schema";
import { isNewNetwork } from "../constructs/aws/vpc/schema";
import { subnetRange, tiersOf } from "../constructs/aws/vpc/subnets";
import { count, hasToken, known, mapsAt, readBytes, UNKNOWN_TEXT, valueAt } from "../constructs/core";
import { parseAppliedYaml } from "../constructs/core/yaml";
import { isNewGkeNetwork, rangesOf } from "../constructs/gcp/gke/network";
import { gkeFactsOf } from "../constructs/gcp/gke/schema";
import type { KarpenterSpec } from "../constructs/karpenter/schema";
import type { ResolvedCluster } from "../constructs/kubernetes/cluster";
import { isChartFolder } from "../constructs/kubernetes/helm/chart";
import { workspaceName } from "../constructs/terraform/backend";
import { endpointsOf, natZones } from "./capacity";
import type { EksClusterSpec, NewEksSpec } from "./eks/schema";
import type { CheckedCluster } from "./fleet/check-cluster";
import { realName, stackNamesOf, type FleetCluster } from "./fleet/cluster-kind";
import type { GkeClusterSpec } from "./gke/schema";
import { resolveFleetCluster } from "./kinds";
import { eksKubeconfigCommand, gkeKubeconfigCommand } from "./kubeconfig";

/** A cluster's place, version, stacks and network. A value that only Terraform knows reads `(variable)`. */
export interface ClusterOutline {
  /** The cluster's name. */
  readonly name: string;
  /** `eks`, `gke` or `kubernetes`. */
  readonly kind: string;
  /** Whether the cluster was made by something else. */
  readonly existing: boolean;
  /** What sets it apart, such as `Auto Mode`, `Autopilot`, `private endpoint`, `no internet` or `IPv6`. */
  readonly traits: readonly string[];
  /** Its region, or its GKE location. */
  readonly location?: string;
  /** Its Kubernetes version, where the fleet file gives one. */
  readonly kubernetesVersion?: string;
  /** Its GKE release channel. */
  readonly releaseChannel?: string;
  /** The days on which EKS's support of that version ends. A cluster with `support: standard` has no extended one. */
  readonly support?: { readonly standardEnds: string; readonly extendedEnds?: string };
  /** Which of them it is in today. */
  readonly supportStatus?: Support;
  /** Its Fargate profiles, each with the namespaces that it selects. */
  readonly fargateProfiles?: readonly { readonly name: string; readonly namespaces: readonly string[] }[];
  /** Its wave in a roll-out. */
  readonly wave: number;
  /** Its stacks, in the order in which they deploy. */
  readonly stacks: readonly string[];
  /** Their Terraform Cloud workspaces. */
  readonly workspaces: readonly string[];
  /** The program and arguments that add it to a kubeconfig. Absent when one of them is a variable. */
  readonly kubeconfigCommand?: readonly string[];
  /** Its network, as far as the fleet file describes it. */
  readonly network?: NetworkOutline;
  /** Its Karpenter, with the queue that it reads and the number of EventBridge rules that Keelson points at that. */
  readonly karpenter?: {
    readonly version: string;
    readonly namespace: string;
    readonly queue?: string;
    readonly events: number;
  };
}

/** One thing that Keelson puts on a cluster. */
export interface InstalledOutline {
  /** `Karpenter`, `add-on`, `EKS add-on`, `release`, `manifests`, `workload role`, `Auto Mode pools` or `Cluster API`. */
  readonly kind: string;
  /** Its key in the fleet file. */
  readonly name: string;
  /** Its chart's or its own version. It is absent where none is pinned. */
  readonly version?: string;
  /** Its namespace. */
  readonly namespace?: string;
  /** Its chart's name, or how many objects it has. */
  readonly contents?: string;
}

/** A cluster's network, for a picture. */
export interface NetworkOutline {
  /** What the network is, such as `VPC`. */
  readonly title: string;
  /** Its address ranges. */
  readonly ranges: readonly string[];
  /** Its zones, each with its subnets. */
  readonly zones: readonly {
    readonly name: string;
    readonly subnets: readonly { readonly tier: string; readonly cidr?: string; readonly hasNat: boolean }[];
  }[];
  /** The services that it has VPC endpoints for. */
  readonly endpoints: readonly string[];
  /** The node groups in its public subnets. */
  readonly publicGroups: readonly string[];
}

type Details = Partial<ClusterOutline>;

function shownText(text: string): string {
  return known(text) ?? "(variable)";
}

export function outlineOf(cluster: CheckedCluster): ClusterOutline {
  const { name, spec, fleet, resolved } = resolveFleetCluster(cluster);
  const { existing } = resolved.platform;
  const stacks = stackNamesOf(cluster);
  const cloud = fleet.backend?.cloud;
  return {
    name,
    kind: spec.kind,
    existing,
    traits: traitsOf(cluster),
    wave: spec.wave,
    stacks,
    workspaces: cloud ? stacks.map((stack) => workspaceName(stack, cloud)) : [],
    kubeconfigCommand: kubeconfigCommandOf(cluster),
    ...(spec.kind === "eks" && eksDetails({ ...cluster, spec })),
    ...(spec.kind === "gke" && gkeDetails(spec)),
  };
}

function traitsOf({ name, spec }: CheckedCluster): string[] {
  const eks = spec.kind === "eks" ? spec : undefined;
  const gke = spec.kind === "gke" ? spec : undefined;
  const traits = {
    retired: valueAt(spec, ["retired"]),
    production: spec.production,
    "Auto Mode": eks?.autoMode,
    Autopilot: gke?.autopilot,
    "private endpoint": valueAt(spec, ["endpoint", "public"]) === false,
    "no internet": eks
      ? isIsolatedCluster({ ...eks, name })
      : valueAt(gke, ["network", "nat"]) === false && valueAt(gke, ["privateNodes"]),
    IPv6: eks?.ipFamily === "ipv6",
    "dual-stack": valueAt(gke, ["network", "dualStack"]),
    "hybrid nodes": valueAt(eks, ["remoteNetworks"]),
  };
  return Object.entries(traits).flatMap(([trait, holds]) => (holds ? trait : []));
}

/** By the key of a cluster that holds it. EKS's own add-ons and GKE's pools are listed in other ways. */
const INSTALLED_KINDS: Readonly<Record<string, string>> = {
  karpenter: "Karpenter",
  autoMode: "Auto Mode pools",
  addons: "add-on",
  workloadRoles: "workload role",
  releases: "release",
  manifests: "manifests",
  clusterApi: "Cluster API",
};

export function installedOn(cluster: CheckedCluster): InstalledOutline[] {
  const { spec, resolved } = resolveFleetCluster(cluster);
  const own = resolved.installed.flatMap(({ section, path, namespace, chart, objects }): InstalledOutline[] => {
    const kind = INSTALLED_KINDS[section];
    if (kind === undefined || (section === "autoMode" && !mapsAt(spec, "autoMode.nodePools.*").length)) return [];
    const contents = chart ? shownText(chart.chart).split(/[?#]/)[0]?.split(/[/\\]/).at(-1) : undefined;
    const version = chart && (chart.version ?? localVersionOf(chart.chart));
    return [
      {
        kind,
        name: String(path.at(-1)),
        version: version && shownText(version),
        namespace: namespace && shownText(namespace),
        contents: section === "manifests" ? count(objects.length, "object") : contents,
      },
    ];
  });
  return [...own, ...(spec.kind === "eks" ? eksAddonsOf({ ...spec, name: cluster.name }, resolved) : [])];
}

function localVersionOf(chart: string): string | undefined {
  if (!isChartFolder(chart, ".")) return undefined;
  const version = valueAt(parseAppliedYaml(String(readBytes(join(chart, "Chart.yaml")))), [0, "version"]);
  return version === undefined ? undefined : String(version);
}

function eksAddonsOf(
  spec: EksClusterSpec & { name: string },
  { platform, installed }: ResolvedCluster,
): InstalledOutline[] {
  const kind = "EKS add-on";
  if (spec.existing) return spec.podIdentityAgent === "create" ? [{ kind, name: POD_IDENTITY_AGENT }] : [];
  // CoreDNS may wait for the second stack, and is left out there if a chart brings it.
  const late = isEks(platform) ? Object.keys(platform.lateAddons) : [];
  const isMade = (name: string): boolean =>
    !late.includes(name) || installed.some((one) => one.section === "eksAddons" && one.name === name);
  const early = BEFORE_NODES.filter((name) => spec.eksAddons[name] ?? !isAutoModeOnly(spec));
  return [...early, ...addonsAfterNodes(spec).map(([name]) => name)].filter(isMade).map((name) => {
    const { version } = spec.eksAddons[name] || {};
    return { kind, name, version: version && shownText(version) };
  });
}

function kubeconfigCommandOf(cluster: CheckedCluster): string[] | undefined {
  const { spec } = cluster;
  if (spec.kind === "kubernetes") return undefined;
  const name = realName(cluster);
  const command =
    spec.kind === "eks"
      ? eksKubeconfigCommand({ ...spec, name, alias: cluster.name })
      : gkeKubeconfigCommand({ ...spec, name });
  return hasToken(command) ? undefined : command;
}

function eksDetails(cluster: FleetCluster<EksClusterSpec>): Details {
  const { spec } = cluster;
  const dates = EKS_VERSIONS[spec.kubernetesVersion];
  const isExtended = spec.existing || spec.support !== "standard";
  const status =
    known(spec.kubernetesVersion) && supportOf(spec.kubernetesVersion, new Date().toISOString().slice(0, 10));
  return {
    location: shownText(spec.region),
    kubernetesVersion: shownText(spec.kubernetesVersion),
    support: dates && { standardEnds: dates.standard, extendedEnds: isExtended ? dates.extended : undefined },
    supportStatus: status === "extended" && !isExtended ? "ended" : status || undefined,
    fargateProfiles: Object.entries(spec.existing ? {} : spec.fargateProfiles).map(([name, { selectors }]) => ({
      name,
      namespaces: hasToken(selectors) ? [shownText(UNKNOWN_TEXT)] : [...new Set(selectors.map((one) => one.namespace))],
    })),
    network: spec.existing ? undefined : vpcOutline({ ...cluster, spec }),
    karpenter: spec.karpenter && karpenterOutline(spec.karpenter),
  };
}

function vpcOutline(cluster: FleetCluster<NewEksSpec>): NetworkOutline {
  const { network, nodeGroups } = cluster.spec;
  if (!isNewNetwork(network))
    return { title: `VPC ${shownText(network.vpcId)}`, ranges: [], zones: [], endpoints: [], publicGroups: [] };
  return {
    title: "VPC",
    ranges: [network.cidr, network.podCidr ?? []].flat().map(shownText),
    zones: network.zones.map((zone, position) => ({
      name: shownText(zone),
      subnets: tiersOf(network).map((tier) => ({
        tier: tier === "controlPlane" ? "control plane" : tier,
        cidr: known(subnetRange(network, tier, position)),
        hasNat: tier === "public" && natZones(network).includes(zone),
      })),
    })),
    endpoints: endpointsOf(network),
    publicGroups: Object.keys(nodeGroups).filter((name) => nodeGroups[name]?.public),
  };
}

function karpenterOutline({ version, namespace, interruptionQueue: queue }: KarpenterSpec): Details["karpenter"] {
  const isOwn = typeof queue === "object";
  return {
    version: shownText(version),
    namespace: shownText(namespace),
    queue: queue === false ? undefined : isOwn ? "the interruption queue" : shownText(queue).split(/[:/]/).at(-1),
    events: isOwn ? Object.keys(INTERRUPTION_EVENTS).length : 0,
  };
}

function gkeDetails(spec: GkeClusterSpec): Details {
  const location = shownText(spec.location);
  if (spec.existing) return { location };
  const { network, kubernetesVersion, releaseChannel } = spec;
  const { zones = [] } = gkeFactsOf(spec);
  const ranges = isNewGkeNetwork(network) ? rangesOf(network) : undefined;
  return {
    location,
    kubernetesVersion: kubernetesVersion && shownText(kubernetesVersion),
    releaseChannel: shownText(releaseChannel),
    network: {
      title: isNewGkeNetwork(network)
        ? `VPC with one subnet${network.nat ? " and Cloud NAT" : ""}`
        : `VPC ${shownText(network.name)}`,
      ranges: Object.entries({ nodes: ranges?.cidr, pods: ranges?.podCidr, Services: ranges?.serviceCidr }).flatMap(
        ([use, range]) => (range === undefined ? [] : [`${use} ${shownText(range)}`]),
      ),
      zones: hasToken(zones) ? [] : zones.map((name) => ({ name, subnets: [] })),
      endpoints: [],
      publicGroups: [],
    },
  };
}
