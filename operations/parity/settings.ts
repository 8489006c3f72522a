import { isAddon } from "../../constructs/addons/installable";
import { identityOf } from "../../constructs/addons/on-eks";
import { serviceAccountOf } from "../../constructs/addons/plan";
import { isMap, mapValues, mergeValues, withValue, type AnyMap } from "../../constructs/core/maps";
import { isKarpenter } from "../../constructs/karpenter/installable";
import { nodePoolObject } from "../../constructs/karpenter/node-pools/objects";
import type { Installable } from "../../constructs/kubernetes/installable";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import type { ResolvedFleetCluster } from "../../stacks/fleet/cluster-kind";
import { asWritten } from "../../stacks/fleet/forms";
import { resolveFleetCluster, type ClusterSpec } from "../../stacks/kinds";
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
  const implied = impliedBy(resolveFleetCluster(cluster));
  return { name: cluster.name, settings: spell(settings) as AnyMap, implied: spell(implied) as AnyMap };
}

/** What the settings that a cluster leaves out come to. */
function impliedBy({ name, spec, resolved: { platform, installed } }: ResolvedFleetCluster<ClusterSpec>): AnyMap {
  const own = {
    existing: platform.existing,
    ...(spec.kind === "kubernetes" && { context: name }),
    ...("nodeGroups" in spec && { nodeGroups: mapValues(spec.nodeGroups, ({ min }) => ({ desired: min })) }),
    ...(spec.kind === "gke" && {
      nodePools: mapValues(spec.nodePools, ({ autoscaling }) => ({ autoscaling: { initial: autoscaling?.min } })),
    }),
  };
  return mergeValues(own, ...installed.map((one) => withValue({}, one.path, impliedFor(one)) as AnyMap));
}

function impliedFor(one: Installable): AnyMap | undefined {
  if (isKarpenter(one)) {
    const nodePools = mapValues(one.karpenter.nodePools, (pool, key) => nodePoolObject(key, pool).spec);
    return { identity: one.identity, nodePools };
  }
  if (!isAddon(one)) return one.key === undefined ? undefined : { name: one.name };
  const { chart, namespace, releaseName } = one.plan;
  return {
    ...{ version: chart.version, namespace, releaseName, serviceAccount: { name: serviceAccountOf(one) } },
    identity: one.eks && identityOf(one, one.eks),
    delivery: one.isDeferred ? "argo-cd" : "helm",
  };
}
