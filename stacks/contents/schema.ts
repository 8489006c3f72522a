// What can be put on a cluster of any kind.
import * as z from "zod";
import { addonsSchemaWith, chosenAddons } from "../../constructs/addons";
import type { AddonPlatform } from "../../constructs/addons/definition";
import { argoCdSchema } from "../../constructs/addons/delivery";
import { knownEksCluster, type EksSite } from "../../constructs/addons/on-eks";
import { contextOf, type KnownCluster } from "../../constructs/addons/plan";
import { delivery } from "../../constructs/addons/settings";
import { workloadRoleKey, workloadRoleSchema } from "../../constructs/addons/workload-roles/schema";
import { under, type Problem } from "../../constructs/core/problem";
import { checkAddonSet } from "../../constructs/addons/rules";
import { checkOrder } from "../../constructs/kubernetes/order/rules";
import { orderShape } from "../../constructs/kubernetes/order/schema";
import { earlierObjects } from "../../constructs/addons/on-cluster";
import { checkManifests, checkRelease } from "../../constructs/kubernetes/helm/rules";
import type { Identity } from "../../constructs/aws/fields";
import type { EksFacts } from "../../constructs/aws/eks/facts";
import type { KarpenterSpec } from "../../constructs/karpenter/schema";
import type { NodeSource } from "../../constructs/addons/node-sources";
import { helmReleaseSchema, manifestsSchema, releaseKey } from "../../constructs/kubernetes/helm/schema";
import { waiver } from "../../constructs/core/waiver";
import { checkManagementCluster, clusterApiShape } from "./cluster-api";
import { installOrderOf } from "./order";
import { realName, type FleetCluster } from "../fleet/cluster-kind";
import { filesShape, valuesFilesShape } from "../fleet/includes";
import { importsSchema } from "../fleet/imports";
import { registriesSchema } from "../fleet/registries";
import { terraformSchema } from "../fleet/terraform";
import { transformShape } from "../fleet/transform";
import { deploymentShape } from "../fleet/settings";
import type { Claim } from "../../constructs/core/claim";
import { managedGroupsOf } from "../../constructs/addons/order";

export const contentsShape = {
  /** Operators from the catalogue, each with its role. By default they come after Karpenter. @default {} */
  addons: addonsSchemaWith({ ...orderShape, ...valuesFilesShape, ...transformShape }).prefault({}),
  /** How add-ons reach the cluster: as Helm releases, or as Argo CD Applications. @default "helm" */
  delivery: delivery.default("helm"),
  /** How Argo CD delivers add-ons. @default {} */
  argoCd: argoCdSchema.extend(transformShape).prefault({}),
  /** IAM roles for your own pods on EKS or GKE, by name, each with its service account. They come before releases. @default {} */
  workloadRoles: z.record(workloadRoleKey, workloadRoleSchema.extend(transformShape)).default({}),
  /** Helm releases by name. By default they come after Karpenter and the add-ons. @default {} */
  releases: z
    .record(
      releaseKey,
      z.strictObject({ ...helmReleaseSchema.shape, ...valuesFilesShape, ...transformShape, ...orderShape }),
    )
    .default({}),
  /** Groups of Kubernetes objects by name. By default they come last. @default {} */
  manifests: z
    .record(releaseKey, z.strictObject({ ...manifestsSchema.shape, ...filesShape, ...transformShape, ...orderShape }))
    .default({}),
  ...clusterApiShape,
  ...deploymentShape,
  /** Logins for private charts, by the registry's host. */
  registries: registriesSchema.optional(),
  ...transformShape,
  /** Your own resources, data sources, modules and outputs, in Terraform's JSON syntax. */
  terraform: terraformSchema.optional(),
  /** Objects that exist already, for the next apply to take over. `keelson migrate` writes these. */
  imports: importsSchema.optional(),
  /** Frees a release that a killed apply left locked. Turn it off for credentials that may not list CRDs. @default true */
  recoverReleases: z.boolean().default(true),
  /** Rules that do not apply to one setting of this cluster, each with a reason. @default [] */
  waivers: z.array(waiver).default([]),
};
export type ContentsSpec = z.output<z.ZodObject<typeof contentsShape>> & {
  readonly kind: Exclude<AddonPlatform, "aws">;
  readonly existing?: boolean;
  readonly kubernetesVersion?: string;
  readonly identity?: Identity;
  readonly accountId?: string;
  readonly project?: string;
  readonly autopilot?: boolean;
};

/** What a cluster's kind tells the checks of its contents. */
export interface Platform {
  readonly eks?: EksFacts;
  readonly karpenter?: KarpenterSpec;
  /** Every source of nodes, for a cluster that Keelson makes. */
  readonly nodes?: readonly NodeSource[];
}

/** What synth knows of a cluster that is not on EKS. */
export function knownCluster(cluster: FleetCluster<ContentsSpec>): KnownCluster {
  const { spec } = cluster;
  const { project, autopilot } = spec;
  return {
    platform: spec.kind,
    name: realName(cluster),
    project,
    autopilot,
    existing: spec.kind === "kubernetes" || spec.existing === true,
  };
}

export function checkContents(fleetCluster: FleetCluster<ContentsSpec>, platform: Platform = {}): Problem[] {
  const { spec, folder } = fleetCluster;
  const { eks: facts, karpenter, nodes } = platform;
  const hasKarpenter = karpenter !== undefined;
  const site: EksSite | undefined = facts && {
    facts,
    identity: spec.identity ?? "pod-identity",
    accountId: spec.accountId,
  };
  const cluster = site ? knownEksCluster(site) : knownCluster(fleetCluster);
  const chosen = chosenAddons(spec.addons, spec.kind);
  return [
    ...checkAddonSet({ spec, cluster, site, hasKarpenter, nodes }),
    ...Object.entries(spec.releases).flatMap(([id, release]) =>
      under(["releases", id], checkRelease({ id, release, folder })),
    ),
    ...Object.entries(spec.manifests).flatMap(([id, manifests]) =>
      under(["manifests", id], checkManifests({ id, manifests, kubernetesVersion: spec.kubernetesVersion })),
    ),
    ...checkOrder({
      order: installOrderOf(spec, { chosen, cluster, karpenter }),
      managedGroups: managedGroupsOf(facts?.eksAddons),
      earlier: earlierObjects(spec, { chosen, cluster, karpenter }),
      existing: cluster.existing ?? true,
    }),
    ...checkManagementCluster(spec),
  ];
}

/** What the cluster's add-ons take outside it. */
export function addonClaims(cluster: FleetCluster<ContentsSpec>): Claim[] {
  const { addons, kind } = cluster.spec;
  return chosenAddons(addons, kind).flatMap((addon) =>
    (addon.definition.claims?.(contextOf(addon, knownCluster(cluster))) ?? []).map((claim) => ({
      ...claim,
      path: ["addons", addon.definition.name, ...claim.path],
    })),
  );
}
