import { resolve } from "node:path";
import { Release } from "@cdktf/provider-helm/lib/release";
import type { IEksCluster } from "../../constructs/aws/eks/cluster-ref";
import { HelmRelease } from "../../constructs/kubernetes/helm/release.construct";
import { Manifests } from "../../constructs/kubernetes/helm/manifests.construct";
import { ReleaseRecovery } from "../../constructs/kubernetes/recovery/release-recovery.construct";
import type { Taint } from "../../constructs/kubernetes/fields";
import { stepsOf, withImpliedOrder, type Step } from "../../constructs/kubernetes/order/steps";
import { chartSource } from "../../constructs/kubernetes/helm/schema";
import type { Dependency } from "../../constructs/terraform/component.construct";
import { addAddons, addWorkloadRoles } from "./addons.construct";
import { addClusterApi } from "./cluster-api.construct";
import type { ClusterStack } from "../cluster-stack.construct";
import type { FleetCluster } from "../fleet/cluster-kind";
import type { ContentsSpec } from "./schema";

/** What a cluster's contents stand on. */
export interface ClusterContext {
  readonly eks?: IEksCluster;
  /** The taints of each node pool, for a cluster that is not on EKS. */
  readonly taints?: readonly (readonly Taint[])[];
  /** What everything on the cluster waits for, such as Karpenter. */
  readonly dependsOn?: readonly Dependency[];
}

/** Adds what any kind of cluster can hold. */
export function addContents(
  stack: ClusterStack,
  cluster: FleetCluster<ContentsSpec>,
  context: ClusterContext = {},
): void {
  const addons = addAddons(stack, cluster, context);
  const first = [...(context.dependsOn ?? []), ...addons, ...addWorkloadRoles(stack, cluster, context)];
  const releases = addReleases(stack, cluster, first);
  addClusterApi(stack, cluster.spec.clusterApi, [...first, ...releases]);
  const hasReleases = stack.node.findAll().some((one) => one instanceof Release);
  if (hasReleases && cluster.spec.recoverReleases) new ReleaseRecovery(stack, "keelson");
}

function addReleases(
  stack: ClusterStack,
  { spec, folder }: FleetCluster<ContentsSpec>,
  first: readonly Dependency[],
): Dependency[] {
  const steps = withImpliedOrder(stepsOf(spec));
  const made = new Map<string, Dependency>();

  const make = ({ section, key, dependsOn: awaited }: Step): Dependency => {
    const dependsOn = [...first, ...steps.filter((step) => awaited.includes(step.key)).map(once)];
    const release = section === "releases" ? spec.releases[key] : undefined;
    if (release) {
      const chart = chartSource(release.chart) === "local" ? resolve(folder, release.chart) : release.chart;
      return new HelmRelease(stack.checked, key, { ...stack.bind({ ...release, chart }), dependsOn });
    }
    return new Manifests(stack.checked, key, { objects: [], ...stack.bind(spec.manifests[key]), dependsOn });
  };
  const once = (step: Step): Dependency => {
    const dependency = made.get(step.key) ?? make(step);
    made.set(step.key, dependency);
    return dependency;
  };
  return steps.map(once);
}
