// Karpenter beside the other things on its cluster.
import type { EksFacts } from "../aws/eks/facts";
import type { Identity } from "../aws/fields";
import { runRules } from "../core/rule";
import {
  contentsOf,
  specsIn,
  type ClusterCheck,
  type ClusterComponent,
  type Contribution,
} from "../kubernetes/order/components";
import type { EarlierObject } from "../kubernetes/order/rules/subject";
import { poolInManifests } from "./rules/pool-in-manifests";
import { releaseWithoutNode } from "./rules/release-without-node";
import type { KarpenterSpec } from "./schema";

interface EksCluster {
  readonly facts: EksFacts;
  readonly identity: Identity;
}

export function karpenterContribution(spec: KarpenterSpec, cluster: EksCluster): Contribution {
  const objects = (): EarlierObject[] => karpenterObjects(spec);
  return { section: "karpenter", spec, cluster, singleton: "Karpenter", objects, checks: [checkCapacity] };
}

export function karpenterObjects({ namespace, nodePools, nodeClasses }: KarpenterSpec): EarlierObject[] {
  const maker = 'the cluster\'s "karpenter"';
  return [
    { group: "", kind: "Namespace", name: namespace, maker },
    ...Object.keys(nodePools).map((name) => ({ group: "karpenter.sh", kind: "NodePool", name, maker })),
    ...Object.keys(nodeClasses).map((name) => ({ group: "karpenter.k8s.aws", kind: "EC2NodeClass", name, maker })),
  ];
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
    nodes: capacity && [...Object.keys(capacity.nodeGroups), ...Object.keys(karpenter?.nodePools ?? {})],
  };
  return runRules<typeof subject>([releaseWithoutNode, poolInManifests], subject);
};
