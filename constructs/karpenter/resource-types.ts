// What an edit of Karpenter's objects does to its nodes. model/drift.ts knows what Karpenter compares.
import { asSets, fieldOf, isSame, listAt, mapAt, touches, type Difference } from "../core/differences";
import { valueAt, type AnyMap } from "../core/maps";
import { compareVersions } from "../core/versions";
import { some } from "../core/wording";
import { amountOf } from "../kubernetes/quantity";
import type { Consequence, ObjectEdit, ResourceTypes, StackContents, StoredObject } from "../kubernetes/resource-types";
import { added, attributeValues, isNew, turnedOff } from "../terraform/hazards";
import type { StackReader } from "../terraform/read/stack";
import { hasUnknown } from "../terraform/read/unknown";
import type { ResourceEdit, Verdict } from "../terraform/resource-type";
import { aliasIn, hashedClass, hashedTemplate, narrowedLabels, UNHASHED_CLASS_FIELDS } from "./model/drift";
import { karpenterModule } from "./model/module";
import { REGION, ZONE } from "./model/requirements";
import { NODE_CLASS_KIND } from "./node-pools/pool-schema";
import { isAtLeast, OLDEST_KARPENTER } from "./versions";

// The edits of Karpenter and its objects that will fail, or that a reviewer should look at.

export function isController(release: AnyMap): boolean {
  return /(^|\/)karpenter$/.test(String(release.chart));
}

function controllerDowngrade(edit: ResourceEdit): string | undefined {
  const [from = "", to = ""] = attributeValues(edit, "version").map(([version]) => String(version));
  const isLower =
    isController(edit.block.config) && [from, to].every((one) => /^\d+\./.test(one)) && compareVersions(to, from) < 0;
  return isLower ? `Karpenter goes back from ${from} to ${to}, whose CRDs drop any field that is newer.` : undefined;
}

/** The controller is a stack later than the control plane, so its old version runs on the new Kubernetes for a while. */
function controllerTooLate(edit: ResourceEdit, kubernetesVersion: string): string | undefined {
  const from = String(attributeValues(edit, "version")[0][0]);
  if (!isController(edit.block.config) || !/^\d+\./.test(from)) return undefined;
  if (isAtLeast(from, OLDEST_KARPENTER[kubernetesVersion] ?? "0")) return undefined;
  return `Karpenter ${from} does not support Kubernetes ${kubernetesVersion}, and runs on it until the second stack is applied. Raise Karpenter first: "keelson upgrade" lists the steps.`;
}

function staticSwitch(edit: ObjectEdit): string | undefined {
  const [before, after] = attributeValues(edit, "spec.replicas");
  if (isNew(edit) || before.length === after.length) return undefined;
  return "The API server refuses to add replicas to a NodePool, or to remove them. Give the pool a new name.";
}

function poolRisk(edit: ObjectEdit): string | undefined {
  if (isNew(edit)) return undefined;
  const becomesZero = (field: string): boolean => added(edit, field).some((value) => amountOf(value) === 0);
  if (becomesZero("spec.replicas")) return "The pool goes to zero nodes.";
  const limit = ["cpu", "memory", "nodes"].find((resource) => becomesZero(`spec.limits.${resource}`));
  return limit && `With limits.${limit} at 0, the pool launches no node, not even to replace one.`;
}

function classRisk(edit: ObjectEdit): string | undefined {
  const gets = (field: string, value: string): boolean => added(edit, `spec.${field}`).includes(value);
  if (gets("metadataOptions.httpTokens", "optional")) return "Instance metadata answers without a token (IMDSv1).";
  if (gets("associatePublicIPAddress", "true")) return "The nodes get public addresses.";
  const hopLimit = ["spec", "metadataOptions", "httpPutResponseHopLimit"];
  if (
    added(edit, hopLimit.join(".")).some((hops) => Number(hops) > 1) &&
    Number(valueAt(edit.old.body, hopLimit) ?? 1) === 1
  ) {
    return "Every pod can reach instance metadata, and take the node's role.";
  }
  // Without mappings of its own, a class has encrypted disks.
  const unencrypted = "The nodes' disks are no longer encrypted, unless the account encrypts by default.";
  if (gets("blockDeviceMappings.ebs.encrypted", "false")) return unencrypted;
  return valueAt(edit.fresh.body, ["spec", "blockDeviceMappings"]) === undefined
    ? undefined
    : turnedOff(edit, { "spec.blockDeviceMappings.ebs.encrypted": unencrypted });
}

const OVERLAY_EDIT: Verdict = {
  effect: "update",
  why: "No node drifts, but consolidation may replace nodes by the new prices.",
};

export const karpenterTypes: ResourceTypes = {
  resources: {
    helm_release: {
      judge: ({ block, difference }) => judgeControllerUpgrade(block.config, difference),
      risk: controllerDowngrade,
    },
  },
  kinds: {
    "NodePool.karpenter.sh": {
      isClusterScoped: true,
      judge: judgeNodePool,
      immutable: ["spec.template.spec.nodeClassRef.group", "spec.template.spec.nodeClassRef.kind"],
      fails: staticSwitch,
      risk: poolRisk,
      holds: "nodes",
      loss: "Karpenter drains and deletes all of a deleted pool's nodes, whatever the budgets say.",
    },
    "EC2NodeClass.karpenter.k8s.aws": { isClusterScoped: true, judge: judgeNodeClass, risk: classRisk },
    // AWS does not say what Auto Mode compares, so any field that Karpenter would hash is taken to replace nodes.
    "NodeClass.eks.amazonaws.com": { isClusterScoped: true, judge: judgeNodeClass },
    "NodeOverlay.karpenter.sh": { isClusterScoped: true, judge: () => OVERLAY_EDIT, removal: OVERLAY_EDIT },
  },
  modules: [karpenterModule],
  consequences: upgradeDrift,
};

const noDrift = (reason: string): Verdict => ({ effect: "update", why: `${reason}, so no node drifts.` });

function judgeNodePool({ old, fresh, difference, neighbours, earlier }: ObjectEdit): Verdict {
  const [before, after] = [mapAt(old.body, "spec", "template"), mapAt(fresh.body, "spec", "template")];
  if (!touches(difference, "spec.template")) return noDrift("It is outside the node template");

  if (touches(difference, "spec.template.spec.requirements")) {
    const item = difference.steps.find((step) => typeof step === "object")?.item;
    const nodeClass = neighbours().find((object) => object.kind === NODE_CLASS_KIND && uses(old, object));
    const classSpec = nodeClass && mapAt(nodeClass.body, "spec");
    const narrowed = narrowedLabels(before, after, classSpec, placesOf(classSpec, earlier ?? [])).filter(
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

/** The region of a class's nodes, and their zones where every term selects subnets that these stacks make. */
function placesOf(nodeClass: AnyMap | undefined, stacks: readonly StackReader[]): Map<string, string[] | undefined> {
  const sure = (values: readonly unknown[]): string[] | undefined =>
    values.length > 0 && values.every((one) => typeof one === "string") && !hasUnknown(values)
      ? [...values]
      : undefined;
  const subnets = stacks.flatMap((stack) => stack.resources("aws_subnet").map((block) => stack.attributes(block)));
  const zones = listAt(nodeClass, "subnetSelectorTerms").flatMap((term) => {
    const tags = Object.entries(mapAt(term, "tags"));
    const selected = subnets.filter((one) => tags.every(([key, value]) => mapAt(one, "tags")[key] === value));
    return tags.length > 0 && selected.length > 0 ? selected.map((one) => one.availability_zone) : [undefined];
  });
  return new Map([
    [REGION, sure([stacks[0]?.provider("aws").region])],
    [ZONE, sure(zones)],
  ]);
}

function judgeNodeClass({ old, fresh, difference, neighbours }: ObjectEdit): Verdict {
  const [top, field = ""] = difference.steps.map(String);
  if (top !== "spec" || field === "ipPrefixCount") return noDrift("Karpenter does not compare nodes with this field");
  const [before, after] = [old, fresh].map(({ body }) =>
    UNHASHED_CLASS_FIELDS.includes(field)
      ? asSets(valueAt(body, ["spec", field]))
      : valueAt(hashedClass(mapAt(body, "spec")), field === "" ? [] : [field]),
  );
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

/** What a new Kubernetes version does to Karpenter's nodes, which are usually in another stack than the cluster. */
function upgradeDrift({ block, after, difference }: ResourceEdit, stacks: readonly StackContents[]): Consequence[] {
  if (block.type !== "aws_eks_cluster" || fieldOf(difference.steps) !== "version") return [];
  return stacks
    .filter((stack) => runsKarpenterOn(after.name, stack))
    .flatMap((stack) => {
      const all = stack.objects().map(({ object }) => object);
      const late = stack.editsInPlace.flatMap((edit): Consequence[] => {
        const risk = controllerTooLate(edit, String(difference.after));
        const why = "It is upgraded one stack after the control plane.";
        return risk
          ? [{ stack: stack.name, address: edit.block.address, field: "version", effect: "update", why, risk }]
          : [];
      });
      const drifts = stack.objects().flatMap(({ address, object }) => {
        const verdict = judgeUpgrade(object, all);
        return verdict ? [{ stack: stack.name, address, object, field: "status.amis", ...verdict }] : [];
      });
      return [...late, ...drifts];
    });
}

function runsKarpenterOn(cluster: unknown, { reader }: StackContents): boolean {
  return [...reader.configuration.blocks.values()].some(
    (block) =>
      block.mode === "resource" &&
      block.address.startsWith("module.") &&
      reader.attributes(block).cluster_name === cluster,
  );
}

/** An alias names the image for the cluster's Kubernetes version, so an upgrade drifts nodes with no edit to the class. */
function judgeUpgrade(object: StoredObject, neighbours: readonly StoredObject[]): Verdict | undefined {
  const pools = object.kind === NODE_CLASS_KIND ? poolsOf(object, neighbours) : [];
  if (pools.length === 0) return undefined;
  if (!aliasIn(mapAt(object.body, "spec"))) {
    const risk =
      "Its images do not follow the cluster's new Kubernetes version. Select newer ones once the control plane is upgraded.";
    return { effect: "update", why: "No node drifts, and new nodes keep the old kubelet.", risk };
  }
  return drift(
    `The alias follows the cluster's new Kubernetes version, so Karpenter replaces every node of ${some(pools.map(({ name }) => name))}.`,
    pools,
  );
}

/** Karpenter 1.12 added the cluster's CA bundle to the node class's hash. */
function judgeControllerUpgrade(release: AnyMap, { steps, before, after }: Difference): Verdict | undefined {
  if (!isController(release) || steps[0] !== "version") return undefined;
  const [from = NaN, to = NaN] = [before, after].map((version) => Number(/^v?1\.(\d+)/.exec(String(version))?.[1]));
  if (Math.min(from, to) < 12 && Math.max(from, to) >= 12) {
    const why =
      "Karpenter 1.12 changed the hash of node classes. The controller stamps running nodes anew, but upstream warns that they may drift.";
    return drift(why, []);
  }
  return undefined;
}

function poolsOf(nodeClass: StoredObject, objects: readonly StoredObject[]): StoredObject[] {
  return objects.filter((object) => object.kind === "NodePool" && uses(object, nodeClass));
}

function uses(pool: StoredObject, nodeClass: StoredObject): boolean {
  const { name, kind = NODE_CLASS_KIND } = mapAt(pool.body, "spec", "template", "spec", "nodeClassRef");
  return name === nodeClass.name && kind === nodeClass.kind;
}

function drift(why: string, pools: readonly StoredObject[]): Verdict {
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
