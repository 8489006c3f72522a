// Karpenter beside the other things on its cluster.
import type { EksFacts } from "../aws/eks/facts";
import type { Identity } from "../aws/fields";
import { valueAt } from "../core/maps";
import { runRules } from "../core/rule";
import {
  contentsOf,
  specsIn,
  type ClusterCheck,
  type ClusterComponent,
  type Contribution,
} from "../kubernetes/order/components";
import { SERVICE_MONITOR } from "../kubernetes/order/apis";
import type { EarlierObject } from "../kubernetes/order/rules/subject";
import type { Step } from "../kubernetes/order/steps";
import { poolInManifests } from "./rules/pool-in-manifests";
import { releaseWithoutNode } from "./rules/release-without-node";
import type { KarpenterSpec } from "./schema";

interface EksCluster {
  readonly facts: EksFacts;
  readonly identity: Identity;
}

export function karpenterContribution(spec: KarpenterSpec, cluster: EksCluster): Contribution {
  const objects = (): EarlierObject[] => karpenterObjects(spec);
  return {
    section: "karpenter",
    spec,
    cluster,
    singleton: "Karpenter",
    objects,
    step: () => karpenterStep(spec, false),
    checks: [checkCapacity],
  };
}

export function karpenterObjects({ namespace, nodePools, nodeClasses }: KarpenterSpec): EarlierObject[] {
  const maker = 'the cluster\'s "karpenter"';
  return [
    { group: "", kind: "Namespace", name: namespace, maker, key: "karpenter" },
    ...Object.keys(nodePools).map((name) => ({ group: "karpenter.sh", kind: "NodePool", name, maker })),
    ...Object.keys(nodeClasses).map((name) => ({ group: "karpenter.k8s.aws", kind: "EC2NodeClass", name, maker })),
  ];
}

/** Its place in the order. Its chart leaves the ServiceMonitor out when the CRD is not there. */
export function karpenterStep(
  spec: KarpenterSpec & { readonly dependsOn?: readonly string[] },
  isMonitored: boolean,
): Step {
  const { namespace, adopt, values, dependsOn = [] } = spec;
  const path = ["serviceMonitor", "enabled"];
  const isScraped = valueAt(values, path) ?? isMonitored;
  return {
    section: "karpenter",
    key: "karpenter",
    stage: "karpenter",
    namespace,
    dependsOn,
    requires: [],
    serves: [{ group: "karpenter.sh" }, { group: "karpenter.k8s.aws" }],
    needs: isScraped ? [{ ...SERVICE_MONITOR, isOptional: true, path: ["values", ...path] }] : [],
    adopt,
    objects: [],
  };
}

/** The EKS cluster and the Karpenter that some constructs share, where they have them. */
export function eksAmong(components: readonly ClusterComponent[]): { eks?: EksCluster; karpenter?: KarpenterSpec } {
  return {
    eks: components.find(({ cluster }) => cluster)?.cluster as EksCluster | undefined,
    karpenter: Object.values(specsIn<KarpenterSpec>(components, "karpenter"))[0],
  };
}

/** Compares releases and manifests with the cluster's sources of nodes. */
export const checkCapacity: ClusterCheck = (components) => {
  const { eks, karpenter } = eksAmong(components);
  const capacity = eks?.facts.capacity;
  const subject = {
    spec: contentsOf(components),
    hasKarpenter: karpenter !== undefined,
    cluster: { fargate: capacity?.fargate },
    nodes: capacity && [
      ...Object.keys(capacity.nodeGroups),
      ...Object.keys(karpenter?.nodePools ?? {}),
      ...(capacity.autoMode ? ["Auto Mode"] : []),
    ],
  };
  return runRules<typeof subject>([releaseWithoutNode, poolInManifests], subject);
};
