// Recognizes a deletion and a creation that belong together: a rename without `movedFrom` or `stackName`, or an object
// that moves between groups of manifests.
import { groupBy, isSame, listAt, mapAt, valueAt, type AnyMap } from "../../constructs/core";
import { HANDOVER_CHART } from "../../constructs/kubernetes/helm/chart";
import { clusterOfStack } from "../../stacks/output/folder";
import type { Change } from "./change";
import { asObjects, labelOf, objectFindings, objectsOf } from "./objects";
import type { Stacks } from "./stacks";

const CLUSTER = /^(aws_eks_cluster|google_container_cluster)$/;
const ROLE = /^(aws_iam_role|google_service_account)\.[^_]+_workload$/;

/** Adds to each change that looks like a rename the line, such as `movedFrom`, that would avoid it. */
export function withRenames(changes: readonly Change[], before: Stacks, after: Stacks): Change[] {
  const added = [...after.keys()].filter((name) => !before.has(name));
  return [...groupBy(changes, ({ stack }) => stack)].flatMap(([stack, own]) => {
    const [old = {}, json] = [before.get(stack), after.get(stack)];
    if (json !== undefined) return withMovedObjects(withRenamedEntries(own), json).map(withClusterName);
    const twins = added.filter((name) => isSameCluster(stack, name, before, after));
    return twins.length > 0 ? [renamedStack(stack, twins, old, after)] : own;
  });
}

/** Whether a new stack's cluster has all the resources that a departed one's had. */
function isSameCluster(gone: string, added: string, before: Stacks, after: Stacks): boolean {
  const [from, to] = [gone, added].map(clusterOfStack);
  if (from === undefined || to === undefined || gone.slice(from.length) !== added.slice(to.length)) return false;
  const role = before.has(`${from}-infra`) ? "infra" : "addons";
  const [old, fresh] = [mapAt(before.get(`${from}-${role}`)), mapAt(after.get(`${to}-${role}`))];
  const providers = (json: AnyMap, prefix: string): string =>
    JSON.stringify(json.provider ?? null).replaceAll(`"${prefix}"`, "");
  const [had, has] = [addressesIn(old), new Set(addressesIn(fresh))];
  const isAlike = had.filter((address) => has.has(address)).length > had.length * 0.75;
  return isAlike && [from, to].some((prefix) => providers(old, from) === providers(fresh, prefix));
}

function addressesIn(json: AnyMap): string[] {
  return Object.entries(mapAt(json, "resource")).flatMap(([type, all]) =>
    type === "terraform_data" ? [] : Object.keys(mapAt(all)).map((name) => `${type}.${name}`),
  );
}

/** The name by which a stack makes or reaches its cluster. */
function clusterNameIn(json: unknown): unknown {
  const blocks = ["resource", "data"].flatMap((mode) =>
    Object.entries(mapAt(json, mode)).flatMap(([type, all]) => (CLUSTER.test(type) ? [mapAt(all, "cluster")] : [])),
  );
  return blocks[0]?.name ?? valueAt(listAt(json, "provider", "kubernetes")[0], ["config_context"]);
}

/** One change for the whole stack, in place of one deletion for each resource. */
function renamedStack(stack: string, twins: readonly string[], old: AnyMap, after: Stacks): Change {
  const same = twins.find((name) => clusterNameIn(after.get(name)) === clusterNameIn(old));
  const [from, to] = [stack, same ?? twins[0] ?? ""].map(clusterOfStack);
  const lines = `"stackName: ${from}"${clusterNameIn(old) === from ? ` and "name: ${from}"` : ""}`;
  const why = `If "${from}" was renamed to "${to}", add ${lines} to it. If not, keep it with "retired: true", or it goes on running, and costing, outside Terraform.`;
  const fails = `The stack ${same} starts from an empty state, so it would make again what exists.`;
  return { stack, address: "terraform", effect: "destroy", path: "", why, ...(same && { fails }) };
}

/** With only `stackName` set, the cluster's name still follows its key. */
function withClusterName(change: Change): Change {
  const { stack, type = "", path, before, why } = change;
  const isNamedByKey = CLUSTER.test(type) && path === "name" && before === clusterOfStack(stack);
  return isNamedByKey
    ? { ...change, why: `${why} If only its key was renamed, add "name: ${String(before)}".` }
    : change;
}

function withRenamedEntries(changes: readonly Change[]): Change[] {
  const whole = changes.filter(({ path, object }) => path === "" && object === undefined);
  const made = groupBy(
    whole.filter(({ effect }) => effect === "create"),
    ({ type }) => type,
  );
  const newObjects = new Map(changes.filter(isNewObject).map((one) => [`${one.type} ${one.object}`, one]));
  const gone = new Set(whole.filter(({ effect }) => effect === "destroy"));
  return changes.map((change) => {
    if (!gone.has(change)) return change;
    const [old, others] = [mapAt(change.before), made.get(change.type) ?? []];
    const find = (...keys: string[]): Change | undefined =>
      others.find(({ after }) => keys.every((key) => isSame(old[key], mapAt(after)[key])));
    const hint = (twin?: Change, pin = `"name: ${keyOf(change)}"`): Change =>
      twin ? { ...change, why: `${change.why} ${ifRenamed(change, twin, pin)}` } : change;
    if (ROLE.test(change.address)) return hint(find("description") ?? others.find(({ address }) => ROLE.test(address)));
    if (change.type !== "helm_release") return change;

    const same = find("name", "namespace");
    if (same) {
      const block = `Otherwise add a moved block from ${change.address} to ${same.address}.`;
      const fails = `${same.address} is the same Helm release, so the plan stops. ${ifRenamed(change, same)} ${block}`;
      return { ...change, fails };
    }
    const objects = objectsOf(old);
    if (objects.length === 0) return hint(find("chart", "repository", "namespace"), `"name: ${String(old.name)}"`);
    const [heir] = objects.flatMap((object) => newObjects.get(`${object.type} ${labelOf(object)}`) ?? []);
    if (heir === undefined) return change;
    const fix = others.some(({ address }) => address === heir.address)
      ? ifRenamed(
          change,
          heir,
          old.name === keyOf(change) || !isGroup(change) ? undefined : `"name: ${String(old.name)}"`,
        )
      : `Keep "${keyOf(change)}" with "objects: []" for one deploy, and ${takesFrom(change, heir)}.`;
    return { ...change, fails: `Helm would delete ${heir.object} while ${heir.address} installs it. ${fix}` };
  });
}

function ifRenamed(gone: Change, made: Change, pin?: string): string {
  return `If "${keyOf(gone)}" was renamed to "${keyOf(made)}", add "movedFrom: ${keyOf(gone)}"${pin ? ` and ${pin}` : ""} to it.`;
}

function takesFrom(from: Change, to: Change): string {
  return `add "takesFrom: [${keyOf(from)}]" to "${keyOf(to)}"`;
}

/** The key or ID at the start of an address. A key with a dot is hashed there, so it is read from the release's name. */
function keyOf({ address, before, after }: Change): string {
  const [key = ""] = address.replace(/^\w+\._?/, "").split("_");
  const name = String(mapAt(before ?? after).name);
  return name.includes(".") && key.startsWith(name.replaceAll(".", "-")) ? name : key;
}

/** The releases that are part of something else have longer addresses. */
function isGroup({ address }: Change): boolean {
  return /^helm_release\._?[^_]+$/.test(address);
}

function isNewObject({ effect, object, path }: Change): boolean {
  return effect === "create" && path === object;
}

function withMovedObjects(changes: readonly Change[], json: AnyMap): Change[] {
  const identity = ({ type, object }: Change): string => `${type} ${object}`;
  const arriving = new Map(
    changes.filter((one) => isNewObject(one) && isGroup(one)).map((one) => [identity(one), one]),
  );
  const moved = new Set<Change>();
  const judged = changes.flatMap((change): Change[] => {
    const { stack, object, path, before, after } = change;
    const heir = path === object && after === undefined && isGroup(change) ? arriving.get(identity(change)) : undefined;
    if (heir === undefined) return [change];
    if (!handsOver(json, change.address, heir.address)) {
      const fails = `Helm would delete it while ${heir.address} installs it. To move it, ${takesFrom(change, heir)}.`;
      return [{ ...change, fails }];
    }
    moved.add(heir);
    const namespace = /\[(.*)\//.exec(object ?? "")?.[1];
    const edits = objectFindings(asObjects([before], namespace), asObjects([heir.after], namespace), () => []);
    const why = `It moves here from ${change.address}, and keeps its UID.`;
    return [
      { ...heir, effect: "update", after: undefined, why },
      ...edits.map((edit) => ({ stack, address: heir.address, ...edit })),
    ];
  });
  return judged.filter((change) => !moved.has(change));
}

/** Whether both releases wait for one `Handover`, and the second may take objects over. */
function handsOver(json: AnyMap, from: string, to: string): boolean {
  const releaseAt = (address: unknown): AnyMap => mapAt(json, "resource", ...String(address).split("."));
  const shared = listAt(releaseAt(to), "depends_on").filter((one) =>
    listAt(releaseAt(from), "depends_on").includes(one),
  );
  const isHeld = shared.some((one) => releaseAt(one).chart === `./assets/${HANDOVER_CHART.name}`);
  return isHeld && releaseAt(to).take_ownership === true;
}
