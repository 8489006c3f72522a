// The resolved cluster: its settings with all that Keelson derives from them. Fleet files and apps both produce one,
// and rules read it.
import { isToken, once, type Problem } from "../core";
import type { Issue } from "../core/fields";
import type { Rule } from "../core/rule";
import type { KubernetesObject } from "./fields";
import { INERT, type Installable, type Installed, type InstalledSubject, type NodesAtHand } from "./installable";
import { Inventory } from "./objects/inventory";
import { InstallOrder } from "./order/install-order";
import { speculativeProvider, type NodeProvider } from "./scheduling/nodes";
import { unscaled, whyPending } from "./scheduling/placement";
import type { Workload } from "./scheduling/workloads";

/** What synth knows of a cluster before anything is installed on it. Any of its text may be a token. */
export interface Platform {
  /** The kind of cluster, such as `eks`. */
  readonly kind: string;
  readonly name?: string;
  /** The least that it runs. */
  readonly kubernetesVersion?: string;
  /** The suffix that the API server adds to its version. A chart's `semverCompare` reads that as a prerelease. */
  readonly versionSuffix?: string;
  /** Whether Keelson did not make the cluster. It may then hold any objects and any nodes. */
  readonly existing: boolean;
  /** Whether the production rules hold. */
  readonly production?: boolean;
  /** Whether the cluster has Windows nodes. kube-scheduler puts a Linux pod there unless the pod selects its OS. */
  readonly windows?: boolean;
  /** The names of the software that the cloud installs on it. */
  readonly software?: readonly string[];
  /** The Terraform resource types by which a user's own code may add nodes. */
  readonly nodeResourceTypes?: readonly string[];
  /** The sources of nodes that it starts with. */
  nodes(): readonly NodeProvider[];
  /** Those that can join it only once it is made. */
  readonly laterNodes?: readonly NodeProvider[];
  /** Absent where something else made it. */
  readonly builtIn?: BuiltIn;
  /** The platform's rules on Kubernetes objects. Their paths are relative to the cluster. */
  readonly objectRules?: readonly Rule<Inventory>[];
  /** Runs the platform's rules. Paths are relative to the cluster's settings. */
  check(cluster: ResolvedCluster): Problem[];
  /** Runs the platform's rules on one installable. Paths are relative to that installable's settings. */
  checkInstalled(cluster: ResolvedCluster, self: Installed): Problem[];
}

/** What a cloud puts on a new cluster. */
export interface BuiltIn {
  /** Whether the cloud may serve a custom kind, or may make an object of a built-in kind. `type` is `group/Kind`. */
  mayHave(type: string, name?: string): boolean;
  readonly storageClasses: readonly KubernetesObject[];
  /** How to get a StorageClass. */
  readonly storageFix: string;
  /** Why a provisioner would create no volume. It answers only when it is sure. */
  lacksDriver(provisioner: string, inventory: Inventory): Issue | undefined;
}

/** A cluster of which nothing is known. */
export const ANY_CLUSTER: Platform = {
  kind: "kubernetes",
  existing: true,
  nodes: () => [],
  check: () => [],
  checkInstalled: () => [],
};

/** How Terraform logs in to the API server. */
export interface Connection {
  /** `exec` runs a program. */
  readonly auth: string;
  /** Whether Terraform Cloud runs the plan. */
  readonly isRemote: boolean;
  /** Whether Terraform runs on the user's own agents, which may be inside the cluster's network. */
  readonly onAgents?: boolean;
}

interface ClusterInput<Kind extends Platform> {
  readonly platform: Kind;
  readonly installables: readonly Installable[];
  /** The stages of a fleet file's order. In an app only `dependsOn` counts, and another app may install more. */
  readonly stages?: readonly string[];
  /** The resource types in Terraform code of the user's own, with `module` for a module. */
  readonly ownTypes?: readonly string[];
  readonly connection?: Connection;
}

/** `Needs` is what its installables may ask of the cloud, such as a role's permissions. */
export interface ResolvedCluster<Kind extends Platform = Platform, Needs = unknown> {
  readonly platform: Kind;
  /** Every installable, in the order of the settings. `order` has the order of installation. */
  readonly installed: readonly (Installed & Needs)[];
  readonly order: InstallOrder<Installed>;
  readonly connection?: Connection;
  /** Whether these are all that Keelson puts on it. */
  readonly isWhole: boolean;
  /** Whether Terraform code of the user's own may put more on it. */
  readonly hasOwnCode: boolean;
  /** Every source of nodes, once all is installed. */
  nodes(): readonly NodeProvider[];
}

const OWN_NODES = speculativeProvider("key", "terraform", "may make nodes, which Keelson does not read");

export function resolveCluster<Kind extends Platform>(input: ClusterInput<Kind>): ResolvedCluster<Kind> {
  const { platform, stages, connection, ownTypes = [] } = input;
  const hasOwnNodes = ownTypes.some((type) => type === "module" || platform.nodeResourceTypes?.includes(type));
  const installed: Installed[] = input.installables.map((one) => ({ ...one, ...INERT.place() }));
  const order = new InstallOrder(installed, stages);
  const own = once(() => [...platform.nodes(), ...(platform.laterNodes ?? []), ...(hasOwnNodes ? [OWN_NODES] : [])]);
  const sources = installed.filter((one) => one.nodes ?? isAutoscaler(one));

  for (const one of installed) {
    const notAfter = (): Installable[] => sources.filter((source) => source !== one && !order.comesBefore(one, source));
    const nodesAtHand = platform.existing ? undefined : nodesOf(own(), notAfter);
    Object.assign(one, { nodesAtHand }, one.place(nodesAtHand));
  }
  const nodes = once(() => {
    const isScaled = sources.some(isAutoscaler);
    const doubt = "starts with no nodes, and the cluster has no autoscaler to add any";
    const isEmpty = ({ needsAutoscaler, minNodes }: NodeProvider): boolean =>
      needsAutoscaler === true && minNodes === 0;
    return withNodesOf(sources, own()).map((one) =>
      !isScaled && isEmpty(one) ? { ...one, doubt: one.doubt ?? doubt } : one,
    );
  });
  const hasOwnCode = ownTypes.some((type) =>
    /^(module$|helm_|kubernetes_|kubectl_|aws_eks_(addon|capability))/.test(type),
  );
  return { platform, installed, order, connection, hasOwnCode, isWhole: stages !== undefined, nodes };
}

/** The nodes of a cluster on which only these things are installed. */
export function nodesOf(own: readonly NodeProvider[], installed: () => readonly Installable[]): NodesAtHand {
  const initial = unscaled(own);
  const all = (): NodeProvider[] => {
    const sources = installed();
    return withNodesOf(sources, sources.some(isAutoscaler) ? own : initial);
  };
  return { initial, all: once(all) };
}

function isAutoscaler({ software }: Installable): boolean {
  return software.some((name) => name.endsWith("cluster-autoscaler"));
}

function withNodesOf(sources: readonly Installable[], own: readonly NodeProvider[]): NodeProvider[] {
  const all = [...own, ...sources.flatMap((source) => source.nodes?.() ?? [])];
  return [...new Map(all.map((one) => [`${one.kind} ${one.name}`, one])).values()];
}

/** Why one of an installable's pods would stay pending. If the apply waits for the pod, only the nodes that exist by then count. */
export function pendingIn({ self, cluster }: InstalledSubject, pod: Workload, waits = self.waits): string | undefined {
  const { nodesAtHand } = self;
  if (nodesAtHand === undefined || whyPending(pod, nodesAtHand.initial) === undefined) return undefined;
  return whyPending(pod, waits ? nodesAtHand.all() : cluster.nodes());
}

/** Whether the cluster may run software whose name matches a pattern. With a GitOps controller it may run anything. */
export function mayRun({ platform, installed }: ResolvedCluster, pattern: RegExp): boolean {
  const mayBe = (name: string): boolean => isToken(name) || pattern.test(name) || /argo-?cd|flux/.test(name);
  return platform.existing || [platform, ...installed].some(({ software = [] }) => software.some(mayBe));
}
