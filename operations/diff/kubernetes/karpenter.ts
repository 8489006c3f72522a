// Karpenter's drift rules, from `NodePool.Hash`, `EC2NodeClass.Hash` and the two `drift.go` files of its v1 API.
import { isMap, valueAt, type AnyMap } from "../../../constructs/core/maps";
import { some, type Verdict } from "../change";
import { asSets, isSame, listAt, mapAt, touches, type Difference } from "../compare";
import type { KubernetesObject, ObjectEdit } from "./objects";
import { narrowedKeys } from "./requirements";

const METADATA_DEFAULTS = {
  httpEndpoint: "enabled",
  httpProtocolIPv6: "disabled",
  httpPutResponseHopLimit: 1,
  httpTokens: "required",
};
const SECONDS: Readonly<Record<string, number>> = { h: 3600, m: 60, s: 1 };

const noDrift = (reason: string): Verdict => ({ effect: "update", why: `${reason}, so no node drifts.` });

export function judgeNodePool({ old, fresh, difference }: ObjectEdit): Verdict {
  const [before, after] = [mapAt(old.body, "spec", "template"), mapAt(fresh.body, "spec", "template")];
  if (!touches(difference, "spec.template")) return noDrift("It is outside the node template");

  if (touches(difference, "spec.template.spec.requirements")) {
    const item = difference.steps.find((step) => typeof step === "object")?.item;
    const narrowed = narrowedKeys(listAt(before, "spec", "requirements"), listAt(after, "spec", "requirements")).filter(
      (key) => item === undefined || key === item,
    );
    if (narrowed.length === 0) return noDrift("Every node that met the old requirement meets the new one");
    return drift(`Karpenter replaces the nodes that no longer meet ${some(narrowed)}.`, [fresh]);
  }
  const path = difference.steps.slice(2, 4).map(String);
  if (isSame(valueAt(hashedTemplate(before), path), valueAt(hashedTemplate(after), path)))
    return noDrift("It means the same to Karpenter");
  return drift("The node template's hash changes, so Karpenter replaces every node of the pool.", [fresh]);
}

function hashedTemplate(template: AnyMap): unknown {
  const { expireAfter = "720h", terminationGracePeriod, ...spec } = mapAt(template, "spec");
  return asSets({
    ...template,
    spec: { ...spec, expireAfter: seconds(expireAfter), terminationGracePeriod: seconds(terminationGracePeriod) },
  });
}

function seconds(duration: unknown): unknown {
  if (typeof duration !== "string" || !/^(\d+[hms])+$/.test(duration)) return duration;
  return [...duration.matchAll(/(\d+)([hms])/g)].reduce(
    (sum, [, amount, unit = ""]) => sum + Number(amount) * (SECONDS[unit] ?? 0),
    0,
  );
}

export function judgeNodeClass({ old, fresh, difference, neighbours }: ObjectEdit): Verdict {
  const [top, field = ""] = difference.steps.map(String);
  if (top !== "spec" || field === "ipPrefixCount") return noDrift("Karpenter does not compare nodes with this field");
  const [before, after] = [old, fresh].map(({ body }) => valueAt(hashedClass(mapAt(body, "spec")), [field]));
  if (isSame(before, after)) return noDrift("It means the same to Karpenter");

  const pools = poolsOf(fresh, neighbours());
  if (pools.length === 0) return noDrift("No NodePool of this stack uses the class");
  const names = some(pools.map(({ name }) => name));
  if (field === "subnetSelectorTerms" || field === "capacityReservationSelectorTerms") {
    const keepsAll = listAt(before).every((term) => listAt(after).some((other) => isSame(term, other)));
    if (keepsAll) return noDrift("All that was selected still is");
    return drift(
      `Karpenter replaces the nodes of ${names} whose ${field.startsWith("subnet") ? "subnet" : "reservation"} is no longer selected.`,
      pools,
    );
  }
  if (field === "amiSelectorTerms")
    return drift(`Karpenter replaces the nodes of ${names} that run another image than is now selected.`, pools);
  if (field === "securityGroupSelectorTerms")
    return drift(`If this selects other groups, Karpenter replaces every node of ${names}.`, pools);
  return drift(`The node class's hash changes, so Karpenter replaces every node of ${names}.`, pools);
}

function hashedClass(spec: AnyMap): unknown {
  const family = spec.amiFamily ?? aliasOf(spec)?.split("@")[0];
  return asSets({
    ...spec,
    amiFamily: String(family).toLowerCase(),
    detailedMonitoring: spec.detailedMonitoring || undefined,
    metadataOptions: { ...METADATA_DEFAULTS, ...mapAt(spec, "metadataOptions") },
  });
}

function aliasOf(spec: AnyMap): string | undefined {
  return listAt(spec, "amiSelectorTerms").flatMap((term) => (isMap(term) && term.alias ? [String(term.alias)] : []))[0];
}

/** An alias names the image for the cluster's Kubernetes version, so an upgrade drifts nodes with no edit to the class. */
export function judgeUpgrade(object: KubernetesObject, neighbours: readonly KubernetesObject[]): Verdict | undefined {
  const pools =
    object.kind === "EC2NodeClass" && aliasOf(mapAt(object.body, "spec")) ? poolsOf(object, neighbours) : [];
  if (pools.length === 0) return undefined;
  return drift(
    `The alias follows the cluster's new Kubernetes version, so Karpenter replaces every node of ${some(pools.map(({ name }) => name))}.`,
    pools,
  );
}

/** Karpenter 1.12 added the cluster's CA bundle to the node class's hash. */
export function judgeControllerUpgrade(release: AnyMap, { steps, before, after }: Difference): Verdict | undefined {
  if (!/(^|\/)karpenter$/.test(String(release.chart)) || steps[0] !== "version") return undefined;
  const [from = NaN, to = NaN] = [before, after].map((version) => Number(/^v?1\.(\d+)/.exec(String(version))?.[1]));
  return from < 12 && to >= 12
    ? drift("Karpenter 1.12 hashes node classes differently, so it replaces every node.", [])
    : undefined;
}

function poolsOf(nodeClass: KubernetesObject, objects: readonly KubernetesObject[]): KubernetesObject[] {
  return objects.filter(
    ({ kind, body }) =>
      kind === "NodePool" && mapAt(body, "spec", "template", "spec", "nodeClassRef").name === nodeClass.name,
  );
}

function drift(why: string, pools: readonly KubernetesObject[]): Verdict {
  const held = pools.filter(({ body }) => listAt(body, "spec", "disruption", "budgets").some(forbidsDrift));
  return {
    effect: "rolls-nodes",
    why: held.length > 0 ? `${why} A budget of 0 holds this back in ${some(held.map(({ name }) => name))}.` : why,
  };
}

function forbidsDrift(budget: unknown): boolean {
  const { nodes, schedule, reasons = ["Drifted"] } = mapAt(budget);
  return /^0%?$/.test(String(nodes)) && schedule === undefined && listAt(reasons).includes("Drifted");
}
