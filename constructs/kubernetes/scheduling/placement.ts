// The pods of a chart, and what they need in order to find a node.
import { Scheduler } from "./scheduler";
import { isMap, mapValues, mergeValues, unlessEmpty, valueAt, type AnyMap } from "../../core/maps";
import { stepsTo } from "../../core/problem";
import { hasToken, isToken } from "../../core/tokens";
import { tolerationFor, type Toleration } from "../fields";
import { untolerated } from "./candidates";
import type { NodeProvider } from "./nodes";
import { readWorkload, type Workload } from "./workloads";

/** Where a chart's pods may run. */
export interface Placement {
  readonly tolerations: readonly Toleration[];
  readonly nodeSelector?: Readonly<Record<string, string>>;
}

/** The usual taint of a system node group. */
export const CRITICAL_ADDONS: Toleration = { key: "CriticalAddonsOnly", operator: "Exists" };

/** One kind of pod that a chart runs, described by the paths of its values. Paths are dotted, and `""` is the top level. */
export interface ChartPod {
  /** Where `nodeSelector` and `tolerations` go. */
  readonly at: string;
  /** The path of the component's own values, if several components share `at`. They override the shared ones. */
  readonly own?: string;
  /** Its `resources`, where they are not among its values. */
  readonly resourcesAt?: string;
  /** The `resources` of its other containers, which get the first one's unless they are given. */
  readonly sidecarsAt?: readonly string[];
  /** Its number of replicas, where that is not `replicaCount` or `replicas` among its values. */
  readonly replicasAt?: string;
  /** The chart's defaults for its values, as far as they bear on scheduling. */
  readonly defaults?: AnyMap;
}

/** The keys of the labels that charts put on their pods by convention. */
export const CHART_LABELS =
  /^(app\.kubernetes\.io\/|helm\.sh\/|eks\.amazonaws\.com\/|(app|chart|heritage|release|name|component)$)/;

type PodIdentity = Pick<Workload, "name" | "namespace" | "podLabels" | "otherLabels">;

/** A pod of which nothing is known but its name, so that it asks for nothing. */
export function barePod(identity: PodIdentity): Workload {
  const unconstrained = { terms: [[]], tolerations: [], hostPorts: [], unmodelled: [] };
  const plain = { usesHost: false, hasClaim: false, isPlacedOtherwise: false };
  return { kind: "Deployment", replicas: 1, requests: { pods: 1 }, ...unconstrained, ...plain, ...identity };
}

const workloads = new Map<string, Workload | undefined>();

/** Reads an object once, since the pods of a fleet's charts and guards are mostly the same few. */
export function cachedWorkload(object: AnyMap): Workload | undefined {
  if (hasToken(object)) return readWorkload(object).workload;
  const id = JSON.stringify(object);
  if (!workloads.has(id)) workloads.set(id, readWorkload(object).workload);
  return workloads.get(id);
}

/** A DaemonSet of the platform, which tolerates every taint. `resources` has an entry for each container. */
export function daemonSet(
  name: string,
  resources: readonly AnyMap[],
  matchExpressions: readonly AnyMap[],
): Workload | undefined {
  const nodeAffinity = {
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] },
  };
  const containers = resources.map((one) => ({ resources: one }));
  const spec = {
    template: { spec: { containers, affinity: { nodeAffinity }, tolerations: [{ operator: "Exists" }] } },
  };
  return cachedWorkload({
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    metadata: { name, namespace: "kube-system" },
    spec,
  });
}

/** The pod that a chart makes of these values, unless they turn it off. */
export function podOf(values: AnyMap, pod: ChartPod, identity: PodIdentity): Workload | undefined {
  const { at, own = at, resourcesAt, sidecarsAt = [], replicasAt, defaults } = pod;
  const read = (path?: string): unknown => (path === undefined ? undefined : valueAt(values, stepsTo(path)));
  const mapAt = (path: string): AnyMap => {
    const map = read(path);
    return isMap(map) ? map : {};
  };
  // A component's own nodeSelector, tolerations or affinity replaces the shared one, unless it is empty.
  const placement = ["nodeSelector", "tolerations", "affinity"].map((key) => [
    key,
    unlessEmpty((mapAt(own)[key] ?? {}) as object) ?? mapAt(at)[key],
  ]);
  const elsewhere = { resources: read(resourcesAt), replicaCount: read(replicasAt) };
  const all = mergeValues(defaults, { ...mapAt(own), ...Object.fromEntries(placement) }, elsewhere);
  const switches = [
    all,
    ...stepsTo(own)
      .map((_, end, steps) => mapAt(steps.slice(0, end).join(".")))
      .slice(1),
  ];
  const replicas = all.replicaCount ?? all.replicas ?? 1;
  const isOff = switches.some(({ enabled, create }) => enabled === false || create === false);
  if (isOff || replicas === 0 || all.kind === "DaemonSet") return undefined;

  const labels = { ...identity.podLabels, ...(isMap(all.podLabels) && all.podLabels) };
  const spec = {
    containers: [all.resources, ...sidecarsAt.map((path) => unlessEmpty(mapAt(path)) ?? all.resources)].map(
      (resources) => ({ resources }),
    ),
    nodeSelector: all.nodeSelector,
    tolerations: all.tolerations,
    // Argo CD's `global.affinity` has a shape of its own.
    affinity: mapValues(isMap(all.affinity) ? all.affinity : {}, (part) => (isMap(part) ? part : undefined)),
    topologySpreadConstraints: all.topologySpreadConstraints,
    hostNetwork: all.hostNetwork === true,
  };
  const template = { metadata: { labels }, spec };
  const metadata = { namespace: identity.namespace };
  const workload = cachedWorkload({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata,
    spec: { replicas, template },
  });
  if (workload && ![read(at), read(own), all.affinity].some(isToken))
    return { ...workload, ...identity, podLabels: workload.podLabels };
  return { ...(workload ?? barePod(identity)), ...identity, unmodelled: [UNREAD], isPlacedOtherwise: true };
}

const UNREAD = "values that Keelson cannot read";

/**
 * The tolerations that a pod needs: none if it can run already, and else the taints of all the nodes that it selects.
 * Its size is ignored, so that a large pod is refused and not moved to nodes that are reserved for something else.
 * Returns `undefined` if it selects no node.
 */
export function tolerationsFor(pod: Workload, providers: readonly NodeProvider[]): Toleration[] | undefined {
  const terms = hasToken(pod.terms) ? [[]] : pod.terms;
  const probe: Workload = {
    ...barePod({ name: pod.name, namespace: pod.namespace, podLabels: {} }),
    terms,
    tolerations: [{ operator: "Exists" }],
  };
  const selected: NodeProvider[] = [];
  let room = 0;
  for (const one of providers) {
    if (one.claims || one.isSpeculative || new Scheduler([one]).place(probe).schedulable === false) continue;
    selected.push(one);
    if (untolerated(one, pod).length === 0) room += one.maxNodes ?? 1;
    if (room >= (pod.onePer === "node" ? pod.replicas : 1)) return [];
  }
  if (selected.length === 0) return undefined;
  return distinct(selected.flatMap((one) => untolerated(one, pod).map(tolerationFor)));
}

export function distinct(tolerations: readonly Toleration[]): Toleration[] {
  return [...new Map(tolerations.map((one) => [JSON.stringify(one), one])).values()];
}

/** Providers as they are while no autoscaler runs. */
export function unscaled(providers: readonly NodeProvider[]): NodeProvider[] {
  return providers.map((one) => {
    if (!one.needsAutoscaler || one.minNodes === undefined) return one;
    if (one.minNodes > 0) return { ...one, maxNodes: one.minNodes };
    return { ...one, refuses: () => "starts with no nodes, and nothing adds any in time" };
  });
}

/** Why a pod would stay pending, where that is sure. Nodes that are paused may come back. */
export function whyPending(pod: Workload, providers: readonly NodeProvider[]): string | undefined {
  const { schedulable, why } = new Scheduler(providers).place(pod);
  return schedulable === false && !providers.some(({ isPaused }) => isPaused) ? why : undefined;
}

/**
 * Adds to a pod the replicas of the workloads that compete with it: those that select the same nodes and request at
 * least as much.
 */
export function withRivals(pod: Workload, all: readonly Workload[]): Workload {
  const placeOf = ({ terms, tolerations, namespace, kind }: Workload): string =>
    JSON.stringify([terms, tolerations, namespace, kind]);
  const isRival = (other: Workload): boolean =>
    !other.isPlacedOtherwise &&
    Object.entries(pod.requests).every(([resource, amount]) => (other.requests[resource] ?? 0) >= amount) &&
    placeOf(other) === placeOf(pod);
  const rivals = pod.onePer || pod.zoneSkew ? [] : all.filter((other) => other !== pod && isRival(other));
  return { ...pod, replicas: rivals.reduce((sum, { replicas }) => sum + replicas, pod.replicas) };
}
