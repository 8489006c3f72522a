// One thing that is put on a cluster, in terms that are the same for an operator, a release and a group of manifests.
import * as z from "zod";
import { literalName, type AnyMap, type Path, type Problem, type Rule } from "../core";
import type { ResolvedCluster } from "./cluster";
import type { KubernetesObject } from "./fields";
import type { Summarized } from "./objects/summary";
import type { NodeProvider } from "./scheduling/nodes";
import type { Placement } from "./scheduling/placement";
import type { Workload } from "./scheduling/workloads";

/** The kinds of an API group that something installs the CRDs of. Without `kinds`, all of them. */
export interface ServedApi {
  readonly group: string;
  readonly kinds?: readonly string[];
  /** Whether it must come before what needs it, whatever `dependsOn` says. */
  readonly isBinding?: boolean;
}

/** A kind whose CRD must be there first. */
export interface NeededApi {
  readonly group: string;
  readonly kind: string;
  /** Whether the install works without it, and only leaves something out. */
  readonly isOptional?: boolean;
  /** The setting that asks for it. */
  readonly path: Path;
}

/** An object that an installable creates outside its manifests, such as its namespace. */
export interface MadeObject {
  /** The API group, which is empty for the core one. */
  readonly group: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  /** What makes it, as words for a message. */
  readonly maker: string;
  /** How to keep the maker from making it. */
  readonly optOut?: string;
}

/** An image or a chart repository, after the mirrors, and the setting that brings it. */
export interface Pull {
  readonly address: string;
  readonly path: Path;
}

/** The chart that installs something. */
export interface Chart {
  /** A name in `repository`, a URL with the mirrors applied, or an absolute path. */
  readonly chart: string;
  readonly repository?: string;
  readonly version?: string;
  /** Whether its `crds` folder is left out. */
  readonly skipCrds?: boolean;
  /** Whether the CRDs among its templates are installed before the rest. */
  readonly hasCrdsFirst?: boolean;
  /** Whether a `transform` gives Helm other values, another chart or a post-renderer, so that its objects are unknown. */
  readonly isTransformed?: boolean;
  /** The values that the user wrote, under `values`. */
  readonly ownValues: AnyMap;
  /** What its generated summary tells of its objects with these values. */
  summarize?(values: AnyMap): Summarized | undefined;
}

/** The nodes that exist when something is installed. */
export interface NodesAtHand {
  /** Those that the cluster starts with. */
  readonly initial: readonly NodeProvider[];
  /**
   * Adds the nodes of every installable that does not wait for this one. Listing a pool's instance types is slow, so
   * call it only when needed.
   */
  all(): readonly NodeProvider[];
}

/** An installable's placement, values and pods, once its nodes are known. */
export interface Placed {
  readonly placement: Placement;
  /** Its chart's final values. What only an apply will know is a token. */
  readonly values: AnyMap;
  /** The pods that it needs a node for, each with the setting that places it. */
  readonly pods: readonly { readonly workload: Workload; readonly path: Path }[];
}

/** What a fleet's resolved cluster passes to a construct. In an app, the construct derives the same from its `dependsOn`. */
export interface Decided {
  readonly placement: Placement;
  readonly isMonitored: boolean;
}

/** One thing that is put on a cluster. The paths in its lists are relative to its settings. */
export interface Installable {
  /** The key of a cluster under which a fleet file holds it. */
  readonly section: string;
  /** The path of its settings: inside a fleet file's cluster, or a construct's path. */
  readonly path: Path;
  /** What `dependsOn` calls it. */
  readonly key?: string;
  /** Its place in a fleet file's order. Without one, it waits for nothing there. */
  readonly stage?: string;
  readonly namespace?: string;
  /** Its Helm release, where that is not named after its key. */
  readonly name?: string;
  readonly adopt: boolean;
  /** Whether the apply waits for its pods. */
  readonly waits: boolean;
  /** Whether a GitOps controller installs it, some time after the apply has handed it over. */
  readonly isDeferred: boolean;
  readonly dependsOn: readonly string[];
  /** Whether it waits for something else too, which may wait for anything. */
  readonly awaitsUnknown: boolean;
  /** The keys of the installables that it must come after, if the cluster has them. */
  readonly requires: readonly string[];
  readonly serves: readonly ServedApi[];
  readonly needs: readonly NeededApi[];
  /** Its manifests. An `Inventory` has its chart's objects too. */
  readonly objects: readonly KubernetesObject[];
  readonly makes: readonly MadeObject[];
  /** What nothing else may have, such as `the role shop-web`. */
  readonly owns: readonly { readonly what: string; readonly path: Path }[];
  /** The name of its controller, when a cluster can have only one. */
  readonly singleton?: string;
  /** The names that tell which software it is. */
  readonly software: readonly string[];
  /** The pod ports that the control plane calls. */
  readonly webhooks: readonly { readonly port: number; readonly path: Path }[];
  /** The parts of its settings that users write freely, in which they may select nodes. */
  readonly freeForm: AnyMap;
  readonly chart?: Chart;
  /** Whether Helm makes its namespace where that is missing. */
  readonly createsNamespace?: boolean;
  /** Whether the Prometheus Operator's CRDs are there first, so that it gets its ServiceMonitors. */
  readonly isMonitored: boolean;
  /** The node providers that it adds. Each replaces the platform's provider of the same kind and name. */
  nodes?(): readonly NodeProvider[];
  /** The images that synth can see. */
  images(): readonly Pull[];
  /**
   * `nodes` is absent on an existing cluster, whose nodes are unknown. A construct passes the placement that it was
   * built with as `decided`.
   */
  place(nodes?: NodesAtHand, decided?: Placement): Placed;
  /** Runs its rules. Each problem's path starts with `path`. */
  check(subject: InstalledSubject): Problem[];
  /** The rules that use the scheduler. Their problems are reported only if there is no other error, which they would repeat. */
  readonly podRules: readonly Rule<InstalledSubject>[];
}

/** An installable in its cluster. */
export type Installed<Kind extends Installable = Installable> = Kind & Placed & { readonly nodesAtHand?: NodesAtHand };

/** The subject of a rule whose paths start at one installable's settings. */
export interface InstalledSubject<Kind extends Installable = Installable> {
  readonly self: Installed<Kind>;
  readonly cluster: ResolvedCluster;
}

/** The defaults of an installable: it brings, needs and checks nothing. */
export const INERT: Omit<Installable, "section" | "path"> = {
  adopt: false,
  waits: false,
  isDeferred: false,
  awaitsUnknown: false,
  isMonitored: false,
  dependsOn: [],
  requires: [],
  serves: [],
  needs: [],
  objects: [],
  makes: [],
  owns: [],
  software: [],
  webhooks: [],
  freeForm: {},
  podRules: [],
  images: () => [],
  place: () => ({ placement: { tolerations: [] }, values: {}, pods: [] }),
  check: () => [],
};

/** The stage of the node pools that everything on a cluster waits for. */
export const POOLS_STAGE = "pools";

/** What gives anything in a fleet file its place in the order. */
export const orderShape = {
  /** What must come first: `karpenter`, or the keys of this cluster's add-ons, releases and manifests. @default [] */
  dependsOn: z.array(literalName(/./, "a key", "Write the key itself.")).default([]),
};

/** Settings as a fleet file has them. A construct's `dependsOn` holds objects, and is not among its settings. */
export type Ordered<Spec> = Spec & { readonly dependsOn?: readonly string[] };

const SHAPES_OBJECTS =
  /^(set(List|Sensitive|Wo)?|values|postrender|chart|repository|version|name|namespace|dependencyUpdate|skipCrds|disableWebhooks|\$override)$/;

/** Marks an installable's chart as unknown if a transform may change what Helm renders. Each transform is a map or a function. */
export function withTransforms(one: Installable, transforms: readonly unknown[]): Installable {
  const isTransformed = transforms.some(
    (transform) =>
      typeof transform === "function" || Object.keys(transform ?? {}).some((key) => SHAPES_OBJECTS.test(key)),
  );
  return one.chart && isTransformed ? { ...one, chart: { ...one.chart, isTransformed, summarize: undefined } } : one;
}

export function isNamespace({ apiVersion, kind }: KubernetesObject): boolean {
  return apiVersion === "v1" && kind === "Namespace";
}

export function madeNamespace(name: string, maker: string): MadeObject {
  return { group: "", kind: "Namespace", name, maker };
}

// Kinds that many charts can render, and whose CRDs come from elsewhere.
export const MONITORING = "monitoring.coreos.com";
export const GATEWAY_API = "gateway.networking.k8s.io";

export const SERVICE_MONITOR = { group: MONITORING, kind: "ServiceMonitor" };
export const POD_MONITOR = { group: MONITORING, kind: "PodMonitor" };
export const PROMETHEUS_RULE = { group: MONITORING, kind: "PrometheusRule" };
export const CERTIFICATE = { group: "cert-manager.io", kind: "Certificate" };
export const HTTP_ROUTE = { group: GATEWAY_API, kind: "HTTPRoute" };

/**
 * Whether one of these installs the Prometheus Operator's CRDs in time. CRDs that Argo CD installs count only for what
 * Argo CD installs too.
 */
export function hasMonitoring(
  installed: readonly Pick<Installable, "serves" | "isDeferred">[],
  isDeferred: boolean,
): boolean {
  return installed.some(
    (one) => one.serves.some((api) => api.isBinding && api.group === MONITORING) && (isDeferred || !one.isDeferred),
  );
}
