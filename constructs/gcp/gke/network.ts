import * as z from "zod";
import { isToken } from "../../core/tokens";
import { cidr, overlaps, parseRange, type Range } from "../../core/cidr";
import { list } from "../../core/fields";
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
  /** The Services' range. Changing it replaces the cluster. Defaults to 100.68.0.0/20, or another /20 if that is taken. */
  serviceCidr: cidr.optional(),
  /** The control plane's /28. Changing it replaces the cluster. Defaults to 172.16.0.0/28, or another if that is taken. */
  controlPlaneCidr: cidr.optional(),
  /** Whether Cloud NAT gives private nodes a way to the internet. @default true */
  nat: z.boolean().default(true),
  /** Whether the subnet keeps VPC flow logs, also of traffic between pods on one node. A change recreates the nodes. @default true */
  flowLogs: z.boolean().default(true),
  ...sharedShape,
});
export type NewNetworkSpec = z.output<typeof newNetwork>;

const existingNetwork = z.strictObject({
  /** The name of a VPC that exists. */
  name: computeName,
  /** The name of its subnet for the nodes, in the cluster's region. */
  subnetwork: computeName,
  /** The host project of a Shared VPC. Defaults to the cluster's project. */
  project: projectId.optional(),
  /** The name of the subnet's secondary range for pods. Without it, GKE adds a range to the subnet. */
  podRange: computeName.optional(),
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
export type ExistingNetworkSpec = z.output<typeof existingNetwork>;

export const networkSchema = z.union([newNetwork, existingNetwork]);
export type NetworkSpec = z.output<typeof networkSchema>;

export function isNewNetwork(network: NetworkSpec): network is NewNetworkSpec {
  return "cidr" in network;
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

/** All of a new network's ranges, with the defaults filled in. */
export function rangesOf(network: NewNetworkSpec): Ranges {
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
  /** The range's key under `network`. */
  readonly key: string;
  readonly text: string;
  readonly range: Range;
}

/** A network's ranges, given or default, but for those that only Terraform or the cloud knows. */
export function knownRanges(network: NetworkSpec): KnownRange[] {
  const ranges = isNewNetwork(network) ? rangesOf(network) : { controlPlaneCidr: network.controlPlaneCidr };
  return Object.entries(ranges).flatMap(([key, text]) =>
    text === undefined || isToken(text) ? [] : [{ use: USES[key as keyof Ranges], key, text, range: parseRange(text) }],
  );
}
