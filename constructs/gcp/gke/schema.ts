import * as z from "zod";
import { cidr, list, literalName, text, wholeNumber } from "../../core";
import type { Platform } from "../../kubernetes/cluster";
import {
  acceleratorType,
  gkeKey,
  gkeName,
  gkeTimeouts,
  gkeZones,
  iamRole,
  isZone,
  kmsKey,
  location,
  projectId,
  resourceLabels,
  serviceAccountEmail,
  zoneCountOf,
} from "../fields";
import { featuresShape, maintenanceSchema } from "./features";
import { additionalPodRanges, isNewGkeNetwork, networkSchema, POD_RANGE } from "./network";
import { diskSize, gkePoolSchema, type GkePoolSpec } from "./node-pool";

// The nodes that GKE provisions by itself.

export const autoProvisioningSchema = z.strictObject({
  /** The most that the cluster may have, counting the nodes of `nodePools` too. */
  limits: z.strictObject({
    /** vCPUs. */
    cpu: wholeNumber(1),
    /** Memory, in GB. */
    memoryGb: wholeNumber(1),
    /** GPUs by accelerator type, such as `nvidia-l4`. GKE provisions no type that is not here. @default {} */
    gpus: z.record(acceleratorType, wholeNumber(1)).default({}),
  }),
  /** `OPTIMIZE_UTILIZATION` packs pods tighter and removes idle nodes sooner, in every pool. @default "BALANCED" */
  profile: z.enum(["BALANCED", "OPTIMIZE_UTILIZATION"]).default("BALANCED"),
  /** The boot disk of the nodes that GKE adds. @default {} */
  disk: z
    .strictObject({
      /** The size in GB. @default 100 */
      sizeGb: diskSize.default(100),
      /** The kind of disk. @default "pd-balanced" */
      type: z.enum(["pd-standard", "pd-balanced", "pd-ssd"]).default("pd-balanced"),
    })
    .prefault({}),
});

/** It also takes settings that have not been parsed, since the answer decides their schema. */
export function provisionsNodes(settings: { autopilot?: unknown; autoProvisioning?: unknown }): boolean {
  return Boolean(settings.autopilot) || Boolean(settings.autoProvisioning);
}

/** How the name starts of a pool that the settings do not name, or `undefined` where there should be none. */
export function otherPoolsPrefix(spec: { existing: boolean; autoProvisioning?: unknown }): string | undefined {
  if (spec.existing) return "";
  return spec.autoProvisioning ? "nap-" : undefined;
}

const endpoint = z.strictObject({
  /** Whether the API server has a public address. Without one, Terraform connects to the private address. @default true */
  public: z.boolean().default(true),
  /** Whether the API server has a DNS name that IAM guards and any network reaches. Terraform then uses it. @default false */
  dns: z.boolean().default(false),
});
export type EndpointSpec = z.output<typeof endpoint>;

const nodeServiceAccount = z.strictObject({
  /** An account that exists. Keelson then makes none and grants nothing. Changing it replaces the pools. */
  email: serviceAccountEmail.optional(),
  /** Whether the account that Keelson makes may pull images from the project's Artifact Registry. @default true */
  pullImages: z.boolean().default(true),
  /** More project roles for the account that Keelson makes. Pods get theirs through Workload Identity. @default [] */
  roles: z.array(iamRole).default([]),
});

const apiName = literalName(/^[a-z][-a-z0-9]*$/, "an API's name", 'Leave ".googleapis.com" out, as in "bigquery".');

const nodePools = z.record(gkeKey, gkePoolSchema);

const placeShape = {
  /** The ID of the cluster's project. */
  project: projectId,
  /** A zone for a zonal cluster, or a region for a regional one. */
  location,
};

export const clusterShape = {
  ...placeShape,
  /** Whether GKE makes and manages every node. Such a cluster has no `nodePools`. Changing it replaces the cluster. @default false */
  autopilot: z.boolean().default(false),
  /** The zones of the nodes. Defaults to a zonal cluster's own zone, or to three that GKE picks in a region. */
  zones: gkeZones.optional(),
  /** The oldest Kubernetes version for the control plane, which GKE goes on upgrading. Defaults to the channel's. */
  kubernetesVersion: text(
    /^1\.\d+(\.\d+(-gke\.\d+)?)?$/,
    "a GKE version",
    'Write one such as "1.35" or "1.35.1-gke.1000".',
  ).optional(),
  /** How soon new versions arrive. `UNSPECIFIED` joins no channel, which Google has deprecated and refuses to new customers. @default "REGULAR" */
  releaseChannel: z.enum(["RAPID", "REGULAR", "STABLE", "EXTENDED", "UNSPECIFIED"]).default("REGULAR"),
  /** When GKE may upgrade the cluster. Without it, at any time. */
  maintenance: maintenanceSchema.optional(),
  /** A new network, by its `cidr`, or one that exists, by its `name` and `subnetwork`. */
  network: networkSchema,
  /** Whether the nodes have no public addresses. Changing it takes a new cluster. @default true */
  privateNodes: z.boolean().default(true),
  /** How the API server is reached. @default {} */
  endpoint: endpoint.prefault({}),
  /** The only ranges that may reach the API server's addresses. Without it, a public address is open to all. */
  authorizedNetworks: list(cidr, { max: 100 }).optional(),
  /** The identity of the nodes. By default Keelson makes one that may write logs and metrics and pull images. @default {} */
  nodeServiceAccount: nodeServiceAccount.prefault({}),
  /** Your own Cloud KMS keys, in the cluster's region. Keelson lets Google's service agents use them. @default {} */
  encryption: z
    .strictObject({
      /** The key for Kubernetes Secrets. */
      secretsKey: kmsKey.optional(),
      /** The key for the nodes' boot disks. Changing it replaces the pools. */
      diskKey: kmsKey.optional(),
    })
    .default({}),
  /** Whether to turn on the project's APIs that the cluster needs first. A list turns on those and its own, such as `bigquery`. They stay on after a destroy. @default true */
  enableApis: z.union([z.boolean(), z.array(apiName)]).default(true),
  /** Whether Terraform refuses to destroy or replace the cluster. Turn it off and apply before a destroy. @default true */
  deletionProtection: z.boolean().default(true),
  /** Google Cloud labels for the cluster, which GKE passes on to its VMs and disks. @default {} */
  labels: resourceLabels.default({}),
  /** The cluster's node pools, by name. Required, unless `autopilot` or `autoProvisioning` supplies the nodes. @default {} */
  nodePools: nodePools.default({}),
  /** Lets GKE add and remove pools of its own for pending pods. `false` turns that off again. */
  autoProvisioning: z.union([z.literal(false), autoProvisioningSchema]).optional(),
  /** Whether every node is a Confidential VM with AMD SEV. Changing it replaces the cluster. @default false */
  confidentialNodes: z.boolean().default(false),
  ...featuresShape,
  /** How long Terraform waits for the cluster, and for each pool. @default {} */
  timeouts: gkeTimeouts.prefault({}),
};
export type GkeSpec = z.output<z.ZodObject<typeof clusterShape>>;

/** Unless GKE supplies the nodes, a cluster's schema is extended by this. */
export const requiredPools = { nodePools };

export const addedPoolsShape = {
  /** Node pools to add to the cluster, by name. Each names its nodes' `serviceAccount`. @default {} */
  nodePools: nodePools.default({}),
};

export const existingGkeShape = {
  ...placeShape,
  /** Whether it is an Autopilot cluster, which some add-ons need other values for. @default false */
  autopilot: z.boolean().default(false),
  /** Which of the API server's addresses Terraform uses. @default {} */
  endpoint: endpoint.prefault({}),
};

const nameShape = {
  /** The cluster's name. */
  name: gkeName,
  /** Whether the production rules hold for it. @default false */
  production: z.boolean().default(false),
};

export const namedClusterSchema = z.strictObject({ ...nameShape, ...clusterShape });
export type NamedClusterSpec = z.output<typeof namedClusterSchema>;

export const namedExistingClusterSchema = z.strictObject({ ...nameShape, ...existingGkeShape });

export const gkeAccessShape = {
  /** A service account that Terraform acts as for this cluster. Whoever runs it must be allowed to create its tokens. */
  impersonateServiceAccount: serviceAccountEmail.optional(),
  /** How Terraform logs in to the cluster. Defaults to `impersonate` with a service account, else `token` with the `cloud` backend, else `exec`. */
  auth: z.enum(["exec", "impersonate", "token"]).optional(),
};
export type GkeAccessSpec = z.output<z.ZodObject<typeof gkeAccessShape>>;
export type Auth = NonNullable<GkeAccessSpec["auth"]>;

/** `isRemote` says that Terraform Cloud runs the plan, on a machine without the auth plugin. */
export function gkeAuthOf({ auth, impersonateServiceAccount }: GkeAccessSpec, isRemote: boolean): Auth {
  if (auth !== undefined) return auth;
  if (impersonateServiceAccount !== undefined) return "impersonate";
  return isRemote ? "token" : "exec";
}

/** What synth knows of a GKE cluster, for its pools. What it does not know is absent. */
export interface GkeFacts {
  readonly name?: string;
  readonly location: string;
  /** The zones of a pool that names none. */
  readonly zones?: readonly string[];
  /** How many zones such a pool is in. */
  readonly zoneCount?: number;
  readonly releaseChannel?: string;
  readonly kubernetesVersion?: string;
  readonly autopilot?: boolean;
  /** Whether GKE installs the Gateway API's CRDs. */
  readonly gatewayApi?: boolean;
  readonly confidentialNodes?: boolean;
  /** The names of the secondary ranges for pods. */
  readonly podRanges?: readonly string[];
}

export function gkeFactsOf(spec: GkeSpec): GkeFacts {
  const { location, zones, releaseChannel, kubernetesVersion, autopilot, confidentialNodes, network } = spec;
  return {
    location,
    zones: zones ?? (isZone(location) ? [location] : undefined),
    zoneCount: zoneCountOf(location, zones),
    releaseChannel,
    kubernetesVersion,
    autopilot,
    gatewayApi: spec.features.gatewayApi,
    confidentialNodes,
    podRanges: isNewGkeNetwork(network) ? [POD_RANGE, ...additionalPodRanges(network)] : undefined,
  };
}

/** How many zones a pool is in, or `undefined` where only Terraform will know. */
export function poolZoneCount(pool: Pick<GkePoolSpec, "zones">, cluster: GkeFacts): number | undefined {
  return pool.zones === undefined ? cluster.zoneCount : zoneCountOf(cluster.location, pool.zones);
}

/** A GKE cluster before anything is installed on it. */
export interface GkePlatform extends GkeFacts, Platform {
  readonly kind: "gke";
  readonly name: string;
  readonly project: string;
}
