// What the contents of a cluster without NAT need to reach: AWS's services, image registries and chart repositories.
import { chosenAddons } from "../../constructs/addons";
import { deliveryOf } from "../../constructs/addons/delivery";
import { eventsOf } from "../../constructs/addons/on-eks";
import { contextOf, planAddon, statementsOf, stepsTo, type ChosenAddon } from "../../constructs/addons/plan";
import { listedAddons } from "../../constructs/aws/eks/addons/schema";
import { endpointsFor, isIsolatedCluster, nodeEndpoints } from "../../constructs/aws/eks/networking/endpoints";
import type { PolicyStatement } from "../../constructs/aws/fields";
import { isIsolated, isNewNetwork } from "../../constructs/aws/vpc/schema";
import { isMap, valueAt } from "../../constructs/core/maps";
import type { Path } from "../../constructs/core/path";
import { karpenterEndpoints } from "../../constructs/karpenter/network";
import { KARPENTER_CHARTS, KARPENTER_IMAGE } from "../../constructs/karpenter/versions";
import { mirrored, type Mirrors } from "../../constructs/kubernetes/mirrors";
import { KUBECTL_IMAGE } from "../../constructs/kubernetes/teardown/leftovers";
import type { FleetCluster } from "../fleet/cluster-kind";
import type { EksClusterSpec } from "./schema";

type Cluster = FleetCluster<EksClusterSpec>;
type NewSpec = Exclude<EksClusterSpec, { existing: true }>;

/** An image or a chart repository, after the mirrors, and the setting that brings it. */
export interface Pull {
  readonly address: string;
  readonly path: Path;
}

/** Whether any pod may run where there is no way to the internet. */
export function hasIsolatedNodes({ name, spec }: Cluster): boolean {
  if (isIsolatedCluster({ ...spec, name })) return true;
  if (spec.existing || !isIsolated(spec.network)) return false;
  // Every node group is public, and Karpenter's nodes may not be.
  return Object.values(spec.karpenter?.nodeClasses ?? {}).some((nodeClass) => !nodeClass.associatePublicIPAddress);
}

/** The cluster's network, with an endpoint for each service that its contents call, where it has no NAT. */
export function networkOf(cluster: FleetCluster<NewSpec>): NewSpec["network"] {
  const { name, spec } = cluster;
  const { network, karpenter } = spec;
  if (!isNewNetwork(network) || !hasIsolatedNodes(cluster)) return network;
  const hasQueue = chosenAddons(spec.addons, "eks").some((addon) => Object.keys(eventsOf(addon)).length > 0);
  const services = [
    ...nodeEndpoints({ ...spec, name }),
    ...(karpenter ? karpenterEndpoints(karpenter) : []),
    ...(hasQueue ? ["sqs"] : []),
    ...rolesOf(spec).flatMap(({ statements }) => endpointsFor(statements)),
  ];
  return { ...network, endpoints: { ...Object.fromEntries(services.map((one) => [one, true])), ...network.endpoints } };
}

/** What the add-ons' and the workloads' roles allow, which tells the services that their pods call. */
export function rolesOf(spec: EksClusterSpec): { statements: readonly PolicyStatement[]; path: Path }[] {
  return [
    ...chosenAddons(spec.addons, "eks").map((addon) => ({
      statements: statementsOf(addon, { platform: "eks" }),
      path: pathOf(addon),
    })),
    ...listedAddons(spec.existing ? {} : spec.eksAddons).map(([key, { statements }]) => ({
      statements,
      path: ["eksAddons", key],
    })),
    ...Object.entries(spec.workloadRoles).map(([key, { statements }]) => ({
      statements,
      path: ["workloadRoles", key],
    })),
  ];
}

/** The images that synth can see. A chart outside the catalogue shows only those that its values name with a registry. */
export function imagesOf({ spec, fleet: { mirrors = {} } }: Cluster): Pull[] {
  const guard = mirrored(KUBECTL_IMAGE, mirrors.images);
  const controller = valueAt(spec.karpenter?.values, ["controller", "image", "repository"]);
  const karpenter = spec.karpenter ? [String(controller ?? mirrored(KARPENTER_IMAGE, mirrors.images)), guard] : [];
  return [
    ...karpenter.map((address) => ({ address, path: ["karpenter"] })),
    ...chosenAddons(spec.addons, "eks").flatMap((addon) =>
      [...addonImages(addon, mirrors), ...(addon.definition.leftovers ? [guard] : [])].map((address) => ({
        address,
        path: pathOf(addon),
      })),
    ),
    ...Object.entries(spec.releases).flatMap(([key, { values }]) =>
      imagesIn(values, ["releases", key, "values"]).filter(({ address }) => /^[^/]+\.[^/]+\//.test(address)),
    ),
    ...Object.entries(spec.manifests).flatMap(([key, { objects }]) =>
      imagesIn(objects, ["manifests", key, "objects"]).filter(({ path }) => /containers$/i.test(String(path.at(-3)))),
    ),
  ];
}

/** The chart repositories that Argo CD reads from inside the cluster, or those that Terraform reads for Helm. */
export function chartsOf({ spec, fleet: { mirrors = {} } }: Cluster, delivery: "helm" | "argo-cd"): Pull[] {
  const addons = chosenAddons(spec.addons, "eks")
    .filter((addon) => deliveryOf(addon, spec.delivery) === delivery)
    .map((addon) => ({ address: addon.definition.chart.repository, path: pathOf(addon) }));
  const others = [
    ...(spec.karpenter ? [{ address: KARPENTER_CHARTS, path: ["karpenter"] }] : []),
    ...Object.entries(spec.releases).map(([key, { repository, chart }]) => ({
      address: repository ?? chart,
      path: ["releases", key],
    })),
  ];
  return [...addons, ...(delivery === "helm" ? others : [])]
    .filter(({ address }) => address.includes("://"))
    .map(({ address, path }) => ({ address: mirrored(address, mirrors.charts), path }));
}

function pathOf({ definition }: ChosenAddon): Path {
  return ["addons", definition.name];
}

function addonImages(addon: ChosenAddon, mirrors: Mirrors): string[] {
  const { values } = planAddon(addon, { platform: "eks" }, { mirrors });
  // A definition asks for the mirror of each image that is not in its list.
  const asked: string[] = [];
  const context = contextOf(addon, { platform: "eks" }, { mirrors });
  addon.definition.values?.({ ...context, mirrored: (image) => (asked[asked.length] = context.mirrored(image)) });
  const listed = (addon.definition.images ?? []).map(({ name, at, registryAt }) => {
    const given = valueAt(values, stepsTo(at));
    if (registryAt === undefined) return String(given ?? name);
    const [host, ...path] = name.split("/");
    return `${String(valueAt(values, stepsTo(registryAt)) ?? host)}/${String(given ?? path.join("/"))}`;
  });
  return [...listed, ...asked];
}

/** Each `image` in a structure, whether it is text or a `repository` with an optional `registry`. */
function imagesIn(value: unknown, path: Path): Pull[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => imagesIn(item, [...path, index]));
  if (!isMap(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    const parts = isMap(item) ? [item.registry, item.repository] : [item];
    const address = key === "image" ? parts.filter((part) => typeof part === "string" && part !== "").join("/") : "";
    return address === "" ? imagesIn(item, [...path, key]) : [{ address, path: [...path, key] }];
  });
}
