import * as z from "zod";
import { lateAddonInstallable, whyDegraded } from "../../constructs/aws/eks/addons/placement";
import {
  listedAddons,
  serviceAccountsOf,
  type EksAddonSpec,
  type EksAddonsSpec,
} from "../../constructs/aws/eks/addons/schema";
import { autoModeOff, autoModeSchema } from "../../constructs/aws/eks/auto-mode";
import type { EksInstallable, IEksCluster } from "../../constructs/aws/eks/facts";
import { endpointsNeeded } from "../../constructs/aws/eks/networking/endpoints";
import { eksPlatform } from "../../constructs/aws/eks/platform";
import {
  authOf,
  clusterName,
  connectionShape,
  existingClusterShape,
  newClusterShape,
} from "../../constructs/aws/eks/schema";
import { partitionOf } from "../../constructs/aws/names";
import type { Prices } from "../../constructs/aws/prices";
import { isNewNetwork } from "../../constructs/aws/vpc/schema";
import { known, mapValues, type Claim } from "../../constructs/core";
import { autoModeInstallable } from "../../constructs/karpenter/auto-mode/nodes";
import { autoModePoolsSchema } from "../../constructs/karpenter/auto-mode/schema";
import { karpenterClaims, karpenterInstallable } from "../../constructs/karpenter/installable";
import { isWindowsClass } from "../../constructs/karpenter/node-pools/rules/subject";
import { karpenterSchema } from "../../constructs/karpenter/schema";
import { nodesOf } from "../../constructs/kubernetes/cluster";
import { nameOf } from "../../constructs/kubernetes/helm/schema";
import { hasMonitoring, orderShape, type Installable } from "../../constructs/kubernetes/installable";
import { runAccess } from "../bootstrap/access";
import { contentsShape, resolveContents } from "../contents/schema";
import {
  realName,
  runsRemotely,
  type ClusterKind,
  type FleetCluster,
  type ResolvedFleetCluster,
} from "../fleet/cluster-kind";
import { valuesFilesShape } from "../fleet/includes";
import type { FactSources } from "../fleet/intrinsics.construct";
import { knownAtSynth } from "../fleet/settings";
import { transformShape } from "../fleet/transform";

// What `$cluster` can name on EKS.

const LOOKED_UP: Record<string, (cluster: IEksCluster) => string> = {
  accountId: (cluster) => cluster.accountId,
  partition: (cluster) => cluster.partition,
  arn: (cluster) => cluster.arn,
  endpoint: (cluster) => cluster.endpoint,
  certificateAuthority: (cluster) => cluster.certificateAuthority,
  vpcId: (cluster) => cluster.vpcId,
  securityGroupId: (cluster) => cluster.securityGroupId,
  oidcProviderArn: (cluster) => cluster.oidcProvider().arn,
  oidcIssuer: (cluster) => cluster.oidcProvider().issuer,
};

const clusterFacts: ClusterKind<unknown>["facts"] = (setting) => {
  const [region, kubernetesVersion] = [setting("region"), setting("kubernetesVersion")];
  return {
    ...mapValues(LOOKED_UP, () => undefined),
    region,
    accountId: setting("accountId") ?? known(setting("assumeRole"))?.split(":")[4],
    partition: region && known(region) && partitionOf(region),
    ...(kubernetesVersion && { kubernetesVersion }),
  };
};

export function factSources(cluster: IEksCluster): FactSources {
  return mapValues(LOOKED_UP, (read) => () => read(cluster));
}

const fleetShape = {
  /** A cluster on Amazon EKS. */
  kind: z.literal("eks"),
  /** The cluster's name in EKS. Defaults to its key. */
  name: knownAtSynth(clusterName).optional(),
  ...connectionShape,
  /** Karpenter, with its roles, its queue, and its NodePools and node classes. */
  karpenter: z
    .strictObject({ ...karpenterSchema.shape, ...valuesFilesShape, ...transformShape, ...orderShape })
    .optional(),
  ...contentsShape,
};

/** It holds what two constructs take: the cluster's settings, and the user's pools and classes. */
const fleetAutoModeSchema = z.strictObject({ ...autoModeSchema.shape, ...autoModePoolsSchema.shape });

export const newEksClusterSchema = z.strictObject({
  ...fleetShape,
  /** With `true`, Keelson looks the cluster up and manages only what goes on top. @default false */
  existing: z.literal(false).optional(),
  ...newClusterShape,
  /** EKS Auto Mode, with your own pools and classes. To leave it, apply `false` before you remove the key. */
  autoMode: z.union([fleetAutoModeSchema, autoModeOff]).optional(),
});

export const existingEksClusterSchema = z.strictObject({
  ...fleetShape,
  /** Keelson looks the cluster up and manages only what goes on top. */
  existing: z.literal(true),
  ...existingClusterShape,
  /** Your own pools and classes, on a cluster that has Auto Mode on. */
  autoMode: autoModePoolsSchema.optional(),
});

export const eksClusterSchema = z.union([newEksClusterSchema, existingEksClusterSchema]);
export type EksClusterSpec = z.output<typeof eksClusterSchema>;
export type NewEksSpec = Exclude<EksClusterSpec, { existing: true }>;
export type EksClusterInput = z.input<typeof eksClusterSchema>;

export const eksKind: ClusterKind<EksClusterSpec> = {
  name: clusterName,
  schema: ({ existing }) => (existing === true ? existingEksClusterSchema : newEksClusterSchema),
  facts: clusterFacts,
  upgradeStep: (cluster, next) => (require("./upgrade") as typeof import("./upgrade")).upgradeStep(cluster, next),
  resolve,
  claims,
};

/** A profile easily gives two clusters a name that only one can have. */
function claims(cluster: FleetCluster<EksClusterSpec>): Claim[] {
  const { spec } = cluster;
  const { karpenter, accountId, assumeRole, region } = spec;
  const account = accountId ?? assumeRole?.split(":")[4] ?? "";
  const roles = spec.existing ? {} : { clusterRoleName: spec.clusterRoleName, nodeRoleName: spec.nodeRoleName };
  return [
    { what: "the name", name: realName(cluster), scope: `${account} ${region}`, path: ["name"] },
    ...Object.entries(roles).flatMap(([key, name]) =>
      name ? { what: "the IAM role", name, scope: account, path: [key] } : [],
    ),
    ...(karpenter ? karpenterClaims(karpenter, { account, region }) : []),
  ];
}

function resolve(cluster: FleetCluster<EksClusterSpec>, prices: Prices = {}): ResolvedFleetCluster<EksClusterSpec> {
  const { spec: given, fleet } = cluster;
  const { karpenter, autoMode, accountId, transform } = given;
  const name = realName(cluster);
  const windows = Object.values(karpenter?.nodeClasses ?? {}).some(isWindowsClass) || undefined;
  const spec = given.existing
    ? given
    : {
        ...given,
        access: { ...runAccess(cluster), ...given.access },
        windows: given.windows ?? windows,
        eksAddons: { ...given.eksAddons, ...withOwnRoles(given) },
      };
  const facts = { accountId, ...(spec.existing && { windows, existingAutoMode: autoMode !== undefined }) };
  const platform = eksPlatform({ ...spec, name }, { facts, transform, prices: prices[spec.region] });
  const ownOf = (addons: readonly Installable[]): Installable[] => {
    const site = {
      isMonitored: hasMonitoring(addons, false),
      mirrors: fleet.mirrors ?? {},
      awsProviderVersion: fleet.providerVersions.aws,
    };
    const pools = [
      ...(autoMode ? [autoModeInstallable(autoMode, platform)] : []),
      ...(karpenter ? [karpenterInstallable(karpenter, platform, site)] : []),
    ];
    // CoreDNS is left out where a chart brings it, or where no pool would take it however it was configured.
    const isWanted = ([addon, settings]: [string, EksAddonSpec]): boolean =>
      addon !== "coredns" ||
      settings.stack !== undefined ||
      (!Object.values(spec.releases).some(({ chart }) => /(^|\/)coredns$/.test(chart)) &&
        whyDegraded(addon, { ...settings, configuration: {} }, nodesOf(platform.nodes(), () => pools).all()) ===
          undefined);
    return [
      ...pools,
      ...Object.entries(platform.lateAddons)
        .filter(isWanted)
        .map((entry) => lateAddonInstallable(...entry, platform)),
    ];
  };
  const isRemote = runsRemotely(cluster);
  const resolved = resolveContents(cluster, platform, {
    connection: { auth: authOf(spec, isRemote), isRemote },
    ownOf,
  });

  if (spec.existing || !isNewNetwork(spec.network)) return { ...cluster, spec, resolved };
  const needed = endpointsNeeded({ ...spec, name }, resolved.installed as readonly EksInstallable[]).map(
    (service) => [service, true] as const,
  );
  const network = { ...spec.network, endpoints: { ...Object.fromEntries(needed), ...spec.network.endpoints } };
  return { ...cluster, spec: { ...spec, network }, resolved };
}

/** A service account has one role, so an add-on gets none where a workload role is for its account. */
function withOwnRoles({ eksAddons, workloadRoles }: NewEksSpec): EksAddonsSpec {
  const taken = Object.entries(workloadRoles).map(
    ([key, role]) => `${role.namespace}/${role.serviceAccount.name ?? nameOf(key, role)}`,
  );
  return Object.fromEntries(
    listedAddons(eksAddons)
      .filter(([, { identity, roleArn }]) => identity === undefined && roleArn === undefined)
      .filter(([key, addon]) =>
        serviceAccountsOf(key, addon).some((one) => taken.includes(`${one.namespace}/${one.name}`)),
      )
      .map(([key, addon]) => [key, { ...addon, identity: "none" }]),
  );
}
