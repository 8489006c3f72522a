import { resolve } from "node:path";
import { Release } from "@cdktf/provider-helm/lib/release";
import { chosenAddons } from "../../constructs/addons";
import type { KarpenterSpec } from "../../constructs/karpenter/schema";
import type { IEksCluster } from "../../constructs/aws/eks/cluster-ref";
import { HelmRelease } from "../../constructs/kubernetes/helm/release.construct";
import { Manifests } from "../../constructs/kubernetes/helm/manifests.construct";
import { ReleaseRecovery } from "../../constructs/kubernetes/recovery/release-recovery.construct";
import type { IGkeCluster } from "../../constructs/gcp/gke/cluster-ref.construct";
import { OrderGate } from "../../constructs/kubernetes/order/gate.construct";
import type { Step } from "../../constructs/kubernetes/order/steps";
import { chartSource } from "../../constructs/kubernetes/helm/schema";
import type { Dependency } from "../../constructs/terraform/component.construct";
import { addonAdder, addWorkloadRoles } from "./addons.construct";
import { addClusterApi } from "./cluster-api.construct";
import type { ClusterStack } from "../cluster-stack.construct";
import type { FleetCluster } from "../fleet/cluster-kind";
import { installOrderOf } from "./order";
import { knownCluster, type ContentsSpec } from "./schema";
import { groupBy } from "../../constructs/core/maps";

/** A step lists what came before it up to this many. Beyond that, one gate stands for them all. */
const MOST_LISTED = 32;

/** What a cluster's contents stand on. */
export interface ClusterContext {
  readonly eks?: IEksCluster;
  readonly gke?: IGkeCluster;
  /** Node pools in this stack, which everything on the cluster waits for. */
  readonly pools?: readonly Dependency[];
  readonly karpenter?: KarpenterSpec;
  /** The cloud's own add-ons that wait for the whole of some sections. What comes later waits for them. */
  readonly managed?: readonly { after: readonly Step["section"][]; add(dependsOn: Dependency[]): Dependency[] }[];
  /** Called when Karpenter's turn comes. */
  addKarpenter?(settings: KarpenterSpec, dependsOn: readonly Dependency[]): Dependency;
}

/** Adds what any kind of cluster can hold, in its order. */
export function addContents(
  stack: ClusterStack,
  cluster: FleetCluster<ContentsSpec>,
  context: ClusterContext = {},
): void {
  const { spec } = cluster;
  const { eks, karpenter } = context;
  const chosen = chosenAddons(spec.addons, spec.kind);
  const order = installOrderOf(spec, { chosen, cluster: knownCluster(cluster), karpenter });
  const addAddon = addonAdder(stack, cluster, context, chosen);
  const base = [...(eks ? [eks] : []), ...(context.pools ?? [])];
  const gathered = (name: readonly string[], all: Dependency[]): Dependency[] =>
    all.length > MOST_LISTED ? [new OrderGate(stack.checked, name, all)] : all;
  const roles = gathered(["workloads"], addWorkloadRoles(stack, cluster, context));

  const add = ({ section, key }: Step, earlier: Dependency[], awaited: Dependency[]): Dependency | undefined => {
    if (section === "karpenter") return karpenter && context.addKarpenter?.(karpenter, [...earlier, ...awaited]);
    if (section === "addons") return addAddon(key, [...base, ...earlier, ...awaited]);
    return addRelease(stack, cluster, { section, key }, [...base, ...earlier, ...roles, ...awaited]);
  };

  const made = new Map<Step, Dependency | undefined>();
  const madeOf = (steps: readonly Step[]): Dependency[] => steps.flatMap((step) => made.get(step) ?? []);
  let earlier: Dependency[] = [];
  const managed = groupBy(context.managed ?? [], ({ after }) =>
    order.phases.findLastIndex(({ steps }) => steps.some(({ section }) => after.includes(section))),
  );
  const addManaged = (phase: number): void => {
    for (const one of managed.get(phase) ?? []) earlier = [...earlier, ...one.add(earlier)];
  };
  addManaged(-1);
  for (const [phase, { name, steps }] of order.phases.entries()) {
    earlier = gathered(name, earlier);
    for (const step of steps) made.set(step, add(step, earlier, madeOf(order.awaitedBy(step))));
    earlier = [...earlier, ...madeOf(steps)];
    addManaged(phase);
  }
  if (spec.clusterApi)
    addClusterApi(stack, spec.clusterApi, [...base, ...gathered(["cluster-api"], earlier), ...roles]);
  const hasReleases = stack.node.findAll().some((one) => one instanceof Release);
  if (hasReleases && spec.recoverReleases) new ReleaseRecovery(stack, "keelson");
}

function addRelease(
  stack: ClusterStack,
  { spec, folder }: FleetCluster<ContentsSpec>,
  { section, key }: Pick<Step, "section" | "key">,
  dependsOn: readonly Dependency[],
): Dependency {
  const release = section === "releases" ? spec.releases[key] : undefined;
  if (release) {
    const chart = chartSource(release.chart) === "local" ? resolve(folder, release.chart) : release.chart;
    return new HelmRelease(stack.checked, key, { ...stack.bind({ ...release, chart }), dependsOn });
  }
  return new Manifests(stack.checked, key, { objects: [], ...stack.bind(spec.manifests[key]), dependsOn });
}
