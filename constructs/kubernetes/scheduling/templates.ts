// Finds the pods that an object makes: pod templates at any depth, and the forms that common operators have instead.
// Fields and defaults are from the source of KubeRay 1.7, Kubeflow's Training Operator 1.9 and Trainer 2.3, Volcano 1.15,
// KEDA 2.20, the Prometheus Operator 0.93 and CloudNativePG 1.30.
import { listAt, mapAt } from "../../core/differences";
import { isMap, mergeValues, valueAt, type AnyMap } from "../../core/maps";
import type { Path } from "../../core/problem";
import { hasToken } from "../../core/tokens";
import { groupOf, POD_TEMPLATES, typeOf } from "../objects/kinds";
import { MIB } from "../quantity";
import { HOSTNAME } from "./labels";

/** How many pods run at once: at rest, and when scaled out in full. */
export type Replicas = readonly [least: number, most: number];

export interface PodTemplate {
  /** Where the pod's `spec` stands in the object, or the settings from which an operator makes it. */
  readonly path: Path;
  /** Which of the object's pods it is, such as `executor`. */
  readonly part?: string;
  readonly labels: unknown;
  /** Absent where the object may make pods, and Keelson cannot tell which. */
  readonly spec?: unknown;
  readonly replicas: Replicas;
  /** Whether each pod gets a volume of its own. */
  readonly hasClaim?: boolean;
}

/** Kinds that hold a pod template for others to use or match, and run no pod themselves. */
const BLUEPRINTS = /(Template|Runtime|Policy|Class|Definition)$|(^|\.)(kyverno\.io|gatekeeper\.sh|crossplane\.io)\//;

/** The API groups whose kinds make no pods, unless the object has a pod template or is in `OPERATORS`. */
const INERT_GROUPS = new RegExp(
  `^[a-z]*$|(^|\\.)(${`k8s.io k8s.aws karpenter.sh eks.amazonaws.com gke.io google.com googleapis.com cert-manager.io
    external-secrets.io monitoring.coreos.com keda.sh networking.istio.io security.istio.io telemetry.istio.io linkerd.io
    traefik.io cilium.io projectcalico.org gateway.envoyproxy.io konghq.com velero.io bitnami.com scheduling.volcano.sh
    kueue.x-k8s.io secrets-store.csi.x-k8s.io`
    .split(/\s+/)
    .join("|")
    .replaceAll(".", "\\.")})$`,
);
const INERT_TYPES =
  /^(argoproj\.io\/AppProject|postgresql\.cnpg\.io\/(\w*Backup|\w*ImageCatalog|Database\w*|FailoverQuorum|Publication|Subscription)|grafana\.integreatly\.org\/Grafana\w+)$/;

const FINISHED: readonly unknown[] = ["Succeeded", "Failed", "Completed", "Terminated"];
const UNREAD: PodTemplate = { path: [], labels: {}, replicas: [1, 1] };

/** A suspended object has no pods now, and keeps its maximum. A finished one has neither. */
export function podTemplates(object: unknown): PodTemplate[] {
  const all = templatesIn(object);
  if (all.length === 0) return all;
  const { phase, completionTime, state } = mapAt(object, "status");
  // Volcano has its phase under `state`, and Kubeflow its switch under `runPolicy`.
  const hasFinished = FINISHED.includes(phase ?? mapAt(state).phase) || completionTime !== undefined;
  const { suspend, runPolicy } = mapAt(object, "spec");
  if (!hasFinished && (suspend ?? mapAt(runPolicy).suspend) !== true) return all;
  return all.map((one) => ({ ...one, replicas: [0, hasFinished ? 0 : one.replicas[1]] }));
}

function templatesIn(object: unknown): PodTemplate[] {
  if (!isMap(object) || typeof object.kind !== "string") return [];
  const type = typeOf(object);
  const [own, name] = [mapAt(object.spec), String(valueAt(object, ["metadata", "name"]))];
  if (Object.hasOwn(OPERATORS, type)) return OPERATORS[type]?.(own, name) ?? [];
  if (BLUEPRINTS.test(type)) return [];
  // A built-in type must have a pod, so its path is given even where the pod is missing, to report that.
  const usual = POD_TEMPLATES.get(type);
  const paths = usual ? [[...usual, "spec"]] : podSpecPaths(own, ["spec"]);
  if (paths.length > 0) return paths.map((path) => templateAt(object, path, paths.length > 1));
  const isInert = INERT_GROUPS.test(groupOf(String(object.apiVersion))) || INERT_TYPES.test(type);
  return isInert ? [] : [UNREAD];
}

function podSpecPaths(value: unknown, path: Path): Path[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => podSpecPaths(item, [...path, index]));
  if (!isMap(value)) return [];
  // Elsewhere, `containers` are sidecars for pods that an operator makes, or a chart's values.
  if (path.length > 1 && /spec$/i.test(String(path.at(-1))) && Array.isArray(value.containers)) return [path];
  return Object.entries(value).flatMap(([key, item]) =>
    key.startsWith("values") ? [] : podSpecPaths(item, [...path, key]),
  );
}

function templateAt(object: AnyMap, path: Path, hasOthers: boolean): PodTemplate {
  const holders = path.map((_, end) => mapAt(valueAt(object, path.slice(0, end))));
  const counts = holders.map((holder, index) => countIn(holder, String(path[index]), holders[index - 2] ?? {}));
  const total = (side: 0 | 1): number => counts.reduce((product, one) => product * one[side], 1);
  const names = path.map((step, index) => (typeof step === "number" ? String(holders[index + 1]?.name ?? step) : step));
  return {
    path,
    part: hasOthers ? names.findLast((name) => !/^(spec|template|podTemplate|podSpec)$/.test(name)) : undefined,
    labels: valueAt(holders.at(-1), ["metadata", "labels"]),
    spec: valueAt(object, path) ?? {},
    replicas: [total(0), total(1)],
    hasClaim: holders.some(({ volumeClaimTemplates }) => listAt(volumeClaimTemplates).length > 0),
  };
}

/**
 * How many replicas a map asks for of the template under `key`. `owner` is the map two levels above, such as a
 * PyTorchJob's spec above its workers.
 */
function countIn(holder: AnyMap, key: string, owner: AnyMap): Replicas {
  if (key === "jobTargetRef") return scaledByKeda(holder);
  // A LeaderWorkerSet's size includes the leader, which has the workers' template unless it has its own.
  if (key === "workerTemplate") return exactly((numberOf(holder.size) ?? 1) - (holder.leaderTemplate ? 1 : 0));
  const { replicas, instances, count, parallelism, completions } = holder;
  const atOnce = Math.min(numberOf(parallelism) ?? 1, numberOf(completions) ?? Infinity);
  const given = numberOf(replicas ?? instances ?? count) ?? atOnce;
  // Only with `metrics` do the workers get an autoscaler. Either bound defaults to the other.
  const { metrics, minReplicas, maxReplicas } = mapAt(owner.elasticPolicy);
  if (!metrics || valueAt(owner, ["pytorchReplicaSpecs", "Worker"]) !== holder) return exactly(given);
  return [numberOf(minReplicas ?? maxReplicas) ?? given, numberOf(maxReplicas ?? minReplicas) ?? given];
}

function scaledByKeda({ idleReplicaCount, minReplicaCount, maxReplicaCount }: AnyMap): Replicas {
  return [numberOf(idleReplicaCount ?? minReplicaCount) ?? 0, numberOf(maxReplicaCount) ?? 100];
}

/** For a HorizontalPodAutoscaler or a KEDA ScaledObject, what it scales and between which bounds. */
export function scalingOf(object: unknown): { kind: string; name: string; replicas: Replicas } | undefined {
  const spec = mapAt(valueAt(object, ["spec"]));
  const { kind = "Deployment", name } = mapAt(spec.scaleTargetRef);
  const target = { kind: String(kind), name: String(name) };
  const type = typeOf(mapAt(object));
  if (type === "keda.sh/ScaledObject") return { ...target, replicas: scaledByKeda(spec) };
  if (type !== "autoscaling/HorizontalPodAutoscaler") return undefined;
  const least = numberOf(spec.minReplicas) ?? 1;
  return { ...target, replicas: [least, numberOf(spec.maxReplicas) ?? least] };
}

const OPERATORS: Readonly<Record<string, (spec: AnyMap, name: string) => PodTemplate[]>> = {
  "sparkoperator.k8s.io/SparkApplication": (spec) => sparkPods(spec, ["spec"]),
  "sparkoperator.k8s.io/ScheduledSparkApplication": (spec) => sparkPods(mapAt(spec.template), ["spec", "template"]),
  "ray.io/RayCluster": (spec) => rayPods(spec, ["spec"]),
  "ray.io/RayService": (spec) => rayPods(mapAt(spec.rayClusterConfig), ["spec", "rayClusterConfig"]),
  "ray.io/RayJob": (spec) => rayJobPods(spec, ["spec"]),
  "ray.io/RayCronJob": (spec) => rayJobPods(mapAt(spec.jobTemplate), ["spec", "jobTemplate"]),
  // Its pods are those of a runtime that it names, and its own templates only patch them.
  "trainer.kubeflow.org/TrainJob": () => [UNREAD],
  "monitoring.coreos.com/Prometheus": monitoringPods("prometheus"),
  "monitoring.coreos.com/PrometheusAgent": monitoringPods("prometheus-agent", "prometheus"),
  "monitoring.coreos.com/Alertmanager": monitoringPods("alertmanager"),
  "monitoring.coreos.com/ThanosRuler": monitoringPods("thanos-ruler"),
  "postgresql.cnpg.io/Cluster": postgresPods,
  "postgresql.cnpg.io/Pooler": ({ template, instances }) => [
    completed(template, ["spec", "template"], exactly(numberOf(instances) ?? 1)),
  ],
};

const PLACEMENT = [
  "nodeSelector",
  "affinity",
  "tolerations",
  "topologySpreadConstraints",
  "hostNetwork",
  "schedulerName",
];

function placementIn(settings: AnyMap): AnyMap {
  return Object.fromEntries(PLACEMENT.flatMap((key) => (settings[key] ? [[key, settings[key]]] : [])));
}

/** The pod of a template, which may be absent, with containers that an operator adds. Each is given by its `resources`. */
function completed(template: unknown, path: Path, replicas: Replicas, added: readonly unknown[] = []): PodTemplate {
  const spec = mapAt(template, "spec");
  const containers = [...listAt(spec.containers), ...added.map((resources) => ({ resources }))];
  const labels = valueAt(template, ["metadata", "labels"]);
  return { path: [...path, "spec"], labels, spec: { ...spec, containers }, replicas };
}

const RAY_AUTOSCALER = { requests: { cpu: "500m", memory: "512Mi" } };
const RAY_SUBMITTER = { requests: { cpu: "500m", memory: "200Mi" } };

/** The autoscaler runs in the head's pod. A group's size is as in KubeRay's `GetWorkerGroupDesiredReplicas`. */
function rayPods(cluster: AnyMap, path: Path, sidecars: readonly unknown[] = []): PodTemplate[] {
  const isElastic = cluster.enableInTreeAutoscaling === true;
  const added = [...sidecars, ...(isElastic ? [mapAt(cluster.autoscalerOptions).resources ?? RAY_AUTOSCALER] : [])];
  const head = completed(mapAt(cluster.headGroupSpec).template, [...path, "headGroupSpec", "template"], [1, 1], added);
  const workers = listAt(cluster.workerGroupSpecs).map((one, index) => {
    const { groupName, template, replicas, minReplicas, maxReplicas, numOfHosts, suspend } = mapAt(one);
    const [min, max, hosts] = [
      numberOf(minReplicas) ?? 0,
      numberOf(maxReplicas) ?? Infinity,
      numberOf(numOfHosts) || 1,
    ];
    const given = Math.max(min, Math.min(max, numberOf(replicas) ?? 0));
    const [least, most] = isElastic ? [min, max] : [given, given];
    const at = [...path, "workerGroupSpecs", index, "template"];
    const pod = completed(template, at, [suspend === true ? 0 : least * hosts, most * hosts]);
    return { ...pod, part: String(groupName ?? index) };
  });
  return [{ ...head, part: "head" }, ...workers];
}

/** A job that selects a cluster brings none of its own. */
function rayJobPods(job: AnyMap, path: Path): PodTemplate[] {
  const { rayClusterSpec: cluster, submitterPodTemplate: template } = job;
  const mode = job.submissionMode ?? "K8sJobMode";
  const submitter = completed(template, [...path, "submitterPodTemplate"], [1, 1], template ? [] : [RAY_SUBMITTER]);
  const sidecars = mode === "SidecarMode" ? [RAY_SUBMITTER] : [];
  return [
    ...(isMap(cluster) ? rayPods(cluster, [...path, "rayClusterSpec"], sidecars) : []),
    ...(mode === "K8sJobMode" ? [{ ...submitter, part: "submitter" }] : []),
  ];
}

/** The Spark operator's `resourceusage` package has the same sums. A field wins over `sparkConf`. */
function sparkPods(app: AnyMap, path: Path): PodTemplate[] {
  const conf = (key: string): unknown => mapAt(app.sparkConf)[`spark.${key}`];
  const parts = ["driver", "executor"].filter((part) => app[part] !== undefined);
  return (parts.length > 0 ? parts : ["driver", "executor"]).map((part) => {
    const own = mapAt(app[part]);
    const heap = jvmMiB(own.memory ?? conf(`${part}.memory`) ?? "1g");
    const factor =
      app.memoryOverheadFactor ??
      conf(`${part}.memoryOverheadFactor`) ??
      conf("kubernetes.memoryOverheadFactor") ??
      (app.type === "Python" || app.type === "R" ? 0.4 : 0.1);
    const overhead = own.memoryOverhead ?? conf(`${part}.memoryOverhead`);
    const offHeap = [
      app.type === "Python" && conf("executor.pyspark.memory"),
      String(conf("memory.offHeap.enabled")) === "true" && conf("memory.offHeap.size"),
    ].reduce((sum: number, size) => sum + (part === "executor" && size ? jvmMiB(size) : 0), 0);
    const memory = heap + offHeap + (overhead ? jvmMiB(overhead) : Math.max(384, Math.floor(heap * Number(factor))));
    const { name: device, quantity } = mapAt(own.gpu);
    const requests = {
      cpu: own.coreRequest ?? conf(`kubernetes.${part}.request.cores`) ?? own.cores ?? conf(`${part}.cores`) ?? 1,
      memory: `${Math.ceil(memory)}Mi`,
      ...(typeof device === "string" && { [device]: quantity }),
    };
    const base = mapAt(valueAt(own, ["template", "spec"]));
    const [first, ...others] = listAt(base.containers);
    const main = mergeValues(mapAt(first), { resources: { requests } });
    const selected = Object.keys(mapAt(app.sparkConf)).flatMap((key) => {
      const [, label] = new RegExp(`^spark\\.kubernetes\\.(?:${part}\\.)?node\\.selector\\.(.+)`).exec(key) ?? [];
      return label ? [[label, mapAt(app.sparkConf)[key]]] : [];
    });
    const spec = mergeValues(base, { nodeSelector: Object.fromEntries(selected) }, placementIn(app), placementIn(own), {
      containers: [main, ...others, ...listAt(own.sidecars)],
      initContainers: [...listAt(base.initContainers), ...listAt(own.initContainers)],
    });

    const dynamic = (key: string): unknown => mapAt(app.dynamicAllocation)[key] ?? conf(`dynamicAllocation.${key}`);
    const instances = numberOf(own.instances ?? conf("executor.instances"));
    const least = Math.max(
      instances ?? 0,
      ...["minExecutors", "initialExecutors"].map((key) => numberOf(dynamic(key)) ?? 0),
    );
    const isDynamic = String(dynamic("enabled")) === "true";
    const executors: Replicas = isDynamic
      ? [least, numberOf(dynamic("maxExecutors")) ?? Infinity]
      : exactly(instances ?? 1);
    return {
      path: [...path, part],
      part,
      labels: { ...mapAt(own.labels), "spark-role": part },
      spec,
      replicas: part === "driver" ? exactly(1) : executors,
    };
  });
}

/** A size as the JVM writes it, in which `1g` is a GiB and a bare number is MiB. */
function jvmMiB(size: unknown): number {
  const [, digits, unit = "m"] = /^(\d+)(?:([kmgtp])b?|(?=$))$/.exec(String(size).toLowerCase()) ?? [];
  return (Number(digits) * 1024 ** ("kmgtp".indexOf(unit) + 1)) / MIB;
}

/** The Prometheus Operator adds a reloader to each pod, with the requests of its default flags, and merges `containers` into its own by name. */
function monitoringPods(app: string, main = app): (spec: AnyMap, name: string) => PodTemplate[] {
  return (spec, name) => {
    if (spec.mode === "DaemonSet") return [UNREAD];
    const defaults = app === "alertmanager" || app === "thanos-ruler" ? { requests: { memory: "200Mi" } } : {};
    const own = [
      { name: main, resources: mergeValues(defaults, mapAt(spec.resources)) },
      { name: "config-reloader", resources: { requests: { cpu: "10m", memory: "50Mi" } } },
      ...(spec.thanos ? [{ name: "thanos-sidecar", resources: mapAt(spec.thanos).resources }] : []),
    ];
    const byName = new Map<unknown, AnyMap>();
    for (const one of [...own, ...listAt(spec.containers).filter(isMap)])
      byName.set(one.name, mergeValues(byName.get(one.name), one));
    const labels = {
      "app.kubernetes.io/name": app,
      "app.kubernetes.io/instance": name,
      "app.kubernetes.io/managed-by": "prometheus-operator",
      ...(app === main && { [app]: name }),
      ...(main === "prometheus" && { "operator.prometheus.io/name": name }),
    };
    const topologySpreadConstraints = listAt(spec.topologySpreadConstraints).map((one) =>
      isMap(one) && one.additionalLabelSelectors ? mergeValues(one, { labelSelector: { matchLabels: labels } }) : one,
    );
    return [
      {
        path: ["spec"],
        labels: { ...mapAt(mapAt(spec.podMetadata).labels), ...labels },
        spec: {
          ...placementIn(spec),
          topologySpreadConstraints,
          containers: [...byName.values()],
          initContainers: spec.initContainers,
        },
        replicas: exactly((numberOf(spec.replicas) ?? 1) * (numberOf(spec.shards) ?? 1)),
        hasClaim: mapAt(spec.storage).volumeClaimTemplate !== undefined,
      },
    ];
  };
}

/** CloudNativePG keeps a cluster's instances apart, by preference unless it is told otherwise. */
function postgresPods(spec: AnyMap, name: string): PodTemplate[] {
  const given = mapAt(spec.affinity);
  const labels = { "cnpg.io/cluster": name, "cnpg.io/podRole": "instance" };
  const term = { topologyKey: given.topologyKey || HOSTNAME, labelSelector: { matchLabels: labels } };
  const isRequired = given.podAntiAffinityType === "required";
  const key = `${isRequired ? "required" : "preferred"}DuringSchedulingIgnoredDuringExecution`;
  const more = mapAt(given.additionalPodAntiAffinity);
  const own = given.enablePodAntiAffinity === false ? [] : [isRequired ? term : { weight: 100, podAffinityTerm: term }];
  const affinity = {
    nodeAffinity: given.nodeAffinity,
    podAffinity: given.additionalPodAffinity,
    podAntiAffinity: { ...more, [key]: [...own, ...listAt(more[key])] },
  };
  return [
    {
      path: ["spec"],
      labels: { ...mapAt(mapAt(spec.inheritedMetadata).labels), ...labels },
      spec: { ...placementIn(spec), ...placementIn(given), affinity, containers: [{ resources: spec.resources }] },
      replicas: exactly(numberOf(spec.instances) ?? 1),
      hasClaim: true,
    },
  ];
}

function exactly(replicas: number): Replicas {
  return [replicas, replicas];
}

function numberOf(value: unknown): number | undefined {
  return /^\d+$/.test(String(value)) && !hasToken(value) ? Number(value) : undefined;
}
