// The Kubernetes objects on a cluster: those of manifests, of rendered charts, and else of charts' summaries.
import {
  getOrInsert,
  groupBy,
  isMap,
  isToken,
  listAt,
  mapAt,
  mapLeaves,
  once,
  quote,
  valueAt,
  type AnyMap,
  type Finding,
  type Path,
  type Rule,
} from "../../core";
import type { ResolvedCluster } from "../cluster";
import type { KubernetesObject } from "../fields";
import type { Installed } from "../installable";
import { findWorkloads, type Workload } from "../scheduling/workloads";
import { definitionIn, type Definition } from "./crd";
import { CLUSTER_SCOPED, CRD, isBuiltIn, POD_TEMPLATES, typeOf } from "./kinds";
import type { Summarized } from "./summary";

/** Why Keelson could not look into a chart. */
export type Unrendered = "not-pulled" | "no-helm" | "unknown-values";

export interface RenderedObject {
  /**
   * In it, a Secret has digests in place of its values, a CRD has no descriptions, and a value that only Terraform
   * knows is a token.
   */
  readonly object: KubernetesObject;
  /** Whether it is in the chart's `crds` folder, which Helm installs first, and does not own. */
  readonly isInCrdsFolder?: boolean;
  /** Whether its template calls `lookup`, so that the chart may skip the object if it exists already. */
  readonly dependsOnLookup?: boolean;
  /** In a chart's summary, whether a value that is off by default brings it. */
  readonly isSwitchedOn?: boolean;
}

/** What Helm made of a chart. It has one of `objects`, `errors` and `unrendered`. */
export interface Rendering {
  readonly objects?: readonly RenderedObject[];
  /** The API versions that the chart asks the cluster about. */
  readonly askedFor?: readonly string[];
  /** Paths start at the installable's settings. */
  readonly errors?: readonly Finding[];
  readonly unrendered?: Unrendered;
}

/** What a chart sees as `.Capabilities`. */
export interface Capabilities {
  readonly kubernetesVersion?: string;
  readonly versionSuffix?: string;
  /** The custom kinds that are known to be served by then, as `group/version/Kind`. */
  readonly apis: readonly string[];
  /** Whether the cluster may serve a group that is not in `apis`. */
  mayServe(group: string): boolean;
}

export interface Renderer {
  render(self: Installed, capabilities: () => Capabilities): Rendering;
}

export interface ClusterObject extends RenderedObject {
  readonly owner: Installed;
  readonly origin: "manifests" | "chart" | "summary";
  /** `group/Kind`. */
  readonly type: string;
  readonly name: string;
  /** The object's namespace, or else its owner's. It is meaningless for a cluster-scoped kind. */
  readonly namespace: string;
  /** Its place among its owner's objects. */
  readonly index: number;
}

/** An object of a built-in kind that makes pods, such as a Deployment. */
export interface PodOwner extends ClusterObject {
  readonly pod: AnyMap;
  /** Where `pod` stands in the object. */
  readonly podPath: Path;
  readonly podLabels: AnyMap;
  /** Init containers too. */
  readonly containers: readonly { readonly container: AnyMap; readonly path: Path }[];
}

/** The types of Argo CD and Flux, which install objects that Keelson cannot see. */
const GITOPS = /^argoproj\.io\/Application|\.toolkit\.fluxcd\.io\//;

export class Inventory {
  readonly objects: ClusterObject[] = [];
  /** What Helm made of each chart, where a renderer was given. */
  readonly renderings = new Map<Installed, Rendering>();
  /** What has a chart whose objects are not all known. */
  readonly unseen: Installed[] = [];
  private readonly summaries = new Map<Installed, Summarized>();
  private readonly byType = new Map<string, ClusterObject[]>();
  private readonly makers = new Map<string, Installed[]>();
  private readonly controllers = new Map<string, Installed[]>();

  constructor(
    readonly cluster: ResolvedCluster,
    renderer?: Renderer,
  ) {
    const { installed, order } = cluster;
    for (const owner of installed)
      this.add(
        owner,
        "manifests",
        owner.objects.map((object) => ({ object })),
      );
    // In the order of their installs, since a chart may ask which kinds are served.
    for (const owner of new Set([...order.phases.flatMap(({ steps }) => steps), ...installed])) {
      if (owner.chart === undefined) continue;
      const rendering = renderer?.render(owner, () => this.capabilitiesFor(owner));
      if (rendering) this.renderings.set(owner, rendering);
      const summary = rendering?.objects ? undefined : owner.chart.summarize?.(owner.values);
      this.add(owner, summary ? "summary" : "chart", rendering?.objects ?? summary?.objects ?? []);
      if (summary) this.summaries.set(owner, summary);
      if (!rendering?.objects && !summary?.isWhole) this.unseen.push(owner);
      // The next chart's capabilities depend on the objects that were just added.
      this.controllers.clear();
    }
  }

  ofType(type: string): readonly ClusterObject[] {
    return this.byType.get(type) ?? [];
  }

  readonly podOwners = once((): PodOwner[] => this.objects.flatMap((one) => podOwnerOf(one) ?? []));

  /** The CRDs by the type that each defines. */
  readonly definitions = once(() =>
    groupBy(
      this.ofType(CRD).flatMap((crd): (Definition & { crd: ClusterObject })[] => {
        const definition = definitionIn(crd.object);
        return definition ? [{ ...definition, crd }] : [];
      }),
      ({ group, kind }) => `${group}/${kind}`,
    ),
  );

  private readonly scalers = once(() =>
    groupBy(
      ["autoscaling/HorizontalPodAutoscaler", "keda.sh/ScaledObject"].flatMap((type) => this.ofType(type)),
      ({ namespace }) => namespace,
    ),
  );

  /** An object as the scheduler reads it, with the minimum replicas of its autoscaler. */
  workloadOf({ object, namespace }: PodOwner): Workload | undefined {
    const scalers = this.scalers().get(namespace) ?? [];
    return findWorkloads([object, ...scalers.map((one) => one.object)], namespace).workloads[0]?.workload;
  }

  /** `undefined` for a custom kind whose CRD is not in the inventory. */
  hasNamespace({ type, object }: ClusterObject): boolean | undefined {
    const defined = this.definitions().get(type)?.[0].hasNamespace;
    return defined ?? (CLUSTER_SCOPED.has(type) ? false : isBuiltIn(object.apiVersion) || undefined);
  }

  /** The installables that create an object, among their `objects` or in `makes`. */
  makersOf(type: string, name: string, namespace?: string): Installed[] {
    const isIt = (one: { name: string; namespace?: string }): boolean =>
      isToken(one.name) ||
      (one.name === name && (namespace === undefined || one.namespace === namespace || isToken(one.namespace)));
    return getOrInsert(this.makers, `${type} ${namespace} ${name}`, () => [
      ...this.ofType(type)
        .filter(isIt)
        .map(({ owner }) => owner),
      ...this.cluster.installed.filter(({ makes }) =>
        makes.some((one) => `${one.group}/${one.kind}` === type && isIt(one)),
      ),
    ]);
  }

  /**
   * Whether the cluster may have an object of a type that the inventory lacks. It could come from the cloud, an
   * unrendered chart, a GitOps controller or an operator. With `before`, only the sources that may be installed before
   * that installable count.
   */
  mayAlsoHave(type: string, { name, before }: { name?: string; before?: Installed } = {}): boolean {
    const { platform, isWhole, hasOwnCode, order } = this.cluster;
    if (platform.existing || !isWhole || hasOwnCode || platform.builtIn?.mayHave(type, name)) return true;
    const isInTime = (one: Installed): boolean => before === undefined || !order.comesBefore(before, one);
    const made = isBuiltIn(`${type.split("/")[0]}/v1`) ? type : CRD;
    const mayBring = (one: Installed): boolean =>
      !this.summaries.has(one) || this.summaries.get(one)?.mayLack?.(made) === true;
    return this.unseen.some((one) => mayBring(one) && isInTime(one)) || this.controllersFor(made).some(isInTime);
  }

  /** Whether a chart may skip this CRD on a cluster that already serves the group. */
  yieldsCrd({ owner, dependsOnLookup, isInCrdsFolder }: ClusterObject, group: string): boolean {
    const asks = this.renderings.get(owner)?.askedFor?.some((api) => api.startsWith(`${group}/`));
    return !isInCrdsFolder && (dependsOnLookup === true || asks === true);
  }

  /**
   * The path to report for a field of an object. For a chart's object, it is the user's value that sets the field, or
   * else the release.
   */
  pathOf({ owner, origin, index, object, name }: ClusterObject, field: Path = []): Path {
    if (origin === "manifests") return [...owner.path, "objects", index, ...field];
    const value = valueAt(object, field);
    const givers: Path[] = [];
    mapLeaves(owner.chart?.ownValues, (leaf, path) => {
      const isGiver = typeof value === "string" || path.at(-1) === field.at(-1);
      if (leaf === value && leaf !== "" && isGiver) givers.unshift(path);
      // Charts take whole objects as maps or as text.
      else if (path.at(-1) === "kind" && leaf === object.kind) givers.push(path.slice(0, -1));
      else if (typeof leaf === "string" && leaf.includes(`kind: ${object.kind}`) && leaf.includes(name))
        givers.push(path);
    });
    return [...owner.path, ...(givers[0] ? ["values", ...givers[0]] : [])];
  }

  private add(owner: Installed, origin: ClusterObject["origin"], objects: readonly RenderedObject[]): void {
    for (const [index, one] of objects.entries()) {
      const { name, namespace } = one.object.metadata;
      const type = typeOf(one.object);
      const added = {
        ...one,
        owner,
        origin,
        type,
        name,
        index,
        namespace: namespace || (owner.namespace ?? "default"),
      };
      this.objects.push(added);
      getOrInsert(this.byType, type, () => []).push(added);
    }
  }

  private capabilitiesFor(self: Installed): Capabilities {
    const { installed, order, platform } = this.cluster;
    // Each question walks the graph, so it is asked only of what may bring a CRD.
    const owners = new Set(this.ofType(CRD).map(({ owner }) => owner));
    const servers = installed.filter((one) => owners.has(one) || one.serves.length > 0);
    const earlier = new Set(servers.filter((one) => order.comesBefore(one, self)));
    const defined = this.ofType(CRD).flatMap(({ owner, object }) => (earlier.has(owner) && definitionIn(object)) || []);
    return {
      kubernetesVersion: platform.kubernetesVersion,
      // Argo CD passes a chart the version without its suffix, and retries until a kind is served.
      versionSuffix: self.isDeferred ? undefined : platform.versionSuffix,
      apis: defined.flatMap(({ kind, served }) => [...served.keys()].map((version) => `${version}/${kind}`)).sort(),
      mayServe: (group) =>
        self.isDeferred ||
        [...earlier].some(({ serves }) => serves.some((api) => api.group === group)) ||
        this.mayAlsoHave(`${group}/`, { before: self }),
    };
  }

  /**
   * The installables that run a controller which may create objects of a built-in type. The catalogue's add-ons are
   * known to create none by themselves.
   */
  private controllersFor(type: string): Installed[] {
    return getOrInsert(this.controllers, type, () => {
      const resource = `${type
        .slice(type.indexOf("/") + 1)
        .toLowerCase()
        .replace(/s$/, "se")}s`;
      const lists = (rule: unknown, key: string, wanted: string): boolean =>
        listAt(rule, key).some((item) => item === "*" || item === wanted);
      const mayCreate = ({ object }: ClusterObject): boolean =>
        valueAt(object, ["roleRef", "name"]) === "cluster-admin" ||
        listAt(object, "rules").some((rule) => lists(rule, "verbs", "create") && lists(rule, "resources", resource));
      // An operator's roles may be in another group of manifests than its pods.
      const isForPods = (one: ClusterObject): boolean =>
        POD_TEMPLATES.has(one.type) ||
        listAt(one.object, "subjects").some((subject) => valueAt(subject, ["kind"]) === "ServiceAccount");
      const runsPods = new Set(this.objects.filter(isForPods).map(({ owner }) => owner));
      const isController = (one: ClusterObject): boolean =>
        one.type.startsWith("rbac.") && runsPods.has(one.owner) && !one.owner.chart?.summarize && mayCreate(one);
      return [
        ...new Set(this.objects.filter((one) => GITOPS.test(one.type) || isController(one)).map(({ owner }) => owner)),
      ];
    });
  }
}

function podOwnerOf(one: ClusterObject): PodOwner | undefined {
  const template = POD_TEMPLATES.get(one.type);
  const podPath = [...(template ?? []), "spec"];
  const pod = template && valueAt(one.object, podPath);
  if (!isMap(pod) || isToken(pod)) return undefined;
  const containers = ["containers", "initContainers"].flatMap((key) =>
    listAt(pod, key).flatMap((container, index) =>
      isMap(container) ? { container, path: [...podPath, key, index] } : [],
    ),
  );
  return {
    ...one,
    pod,
    podPath,
    containers,
    podLabels: mapAt(valueAt(one.object, template ?? []), "metadata", "labels"),
  };
}

/** The events at which Helm makes an object, if it is a hook. */
export function hooksOf({ object }: RenderedObject): string[] {
  const hooks = valueAt(object, ["metadata", "annotations", "helm.sh/hook"]);
  return typeof hooks === "string" ? hooks.split(",").map((hook) => hook.trim()) : [];
}

/** An object, as words that follow "the" in a message. */
export function describeObject({ object, name, origin }: ClusterObject): string {
  return `${origin === "manifests" ? "" : "chart's "}${object.kind} ${quote(name)}`;
}

/** For a chart's object, adds to a fix that the setting is among the chart's values. */
export function fixIn({ origin }: ClusterObject, fix: string): string {
  return origin === "manifests" ? fix : `${fix} Look in the chart's values for the setting.`;
}

/** Turns rules that need extra facts into rules on an inventory alone. */
export function withFacts<Facts>(
  rules: readonly Rule<Facts & { readonly inventory: Inventory }>[],
  facts: Facts,
): Rule<Inventory>[] {
  return rules.map((rule) => ({ ...rule, check: (inventory) => rule.check({ ...facts, inventory }) }));
}
