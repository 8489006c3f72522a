// Finds edits made by hand, and reverts them. The revision of a release that Terraform applied last says what each
// object should be, with every token resolved. Terraform does not see a repair, so its next plan stays empty.
import { delimiter } from "node:path";
import { groupBy, isMap, KeelsonError, mapAt, maskText, valueAt, withValue } from "../../constructs/core";
import type { AnyMap, Difference, Path } from "../../constructs/core";
import { mapFew } from "../../constructs/terraform/recovery";
import { asObjects, objectFindings } from "../diff/objects";
import type { Api } from "../live/api";
import { appliedRevision, objectsIn, type LiveRelease } from "../live/helm";
import { field, isOfType, namespacedName, titleOf, TYPES, type LiveObject } from "../live/objects";
import { complaint, runProgram } from "../live/program";
import { ApiError } from "../live/request";
import { describeDrift, drift, hasVariable, runsChart } from "./drift";
import type { ExpectedRelease } from "./expected";
import type { VerifyTarget } from "./finding";
import { asStored, compared, isMeantToStay, POOLS_AND_CLASSES } from "./objects";

/** One thing that `repair` puts back. */
export interface DriftRepair {
  /** An object, as `Kind namespace/name`, or a release, as `namespace/name`. */
  readonly subject: string;
  readonly action: "create" | "restore" | "roll back";
  /** What differs, with secrets masked. */
  readonly changes: readonly string[];
  /** The nodes that Karpenter may replace as a result. */
  readonly rollsNodes: readonly string[];
  /** Whether it was carried out. */
  readonly done?: boolean;
  /** Why it could not be. */
  readonly error?: string;
}

export interface PlannedRepair extends DriftRepair {
  /** Whether it runs before the other repairs, which may depend on it or become needless. */
  readonly isFirst: boolean;
  run(helm: HelmAccess): Promise<unknown>;
}

export interface HelmAccess {
  readonly kubeconfigs: readonly string[];
  readonly context: string;
}

/** It only reads. What the server hides is left to the checks, which say so. */
export async function planRepairs(target: VerifyTarget): Promise<PlannedRepair[]> {
  return mapFew(target.expected.releases, (release) => repairsOf(target, release).catch(unlessHidden));
}

function unlessHidden(error: unknown): [] {
  if (error instanceof ApiError) return [];
  throw error;
}

async function repairsOf(target: VerifyTarget, expected: ExpectedRelease): Promise<PlannedRepair[]> {
  const live = await target.release(expected);
  if (live === undefined || !["deployed", "failed"].includes(live.status)) return [];
  const applied = live.isTerraforms ? live : ((await appliedRevision(target.api, live)) ?? live);
  if (applied.status === "failed") return [];
  const isCurrent = runsChart(expected, applied) && isSameData(expected.values, applied.values);
  const placed = (objects: readonly LiveObject[]): Promise<LiveObject[]> =>
    Promise.all(objects.filter(isMeantToStay).map((object) => target.placed(object, live.namespace)));

  // An object that the file has changed since the last deploy is left for the next deploy.
  const stated = expected.objects && groupBy(await placed(expected.objects), titleOf);
  const isAsInFile = (object: LiveObject): boolean => {
    if (stated === undefined) return isCurrent && !/^(Job|Pod)$/.test(object.kind);
    return isCurrent || (stated.get(titleOf(object)) ?? []).some((one) => isSameData(one, object));
  };
  const held = await placed(objectsIn(applied));
  const ofObjects = await mapFew(held.filter(isAsInFile), (object) => {
    const source = stated ? stated.get(titleOf(object)) : expected.values;
    const hidesValues = source === undefined || hasVariable(source) || isOfType(object, TYPES.secret);
    return repairOf(target, applied, object, { hidesValues, isOfChart: !stated }).catch(unlessHidden);
  });
  const isChanged = live.status === "failed" || !isSameData(contentOf(applied), contentOf(live));
  if (applied === live || !isCurrent || !isChanged) return ofObjects;

  const kept = new Set(held.map(titleOf));
  const added = (await placed(objectsIn(live))).filter((object) => !kept.has(titleOf(object)));
  const rollback: PlannedRepair = {
    subject: namespacedName(expected),
    action: "roll back",
    changes: [
      `Revision ${live.revision} was made by hand, and ${applied.revision} by Terraform.`,
      ...added.map((object) => `${titleOf(object)} is deleted.`),
    ],
    rollsNodes: await nodesOf(
      target.api,
      added.filter((object) => isOfType(object, TYPES.nodePool)),
    ),
    isFirst: true,
    run: (helm) => rollBack(applied, helm),
  };
  return [rollback, ...ofObjects];
}

function isSameData(expected: unknown, live: unknown): boolean {
  return drift(expected, live, { additions: true }).length === 0;
}

function contentOf({ chart, version, values, manifest }: LiveRelease): object {
  return { chart, version, values, manifest };
}

async function rollBack({ name, namespace, revision }: LiveRelease, access: HelmAccess): Promise<void> {
  const args = ["rollback", name, String(revision), `--namespace=${namespace}`, `--kube-context=${access.context}`];
  const env = { KUBECONFIG: access.kubeconfigs.join(delimiter) };
  const { ok, stderr } = await runProgram("helm", args, { area: "verify", to: "roll a release back" }, { env });
  if (!ok) throw complaint("verify/rollback-failed", "helm rollback failed", stderr, "Mend that, and repair again.");
}

async function repairOf(
  target: VerifyTarget,
  release: LiveRelease,
  wanted: LiveObject,
  { hidesValues, isOfChart }: { hidesValues: boolean; isOfChart: boolean },
): Promise<PlannedRepair[]> {
  const { api } = target;
  const live = await target.object(wanted);
  const common = { subject: titleOf(wanted), isFirst: isOfType(wanted, TYPES.namespace, TYPES.crd) };
  if (live === undefined) {
    const run = (): Promise<unknown> => api.create(ownedBy(release, wanted));
    return [{ ...common, action: "create", changes: [], rollsNodes: [], run }];
  }
  // Controllers and the server rewrite a chart's CRDs.
  if (live.metadata.deletionTimestamp || (isOfChart && isOfType(wanted, TYPES.crd))) return [];

  // Nothing starts a workload that was scaled to zero by hand, not even its HorizontalPodAutoscaler.
  const isStopped = isOfType(live, TYPES.deployment, TYPES.statefulSet) && field(live, "spec.replicas") === 0;
  const replicas = isStopped ? (field(wanted, "spec.replicas") ?? 1) : field(wanted, "spec.replicas");
  const goal = (replicas === undefined ? wanted : withValue(wanted, ["spec", "replicas"], replicas)) as LiveObject;
  const comparison = await compared(api, goal, live);
  const differences = comparison.differences.filter((one) => !isOfChart || isByHand(live, one));
  if (differences.length === 0) return [];

  const patch = differences.reduce((all, { steps }) => withRestored(all, asStored(goal), steps as Path), {});
  const changes = describeDrift({ ...comparison, differences }, hidesValues);
  const rollsNodes = await nodesOf(api, await poolsRolledBy(api, live, mapAt(comparison.expected)));
  return [{ ...common, action: "restore", changes, rollsNodes, run: () => api.patch(live, patch) }];
}

/** Without these, Helm would take the object for someone else's. */
function ownedBy({ name, namespace }: LiveRelease, object: LiveObject): LiveObject {
  const { labels, annotations } = object.metadata;
  const owner = { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace };
  const marks = {
    labels: { ...labels, "app.kubernetes.io/managed-by": "Helm" },
    annotations: { ...annotations, ...owner },
  };
  return { ...object, metadata: { ...object.metadata, ...marks } };
}

/** Adds one field to a merge patch. That replaces a list whole, and a null brings a default back. */
function withRestored(patch: AnyMap, wanted: AnyMap, steps: Path): AnyMap {
  const end = steps.findIndex((_, index) => !isMap(valueAt(wanted, steps.slice(0, index + 1))));
  const path = end < 0 ? steps : steps.slice(0, end + 1);
  return withValue(patch, path, valueAt(wanted, path) ?? null) as AnyMap;
}

/**
 * Whether a difference is an edit by hand. Controllers fill in some of a chart's fields, and admission webhooks change
 * others. The object's `managedFields` tell those apart, but do not record a removed field.
 */
function isByHand(live: LiveObject, { steps, before, after }: Difference): boolean {
  if (before === "" || steps.at(-1) === "caBundle") return false;
  if (after === undefined || (Array.isArray(after) && Array.isArray(before) && after.length < before.length))
    return true;
  if (steps.join() === "spec,replicas" && after === 0) return true;
  const list = steps.findIndex((step) => typeof step === "number");
  const keys = (list < 0 ? steps : steps.slice(0, list)).map((step) => `f:${String(step)}`);
  const holds = (fields: unknown, [key, ...rest]: readonly string[]): boolean =>
    isMap(fields) && (key === undefined || Object.keys(fields).length === 0 || holds(fields[key], rest));
  return (field<{ manager?: string; fieldsV1?: unknown }[]>(live, "metadata.managedFields") ?? []).some(
    ({ manager = "", fieldsV1 }) => !/helm|kube-controller-manager|keda/i.test(manager) && holds(fieldsV1, keys),
  );
}

/** The pools whose nodes drift when a pool or a class gets this spec back, as `diff` judges such an edit. */
async function poolsRolledBy(api: Api, live: LiveObject, { spec }: AnyMap): Promise<LiveObject[]> {
  if (!isOfType(live, ...POOLS_AND_CLASSES)) return [];
  const all = (await Promise.all(POOLS_AND_CLASSES.map((type) => api.list(type)))).flat();
  const findings = objectFindings(asObjects([live]), asObjects([{ ...live, spec }]), () => asObjects(all));
  if (!findings.some(({ effect }) => effect === "rolls-nodes")) return [];
  const usesIt = (pool: LiveObject): boolean => {
    const { kind, name } = mapAt(pool, "spec", "template", "spec", "nodeClassRef");
    return kind === live.kind && name === live.metadata.name;
  };
  return isOfType(live, TYPES.nodePool) ? [live] : all.filter(usesIt);
}

async function nodesOf(api: Api, pools: readonly LiveObject[]): Promise<string[]> {
  if (pools.length === 0) return [];
  const labelSelector = `karpenter.sh/nodepool in (${pools.map(({ metadata }) => metadata.name).join()})`;
  return (await api.list(TYPES.node, { labelSelector })).map(({ metadata }) => metadata.name);
}

/** Carries out what was shown, and nothing else. A repair that fails does not stop the others. */
export async function carryOut(
  shown: readonly PlannedRepair[],
  replan: () => Promise<PlannedRepair[]>,
  helm: HelmAccess,
): Promise<DriftRepair[]> {
  const errors = new Map<string, string>();
  const run = async (repairs: readonly PlannedRepair[]): Promise<void> => {
    for (const repair of repairs) {
      await repair.run(helm).catch((error: unknown) => {
        if (!(error instanceof KeelsonError)) throw error;
        const isImmutable = error instanceof ApiError && error.status === 422;
        const { message = "", fix = "" } = error.problems[0] ?? {};
        // The server quotes the value that it refuses.
        const cause = maskText(isImmutable ? (message.split(/: (Invalid value|Forbidden)/)[0] ?? "") : message);
        errors.set(repair.subject, `${cause}. ${isImmutable ? "Delete the object, and repair again." : fix}`);
      });
    }
  };
  const [first, subjects] = [shown.filter(({ isFirst }) => isFirst), new Set(shown.map(({ subject }) => subject))];
  await run(first);
  const rest = first.length > 0 ? await replan() : shown;
  await run(rest.filter(({ isFirst, subject }) => !isFirst && subjects.has(subject)));
  return shown.map((one) => ({ ...asRepair(one), done: !errors.has(one.subject), error: errors.get(one.subject) }));
}

export function asRepair({ subject, action, changes, rollsNodes }: DriftRepair): DriftRepair {
  return { subject, action, changes, rollsNodes };
}
