// Reads what the scheduler needs from a Deployment, a Job, or any other object that makes pods.
import * as z from "zod";
import { validated } from "../../core/fields";
import { groupBy, isMap, mapValues, valueAt, withoutNulls } from "../../core/maps";
import { parseSpec } from "../../core/parse";
import { under, type Path, type Problem } from "../../core/problem";
import { hasToken } from "../../core/tokens";
import { quantity, type Toleration } from "../fields";
import { groupOf, isBuiltIn } from "../objects/kinds";
import { combine, resourcesOf, type Resources } from "../quantity";
import { HOSTNAME, meets, stableName, ZONE, type Test } from "./labels";
import { podTemplates, scalingOf, type PodTemplate } from "./templates";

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

/** A LabelSelector as tests, all of which a pod's labels must meet. */
type Selector = readonly (Test & { readonly key: string })[];

/** A topology spread constraint, or a term of pod affinity or anti-affinity. */
export interface TopologyRule {
  readonly type: "spread" | "affinity" | "anti-affinity";
  /** The `topologyKey`, by its stable name and as the pod spells it. */
  readonly key: string;
  readonly written: string;
  readonly isRequired: boolean;
  /** The pods that it counts: those that pass all of these tests, in these namespaces or else in any. */
  readonly selector: Selector;
  readonly namespaces?: readonly string[];
  readonly maxSkew: number;
  readonly minDomains: number;
  /** Whether a spread leaves out the nodes whose taints the pod does not tolerate. */
  readonly honorsTaints: boolean;
}

export interface Workload {
  readonly kind: string;
  readonly name: string;
  readonly namespace: string;
  /** Which of its object's pods these are, where that has several kinds, such as `executor`. */
  readonly part?: string;
  /** The pods that must run at once. */
  readonly replicas: number;
  /** The most that an autoscaler makes of them. */
  readonly maxReplicas?: number;
  readonly podLabels: Readonly<Record<string, string>>;
  /** The keys of more labels that it may have, for a pod of a chart that Keelson has not rendered. */
  readonly otherLabels?: RegExp;
  /** What one pod takes of a node, its own place among the node's `pods` included. */
  readonly requests: Resources;
  /** A node must meet all of any one term. */
  readonly terms: readonly (readonly LabelTests[])[];
  /** The terms of its preferred node affinity, the heaviest first. */
  readonly preferences?: readonly (readonly LabelTests[])[];
  readonly topology?: readonly TopologyRule[];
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
  /** Its kind and API group, where Keelson cannot read which pods it makes. */
  readonly unread?: string;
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

const labelSelector = z.object({ matchLabels: texts, matchExpressions: listOf(expression) }).optional();
const counted = { topologyKey: z.string(), labelSelector, matchLabelKeys: listOf(z.string()) };
const podTerm = z.object({ ...counted, namespaces: listOf(z.string()), namespaceSelector: labelSelector });
const weight = z.number().default(1);
const podTerms = z
  .object({
    requiredDuringSchedulingIgnoredDuringExecution: listOf(podTerm),
    preferredDuringSchedulingIgnoredDuringExecution: listOf(z.object({ weight, podAffinityTerm: podTerm })),
  })
  .prefault({});

const nodeTerm = z.object({ matchExpressions: listOf(expression), matchFields: listOf(z.unknown()) });
const nodeTerms = z
  .object({
    requiredDuringSchedulingIgnoredDuringExecution: z.object({ nodeSelectorTerms: z.array(nodeTerm) }).optional(),
    preferredDuringSchedulingIgnoredDuringExecution: listOf(z.object({ weight, preference: nodeTerm.prefault({}) })),
  })
  .prefault({});

const podSchema = z.object({
  containers: z.array(container),
  initContainers: listOf(container),
  resources,
  overhead: amounts,
  nodeSelector: texts,
  affinity: z
    .object({
      nodeAffinity: nodeTerms,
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
      ...counted,
      whenUnsatisfiable: z.string().optional(),
      minDomains: z.number().default(1),
      maxSkew: z.number().default(1),
      nodeTaintsPolicy: z.string().optional(),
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

/** A workload, with the place of its object in a list and the path to its pod in that object. */
export interface LocatedWorkload {
  readonly workload: Workload;
  readonly index: number;
  readonly path: Path;
}

/** All that these objects run, with the replicas that the autoscalers among them set. A problem's path starts at the list. */
export function findWorkloads(
  objects: readonly unknown[],
  namespace = "default",
): { workloads: LocatedWorkload[]; problems: Problem[] } {
  const scaled = new Map(
    objects.flatMap((object) => {
      const scaling = scalingOf(object);
      const id = `${identityOf(object, namespace).namespace} ${scaling?.kind} ${scaling?.name}`;
      return scaling ? [[id, scaling.replicas] as const] : [];
    }),
  );
  const problems: Problem[] = [];
  const workloads = objects.flatMap((object, index) =>
    podTemplates(object).flatMap((template) => {
      const { kind, name, namespace: own } = identityOf(object, namespace);
      const replicas = scaled.get(`${own} ${kind} ${name}`) ?? template.replicas;
      const read = readTemplate(object, { ...template, replicas }, namespace);
      problems.push(...under([index], read.problems));
      return read.workload ? [{ workload: read.workload, index, path: template.path }] : [];
    }),
  );
  return { workloads, problems };
}

interface Reading {
  readonly workload?: Workload;
  readonly problems: Problem[];
}

/** An object with one kind of pod as a workload, or what is wrong with that pod. It gives neither for one that runs none. */
export function readWorkload(object: unknown, namespace = "default"): Reading {
  const [template] = podTemplates(object);
  return template ? readTemplate(object, template, namespace) : { problems: [] };
}

function identityOf(object: unknown, namespace: string): Pick<Workload, "kind" | "name" | "namespace"> {
  const at = (key: string): unknown => valueAt(object, ["metadata", key]);
  return {
    kind: String(valueAt(object, ["kind"])),
    name: String(at("name") ?? at("generateName") ?? ""),
    namespace: String(at("namespace") ?? namespace),
  };
}

function readTemplate(object: unknown, template: PodTemplate, namespace: string): Reading {
  // Charts write `nodeSelector:` with nothing after it, which the API server takes for absent.
  const { spec: pod, problems } = parseSpec(podSchema, withoutNulls(template.spec ?? {}));
  if (problems.length === 0) return { workload: workloadFrom(pod, object, template, namespace), problems };
  const apiVersion = String(valueAt(object, ["apiVersion"]) ?? "v1");
  if (isBuiltIn(apiVersion)) return { problems: under(template.path, problems) };
  // An operator may complete or expand what it is given.
  const empty = workloadFrom(podSchema.parse({ containers: [] }), object, template, namespace);
  const unread = `${empty.kind}.${groupOf(apiVersion)}`;
  return { workload: { ...empty, unread, isPlacedOtherwise: true }, problems: [] };
}

function workloadFrom(pod: Pod, object: unknown, template: PodTemplate, namespace: string): Workload {
  const identity = identityOf(object, namespace);
  const podLabels = isMap(template.labels) ? mapValues(template.labels, String) : {};
  const [replicas, most] = template.replicas;
  const hostPorts = hostPortsOf(pod);
  const self = { namespace: identity.namespace, podLabels };
  const topology = topologyOf(pod, self);
  const isOwn = (rule: TopologyRule): boolean => counts(rule, self);
  const required = (type: TopologyRule["type"]): TopologyRule[] =>
    topology.filter((rule) => rule.type === type && rule.isRequired);
  // Anti-affinity among a workload's own replicas is judged. Any other depends on pods that only the cluster knows.
  const scopes = required("anti-affinity").map((rule) => (isOwn(rule) ? rule.key : ""));
  const terms = termsOf(pod);
  const requests = requestsOf(pod);
  const tolerations = tolerationsOf(pod, requests);
  const placedBy = otherPlacement(pod, object, [terms, tolerations, podLabels]);
  return {
    // With a spread in first place, V8 gives each workload a hidden class of its own, which slows the scheduler.
    part: template.part,
    ...identity,
    replicas,
    maxReplicas: most > replicas ? most : undefined,
    podLabels,
    requests,
    terms,
    preferences: heaviestFirst(pod.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution).map(
      ({ preference }) => byLabel(affinityTests(preference)),
    ),
    topology,
    tolerations,
    hostPorts,
    usesHost: pod.hostNetwork || hostPorts.length > 0 || pod.containers.some((one) => one.securityContext?.privileged),
    onePer: scopes.includes(ZONE) ? "zone" : scopes.includes(HOSTNAME) || hostPorts.length > 0 ? "node" : undefined,
    zoneSkew: required("spread").find((rule) => rule.key === ZONE && !rule.honorsTaints && isOwn(rule))?.maxSkew,
    hasClaim: template.hasClaim || pod.volumes.some(({ persistentVolumeClaim }) => persistentVolumeClaim !== undefined),
    unmodelled: [
      ...placedBy,
      ...unmodelledIn(
        pod,
        scopes.some((key) => key !== ZONE && key !== HOSTNAME),
      ),
    ],
    isPlacedOtherwise: placedBy.length > 0,
  };
}

/** What places a pod, other than the default scheduler by settings that are known. */
function otherPlacement(pod: Pod, object: unknown, settings: unknown): string[] {
  const { nodeName, schedulerName, runtimeClassName } = pod;
  const resources = [...pod.containers, ...pod.initContainers, pod].map((one) => one.resources);
  return [
    // A pod that has a status was read from a cluster, and its node's name is the scheduler's own answer.
    nodeName !== "" && valueAt(object, ["status"]) === undefined && "nodeName",
    !["", "default-scheduler", "fargate-scheduler"].includes(schedulerName) && `the scheduler ${schedulerName}`,
    runtimeClassName !== "" && `the RuntimeClass ${runtimeClassName}`,
    hasToken([settings, resources]) && "values that only Terraform knows",
  ].filter((one) => one !== false);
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
  return choices.map((term) => byLabel([...always, ...affinityTests(term)]));
}

function affinityTests({ matchExpressions }: Pick<z.output<typeof nodeTerm>, "matchExpressions">): PodTest[] {
  return matchExpressions.map(({ key, ...test }) => ({ ...test, written: key, source: "node affinity" }));
}

export function byLabel(all: readonly PodTest[]): LabelTests[] {
  return [...groupBy(all, ({ written }) => stableName(written))].map(([key, tests]) => ({
    key,
    tests,
    id: JSON.stringify(tests.map(({ operator, values }) => [operator, values])),
  }));
}

function heaviestFirst<Term extends { readonly weight: number }>(terms: readonly Term[]): Term[] {
  return terms.toSorted((a, b) => b.weight - a.weight);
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

type PodIdentity = Pick<Workload, "namespace" | "podLabels">;

/** Whether a rule is about a pod. */
export function counts({ selector, namespaces }: TopologyRule, { namespace, podLabels }: PodIdentity): boolean {
  return (namespaces?.includes(namespace) ?? true) && selects(selector, podLabels);
}

export function selects(selector: Selector, labels: Readonly<Record<string, string>>): boolean {
  return selector.every((test) => meets([test], labels[test.key]));
}

/** Parses a LabelSelector. It is `undefined` for a missing or malformed one, which selects no pod. */
export function parseSelector(written: unknown): Selector | undefined {
  const { data } = labelSelector.safeParse(withoutNulls(written));
  return data && selectorTests(data);
}

function selectorTests({ matchLabels, matchExpressions }: NonNullable<z.output<typeof labelSelector>>): Selector {
  const exact = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: "In" as const, values: [value] }));
  return [...exact, ...matchExpressions];
}

/** The preferred rules come in the order in which Karpenter gives them up. A rule without a selector counts no pod. */
function topologyOf(
  { affinity, topologySpreadConstraints }: Pod,
  { namespace, podLabels }: PodIdentity,
): TopologyRule[] {
  const ruleOf = (
    term: Pick<z.output<typeof podTerm>, keyof typeof counted>,
    rest: Pick<TopologyRule, "type" | "isRequired" | "namespaces"> & Partial<TopologyRule>,
  ): TopologyRule[] => {
    if (term.labelSelector === undefined) return [];
    const same = Object.entries(podLabels).filter(([key]) => term.matchLabelKeys.includes(key));
    const matchLabels = { ...term.labelSelector.matchLabels, ...Object.fromEntries(same) };
    const selector = selectorTests({ ...term.labelSelector, matchLabels });
    const names = { key: stableName(term.topologyKey), written: term.topologyKey };
    return [{ ...names, selector, maxSkew: 1, minDomains: 1, honorsTaints: false, ...rest }];
  };
  // Of a namespace's labels, only its name is known.
  const scopeOf = ({ namespaces, namespaceSelector }: z.output<typeof podTerm>): readonly string[] | undefined => {
    if (namespaceSelector === undefined) return namespaces.length > 0 ? namespaces : [namespace];
    const tests = selectorTests(namespaceSelector);
    const byName = tests.find(({ key, operator }) => key === "kubernetes.io/metadata.name" && operator === "In");
    return tests.length === 0 ? undefined : [...namespaces, ...(byName?.values ?? [])];
  };
  const among = (type: TopologyRule["type"], terms: z.output<typeof podTerms>): TopologyRule[] => [
    ...terms.requiredDuringSchedulingIgnoredDuringExecution.flatMap((term) =>
      ruleOf(term, { type, isRequired: true, namespaces: scopeOf(term) }),
    ),
    ...heaviestFirst(terms.preferredDuringSchedulingIgnoredDuringExecution).flatMap(({ podAffinityTerm: term }) =>
      ruleOf(term, { type, isRequired: false, namespaces: scopeOf(term) }),
    ),
  ];
  return [
    ...among("affinity", affinity.podAffinity),
    ...among("anti-affinity", affinity.podAntiAffinity),
    ...topologySpreadConstraints.flatMap((one) =>
      ruleOf(one, {
        ...{ type: "spread", isRequired: isRequiredSpread(one), namespaces: [namespace] },
        ...{ maxSkew: one.maxSkew, minDomains: one.minDomains, honorsTaints: one.nodeTaintsPolicy === "Honor" },
      }),
    ),
  ];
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
