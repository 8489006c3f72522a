// Reads what the scheduler needs from a Deployment, a Job, or any other object with a pod template.
import * as z from "zod";
import { validated } from "../../core/fields";
import { groupBy, isMap, mapValues, valueAt, withoutNulls } from "../../core/maps";
import { parseSpec } from "../../core/parse";
import { under, type Path, type Problem } from "../../core/problem";
import { hasToken } from "../../core/tokens";
import { quantity, type Toleration } from "../fields";
import { combine, resourcesOf, type Resources } from "../quantity";
import { HOSTNAME, meets, stableName, ZONE, type Test } from "./labels";

export interface PodTest extends Test {
  /** The label as the pod spells it. */
  readonly written: string;
  /** The part of the pod that asks. */
  readonly source: "nodeSelector" | "node affinity" | "topology spread";
}

/** All that a pod asks of one label. */
export interface LabelTests {
  readonly key: string;
  readonly tests: readonly PodTest[];
  /** The same for the same tests. */
  readonly id: string;
}

export interface Workload {
  readonly kind: string;
  readonly name: string;
  readonly namespace: string;
  /** The pods that must run at once. */
  readonly replicas: number;
  readonly podLabels: Readonly<Record<string, string>>;
  /** The keys of more labels that it may have, for a pod of a chart that Keelson has not rendered. */
  readonly otherLabels?: RegExp;
  /** What one pod takes of a node, its own place among the node's `pods` included. */
  readonly requests: Resources;
  /** A node must meet all of any one term. */
  readonly terms: readonly (readonly LabelTests[])[];
  readonly tolerations: readonly Toleration[];
  readonly hostPorts: readonly string[];
  /** Whether it uses the host's network, ports or privileges. */
  readonly usesHost: boolean;
  /** Where its replicas must not meet each other. */
  readonly onePer?: "node" | "zone";
  /** How many more of its replicas one zone may have than any other zone whose nodes it selects, tainted or not. */
  readonly zoneSkew?: number;
  /** Whether it mounts a claim whose volume may already be in some zone. */
  readonly hasClaim: boolean;
  /** What it uses that is not modelled, and that may keep it off a node that seems to fit. */
  readonly unmodelled: readonly string[];
  /** Whether something other than the default scheduler places it, so that not even "no" is sure. */
  readonly isPlacedOtherwise: boolean;
}

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const texts = z.record(z.string(), text).default({});
const amounts = z.record(z.string(), quantity).default({});
const resources = z.object({ requests: amounts, limits: amounts }).prefault({});
const listOf = <Item extends z.ZodType>(item: Item): z.ZodDefault<z.ZodArray<Item>> => z.array(item).default([]);

const expression = validated(
  z.object({
    key: z.string(),
    operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]),
    values: listOf(text),
  }),
  ({ operator, values }) =>
    values.length > 0 || operator.includes("Exist")
      ? undefined
      : {
          message: `The operator ${operator} has no values, which Kubernetes refuses.`,
          fix: 'List them under "values".',
        },
);

const container = z.object({
  resources,
  restartPolicy: z.string().optional(),
  ports: listOf(
    z.object({
      containerPort: z.number().optional(),
      hostPort: z.number().optional(),
      protocol: z.string().default("TCP"),
    }),
  ),
  securityContext: z.object({ privileged: z.boolean().optional() }).optional(),
});

const labelSelector = z.object({ matchLabels: texts, matchExpressions: listOf(expression) }).prefault({});
const podTerms = z
  .object({
    requiredDuringSchedulingIgnoredDuringExecution: listOf(
      z.object({
        topologyKey: z.string(),
        labelSelector,
      }),
    ),
  })
  .prefault({});

const nodeTerms = z.object({
  nodeSelectorTerms: z.array(z.object({ matchExpressions: listOf(expression), matchFields: listOf(z.unknown()) })),
});

const podSchema = z.object({
  containers: z.array(container),
  initContainers: listOf(container),
  resources,
  overhead: amounts,
  nodeSelector: texts,
  affinity: z
    .object({
      nodeAffinity: z.object({ requiredDuringSchedulingIgnoredDuringExecution: nodeTerms.optional() }).prefault({}),
      podAffinity: podTerms,
      podAntiAffinity: podTerms,
    })
    .prefault({}),
  tolerations: listOf(
    z.object({
      key: z.string().optional(),
      operator: z.string().optional(),
      value: text.optional(),
      effect: z.string().optional(),
    }),
  ),
  topologySpreadConstraints: listOf(
    z.object({
      topologyKey: z.string(),
      whenUnsatisfiable: z.string().optional(),
      minDomains: z.number().default(1),
      maxSkew: z.number().default(1),
      nodeTaintsPolicy: z.string().optional(),
      labelSelector,
    }),
  ),
  volumes: listOf(z.object({ persistentVolumeClaim: z.unknown().optional() })),
  hostNetwork: z.boolean().default(false),
  nodeName: z.string().default(""),
  schedulerName: z.string().default(""),
  runtimeClassName: z.string().default(""),
  resourceClaims: listOf(z.unknown()),
  schedulingGates: listOf(z.unknown()),
});
type Pod = z.output<typeof podSchema>;

/** Where an object keeps its pod's `metadata` and `spec`, if it runs pods. */
function podTemplatePath(object: unknown): Path | undefined {
  const kind = valueAt(object, ["kind"]);
  if (kind === "Pod") return [];
  // These must have a pod, so one without is a mistake to report.
  if (/^(apps|batch)\/v1 (Deployment|StatefulSet|DaemonSet|Job)$/.test(`${valueAt(object, ["apiVersion"])} ${kind}`))
    return ["spec", "template"];
  const paths = [
    ["spec", "template"],
    ["spec", "jobTemplate", "spec", "template"],
  ];
  return paths.find((path) => valueAt(object, [...path, "spec", "containers"]) !== undefined);
}

/** An object as a workload, or what is wrong with its pod. It gives neither for an object that runs no pods. */
export function readWorkload(object: unknown, namespace = "default"): { workload?: Workload; problems: Problem[] } {
  const path = podTemplatePath(object);
  if (path === undefined) return { problems: [] };
  // Charts write `nodeSelector:` with nothing after it, which the API server takes for absent.
  const given = withoutNulls(valueAt(object, [...path, "spec"]) ?? {});
  const { spec: pod, problems } = parseSpec(podSchema, given);
  if (problems.length > 0) return { problems: under([...path, "spec"], problems) };

  const at = (...steps: Path): unknown => valueAt(object, steps) ?? undefined;
  const labels = at(...path, "metadata", "labels");
  const podLabels = isMap(labels) ? mapValues(labels, String) : {};
  const replicas = at("spec", "replicas");
  const hostPorts = hostPortsOf(pod);
  const { onePer, isAboutOthers } = antiAffinityOf(pod, podLabels);
  const terms = termsOf(pod);
  const requests = requestsOf(pod);
  const tolerations = tolerationsOf(pod, requests);
  // A pod that has a status was read from a cluster, and its node's name is the scheduler's own answer.
  const placedBy = named({
    nodeName: pod.nodeName !== "" && at("status") === undefined,
    [`the scheduler ${pod.schedulerName}`]: !["", "default-scheduler", "fargate-scheduler"].includes(pod.schedulerName),
    [`the RuntimeClass ${pod.runtimeClassName}`]: pod.runtimeClassName !== "",
    "values that only Terraform knows": hasToken([
      terms,
      tolerations,
      podLabels,
      [...pod.containers, ...pod.initContainers, pod].map((one) => one.resources),
    ]),
  });
  const workload: Workload = {
    kind: String(at("kind")),
    name: String(at("metadata", "name") ?? at("metadata", "generateName") ?? ""),
    namespace: String(at("metadata", "namespace") ?? namespace),
    replicas: typeof replicas === "number" && !hasToken(replicas) ? replicas : 1,
    podLabels,
    requests,
    terms,
    tolerations,
    hostPorts,
    usesHost: pod.hostNetwork || hostPorts.length > 0 || pod.containers.some((one) => one.securityContext?.privileged),
    onePer: onePer ?? (hostPorts.length > 0 ? "node" : undefined),
    zoneSkew: pod.topologySpreadConstraints.find(
      (one) =>
        isRequiredSpread(one) &&
        stableName(one.topologyKey) === ZONE &&
        one.nodeTaintsPolicy !== "Honor" &&
        selects(one.labelSelector, podLabels),
    )?.maxSkew,
    hasClaim: pod.volumes.some(({ persistentVolumeClaim }) => persistentVolumeClaim !== undefined),
    unmodelled: [...placedBy, ...unmodelledIn(pod, isAboutOthers)],
    isPlacedOtherwise: placedBy.length > 0,
  };
  return { workload, problems: [] };
}

function named(conditions: Readonly<Record<string, boolean>>): string[] {
  return Object.keys(conditions).filter((name) => conditions[name]);
}

/** Init containers run one after another, each beside the sidecars before it. A limit stands in for a missing request. */
function requestsOf({ containers, initContainers, resources: whole, overhead }: Pod): Resources {
  const of = ({ resources: { requests, limits } }: Pod["containers"][number]): Resources =>
    resourcesOf({ ...limits, ...requests });
  const sidecars: Resources[] = [];
  const starts = initContainers.map((one) => {
    const peak = combine([...sidecars, of(one)]);
    if (one.restartPolicy === "Always") sidecars.push(of(one));
    return peak;
  });
  const needed = combine([combine([...containers.map(of), ...sidecars]), ...starts], Math.max);
  const all = combine([
    { ...resourcesOf(whole.limits), ...needed, ...resourcesOf(whole.requests) },
    resourcesOf(overhead),
    { pods: 1 },
  ]);
  return Object.fromEntries(Object.entries(all).filter(([, amount]) => amount > 0));
}

/** EKS and GKE both run the ExtendedResourceToleration plugin, by which a pod that requests a GPU tolerates its taint. */
function tolerationsOf({ tolerations }: Pod, requests: Resources): Toleration[] {
  return [
    ...tolerations.map(
      ({ key, effect, ...rest }) => ({ ...rest, key: key || undefined, effect: effect || undefined }) as Toleration,
    ),
    ...Object.keys(requests)
      .filter((resource) => resource.includes("/"))
      .map((key): Toleration => ({ key, operator: "Exists", effect: "NoSchedule" })),
  ];
}

function termsOf({ nodeSelector, affinity, topologySpreadConstraints }: Pod): LabelTests[][] {
  const always = [
    ...Object.entries(nodeSelector).map(([written, value]): PodTest => ({
      written,
      operator: "In",
      values: [value],
      source: "nodeSelector",
    })),
    ...topologySpreadConstraints.filter(isRequiredSpread).map(({ topologyKey }): PodTest => ({
      written: topologyKey,
      operator: "Exists",
      values: [],
      source: "topology spread",
    })),
  ];
  const required = affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  // A term with nothing in it matches no node.
  const choices = required?.filter((term) => term.matchExpressions.length + term.matchFields.length > 0) ?? [
    { matchExpressions: [] },
  ];
  return choices.map(({ matchExpressions }) => {
    const own = matchExpressions.map(({ key, ...test }): PodTest => ({
      ...test,
      written: key,
      source: "node affinity",
    }));
    return [...groupBy([...always, ...own], ({ written }) => stableName(written))].map(([key, tests]) => ({
      key,
      tests,
      id: JSON.stringify(tests.map(({ operator, values }) => [operator, values])),
    }));
  });
}

function isRequiredSpread({ whenUnsatisfiable }: Pod["topologySpreadConstraints"][number]): boolean {
  return whenUnsatisfiable !== "ScheduleAnyway";
}

function hostPortsOf({ containers, hostNetwork }: Pod): string[] {
  return containers
    .flatMap(({ ports }) => ports)
    .flatMap(({ hostPort, containerPort, protocol }) => {
      const port = hostPort || (hostNetwork && containerPort);
      return port ? [`${port}/${protocol}`] : [];
    });
}

function selects(
  { matchLabels, matchExpressions }: z.output<typeof labelSelector>,
  labels: Workload["podLabels"],
): boolean {
  return (
    Object.keys(matchLabels).length + matchExpressions.length > 0 &&
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every((test) => meets([test], labels[test.key]))
  );
}

/** Anti-affinity among a workload's own replicas is modelled. Any other depends on pods that only the cluster knows. */
function antiAffinityOf(
  { affinity }: Pod,
  labels: Workload["podLabels"],
): Pick<Workload, "onePer"> & { isAboutOthers: boolean } {
  const scopes = affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution.map((term) =>
    selects(term.labelSelector, labels) ? stableName(term.topologyKey) : "",
  );
  return {
    onePer: scopes.includes(ZONE) ? "zone" : scopes.includes(HOSTNAME) ? "node" : undefined,
    isAboutOthers: scopes.some((key) => key !== ZONE && key !== HOSTNAME),
  };
}

function unmodelledIn(pod: Pod, avoidsOthers: boolean): string[] {
  const { podAffinity, nodeAffinity } = pod.affinity;
  const terms = nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  return named({
    "required pod affinity": podAffinity.requiredDuringSchedulingIgnoredDuringExecution.length > 0,
    "anti-affinity to other pods": avoidsOthers,
    matchFields: terms.some(({ matchFields }) => matchFields.length > 0),
    minDomains: pod.topologySpreadConstraints.some((one) => isRequiredSpread(one) && one.minDomains > 1),
    resourceClaims: pod.resourceClaims.length > 0,
    schedulingGates: pod.schedulingGates.length > 0,
  });
}
