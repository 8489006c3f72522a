import * as z from "zod";
import { cidr, isToken, list, overlaps, parseRange, type Path, type Range } from "../../core";
import { computeKey, computeName, networkTags, port, projectId } from "../fields";

const firewallRule = z.strictObject({
  /** The protocol to let in. @default "tcp" */
  protocol: z.enum(["tcp", "udp", "sctp", "icmp"]).default("tcp"),
  /** Ports, or ranges such as `30000-32767`. Required, except for `icmp`, which has none. */
  ports: list(port, { min: 1 }).optional(),
  /** The address ranges that may connect. */
  sources: list(cidr, { min: 1 }),
  /** Limits the rule to the pools with one of these tags. Without it, the rule covers every node of this cluster. */
  networkTags: networkTags.optional(),
});

const sharedShape = {
  /** The pod network. `CALICO` and `LEGACY` are the older datapath, with and without NetworkPolicy. Leaving or joining Dataplane V2 replaces the cluster. @default "DATAPLANE_V2" */
  datapath: z.enum(["DATAPLANE_V2", "CALICO", "LEGACY"]).default("DATAPLANE_V2"),
  /** Whether pods and Services get IPv6 addresses too. A subnet that exists must be dual-stack already. @default false */
  dualStack: z.boolean().default(false),
  /** Rules that let traffic in to the nodes, by name. @default {} */
  firewall: z.record(computeKey, firewallRule).default({}),
  /** Pod ports that the control plane may call for webhooks and API services, besides 8443, 9443 and 10250. @default [] */
  webhookPorts: list(port).default([]),
};

const newNetwork = z.strictObject({
  /** The nodes' address range. Keelson makes a VPC with one subnet for it. */
  cidr,
  /** The pods' range. Changing it replaces the cluster. Defaults to 100.64.0.0/14, or another /14 if that is taken. */
  podCidr: cidr.optional(),
  /** More ranges for pods, by name. They can be added to a running cluster. @default {} */
  additionalPodRanges: z.record(computeKey, cidr).default({}),
  /** The Services' range. Changing it replaces the cluster. Defaults to 100.68.0.0/20, or another /20 if that is taken. */
  serviceCidr: cidr.optional(),
  /** The control plane's /28. Changing it replaces the cluster. Defaults to 172.16.0.0/28, or another if that is taken. */
  controlPlaneCidr: cidr.optional(),
  /** With `dualStack`, whether the internet can route to the IPv6 addresses. `INTERNAL` replaces a VPC that was made without it. Defaults to `INTERNAL` with private nodes, else `EXTERNAL`. */
  ipv6Access: z.enum(["INTERNAL", "EXTERNAL"]).optional(),
  /** Whether Cloud NAT gives private nodes a way to the internet. @default true */
  nat: z.boolean().default(true),
  /** Whether the subnet keeps VPC flow logs, also of traffic between pods on one node. A change recreates the nodes. @default true */
  flowLogs: z.boolean().default(true),
  ...sharedShape,
});
export type NewGkeNetworkSpec = z.output<typeof newNetwork>;

const existingNetwork = z.strictObject({
  /** The name of a VPC that exists. */
  name: computeName,
  /** The name of its subnet for the nodes, in the cluster's region. */
  subnetwork: computeName,
  /** The host project of a Shared VPC. Defaults to the cluster's project. */
  project: projectId.optional(),
  /** The name of the subnet's secondary range for pods. Without it, GKE adds a range to the subnet. */
  podRange: computeName.optional(),
  /** The names of more of the subnet's secondary ranges for pods. @default [] */
  additionalPodRanges: list(computeName).default([]),
  /** The name of the subnet's secondary range for Services. Without it, GKE uses a range of its own. */
  serviceRange: computeName.optional(),
  /** A free /28 for the control plane. Without it, the control plane takes an address from the subnet. */
  controlPlaneCidr: cidr.optional(),
  /** Whether to add Cloud NAT for this subnet. Leave it off where the network has a way out already. @default false */
  nat: z.boolean().default(false),
  /** Whether to add the rule that lets the control plane call webhooks. @default true */
  webhookFirewall: z.boolean().default(true),
  ...sharedShape,
});
export type ExistingGkeNetworkSpec = z.output<typeof existingNetwork>;

export const networkSchema = z.union([newNetwork, existingNetwork]);
export type NetworkSpec = z.output<typeof networkSchema>;

export function isNewGkeNetwork(network: NetworkSpec): network is NewGkeNetworkSpec {
  return "cidr" in network;
}

/** The names of a new subnet's own secondary ranges. */
export const POD_RANGE = "pods";
export const SERVICE_RANGE = "services";

/** The names of the pod ranges beyond the first. */
export function additionalPodRanges(network: NetworkSpec): string[] {
  return isNewGkeNetwork(network) ? Object.keys(network.additionalPodRanges ?? {}) : network.additionalPodRanges;
}

/** ingress-nginx listens on 8443; Cluster API on 9443; cert-manager, external-secrets and metrics-server on 10250. */
export const WEBHOOK_PORTS = [8443, 9443, 10250] as const;

export type Ranges = Record<"cidr" | "podCidr" | "serviceCidr" | "controlPlaneCidr", string>;

// Each has a choice in several private blocks, so that no default collides with a range that the user gave. The
// results are in users' state, and another choice would replace their clusters.
const DEFAULT_RANGES = {
  podCidr: ["100.64.0.0/14", "10.248.0.0/14", "172.24.0.0/14"],
  serviceCidr: ["100.68.0.0/20", "10.252.0.0/20", "172.28.0.0/20", "192.168.224.0/20"],
  controlPlaneCidr: ["172.16.0.0/28", "192.168.255.240/28", "10.255.255.240/28"],
} as const;

/** A new network's first ranges, with the defaults filled in. An additional pod range never moves a default. */
export function rangesOf(network: NewGkeNetworkSpec): Ranges {
  const taken = [network.cidr, network.podCidr, network.serviceCidr, network.controlPlaneCidr].flatMap((range) =>
    range === undefined || isToken(range) ? [] : [parseRange(range)],
  );
  const choose = (key: keyof typeof DEFAULT_RANGES): string =>
    network[key] ??
    DEFAULT_RANGES[key].find((choice) => !taken.some((range) => overlaps(range, parseRange(choice)))) ??
    DEFAULT_RANGES[key][0];
  return {
    cidr: network.cidr,
    podCidr: choose("podCidr"),
    serviceCidr: choose("serviceCidr"),
    controlPlaneCidr: choose("controlPlaneCidr"),
  };
}

export type RangeUse = "nodes" | "pods" | "services" | "controlPlane";
const USES = { cidr: "nodes", podCidr: "pods", serviceCidr: "services", controlPlaneCidr: "controlPlane" } as const;

interface KnownRange {
  readonly use: RangeUse;
  /** The range's key under `network`, or its name if it is an additional pod range. */
  readonly key: string;
  readonly isAdditional: boolean;
  readonly path: Path;
  readonly text: string;
  readonly range: Range;
}

/** A network's ranges, given or default, but for those that only Terraform or the cloud knows. */
export function knownRanges(network: NetworkSpec): KnownRange[] {
  const first = isNewGkeNetwork(network) ? rangesOf(network) : { controlPlaneCidr: network.controlPlaneCidr };
  const additional = isNewGkeNetwork(network) ? network.additionalPodRanges : {};
  const known = (ranges: Partial<Record<string, string>>, isAdditional: boolean): KnownRange[] =>
    Object.entries(ranges).flatMap(([key, text]) => {
      if (text === undefined || isToken(text)) return [];
      const use = isAdditional ? "pods" : USES[key as keyof Ranges];
      const path = isAdditional ? ["network", "additionalPodRanges", key] : ["network", key];
      return [{ use, key, isAdditional, path, text, range: parseRange(text) }];
    });
  return [...known(first, false), ...known(additional, true)];
}
