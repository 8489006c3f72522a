// What a checked cluster can run, and what it costs while it runs nothing.
import type { Prices } from "../constructs/aws/prices";
import {
  inDoubt,
  unknownSupply,
  type ClusterCapacity,
  type NodeSupply,
} from "../constructs/kubernetes/scheduling/nodes";
import type { CheckedCluster } from "./fleet/check-cluster";

export function capacityOf(cluster: CheckedCluster, prices: Prices = {}): ClusterCapacity {
  const own = ownCapacity(cluster, prices);
  return {
    ...own,
    supplies: [
      ...own.supplies.map((supply) => afterTransform(supply, cluster)),
      ...poolsInManifests(cluster),
      ...nodesInTerraform(cluster),
    ],
  };
}

function ownCapacity(cluster: CheckedCluster, prices: Prices): ClusterCapacity {
  const { spec } = cluster;
  switch (spec.kind) {
    case "eks":
      return (require("./eks/capacity") as typeof import("./eks/capacity")).eksCapacity(
        { ...cluster, spec },
        prices[spec.region],
      );
    case "gke":
      return (require("./gke/capacity") as typeof import("./gke/capacity")).gkeCapacity(spec);
    case "kubernetes":
      return { supplies: [], isComplete: false, fixedCosts: [] };
  }
}

function poolsInManifests({ spec }: CheckedCluster): NodeSupply[] {
  return Object.values(spec.manifests)
    .flatMap(({ objects }) => objects)
    .filter(({ apiVersion, kind }) => kind === "NodePool" && apiVersion.startsWith("karpenter.sh/"))
    .map(({ kind, metadata }) =>
      unknownSupply(kind, metadata.name, "is under manifests, where Keelson does not read it"),
    );
}

const NODE_PARTS =
  /^(nodeGroup|launchTemplate|nodePool|aws_eks_node_group|aws_launch_template|google_container_node_pool)(\.|$)/;
const NODE_ARGUMENTS =
  /"(labels|taint|instanceTypes?|machineType|userData|blockDeviceMappings|guestAccelerator|maxPodsPerNode)":/;

function afterTransform(supply: NodeSupply, { spec: { transform = {} } }: CheckedCluster): NodeSupply {
  const reshapes = Object.entries(transform).some(
    ([key, settings]) => NODE_PARTS.test(key) && NODE_ARGUMENTS.test(JSON.stringify(settings)),
  );
  return reshapes && /^node (group|pool)$/.test(supply.kind) ? inDoubt(supply, "may be changed by transform") : supply;
}

const MAKES_NODES = /"(aws_eks_(node_group|fargate_profile)|aws_autoscaling_group|google_container_node_pool|module)":/;

function nodesInTerraform({ spec }: CheckedCluster): NodeSupply[] {
  const mayMakeNodes = MAKES_NODES.test(JSON.stringify(spec.terraform ?? {}));
  return mayMakeNodes ? [unknownSupply("key", "terraform", "may make nodes, which Keelson does not read")] : [];
}
