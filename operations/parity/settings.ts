import { chosenAddons } from "../../constructs/addons";
import { deliveryOf } from "../../constructs/addons/delivery";
import { planAddon, serviceAccountOf } from "../../constructs/addons/plan";
import { isMap, mapValues, mergeValues, type AnyMap } from "../../constructs/core/maps";
import { factsOf } from "../../constructs/aws/eks/facts";
import { nodePoolObject } from "../../constructs/karpenter/node-pools/objects";
import { controllerIdentity } from "../../constructs/karpenter/placement";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import { asWritten } from "../../stacks/fleet/forms";
import type { Side } from "./compare";

/** A cluster's settings after profiles and defaults, with variables as the file spells them. What is deployed is compared, not where or when. */
export function settingsOf(cluster: CheckedCluster): Side {
  const spell = (value: unknown): unknown => {
    const form = asWritten(value);
    if (form !== undefined) return form;
    if (Array.isArray(value)) return value.map(spell);
    return isMap(value) ? mapValues(value, spell) : value;
  };
  const { waivers, backend, wave, production, name, ...settings } = { name: "", ...cluster.spec };
  const implied = mergeValues(impliedByContents(cluster), impliedByKind(cluster));
  return { name: cluster.name, settings: spell(settings) as AnyMap, implied: spell(implied) as AnyMap };
}

function impliedByContents({ spec }: CheckedCluster): AnyMap {
  const addons = chosenAddons(spec.addons, spec.kind).map((addon) => {
    const { chart, namespace, releaseName } = planAddon(addon, { platform: spec.kind });
    const identity = spec.kind === "eks" ? spec.identity : undefined;
    const serviceAccount = { name: serviceAccountOf(addon) };
    return [
      addon.definition.name,
      {
        version: chart.version,
        namespace,
        releaseName,
        serviceAccount,
        identity,
        delivery: deliveryOf(addon, spec.delivery),
      },
    ];
  });
  return {
    addons: Object.fromEntries(addons),
    releases: mapValues(spec.releases, (_, name) => ({ name })),
    manifests: mapValues(spec.manifests, (_, name) => ({ name })),
  };
}

function impliedByKind({ name, spec }: CheckedCluster): AnyMap {
  if (spec.kind === "kubernetes") return { existing: true, context: name };
  if (spec.existing && spec.kind === "gke") return {};
  if (spec.kind === "gke") {
    return {
      existing: false,
      nodePools: mapValues(spec.nodePools, ({ autoscaling }) => ({ autoscaling: { initial: autoscaling?.min } })),
    };
  }
  const { karpenter } = spec;
  return {
    existing: false,
    nodeGroups: spec.existing ? {} : mapValues(spec.nodeGroups, ({ min }) => ({ desired: min })),
    karpenter: karpenter && {
      identity: controllerIdentity(karpenter, factsOf({ ...spec, name }), spec.identity),
      nodePools: mapValues(karpenter.nodePools, (pool, key) => nodePoolObject(key, pool).spec),
    },
  };
}
