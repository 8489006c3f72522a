import { hasToken } from "../../core/tokens";
import { candidateGroups, controllerReplicas, runsOnFargate } from "../placement";
import type { Rule } from "../../core/rule";
import type { KarpenterSubject } from "./subject";

/** How many nodes the controller's groups start with and can reach, or `undefined` where that cannot be told. */
export function controllerNodes({
  karpenter,
  cluster,
}: KarpenterSubject): { desired: number; max: number } | undefined {
  const { values, namespace } = karpenter;
  const { replicas } = controllerReplicas(karpenter);
  const groups = candidateGroups(karpenter, cluster);
  const isPlacedByValues =
    "affinity" in values || "nodeSelector" in values || ("replicas" in values && values.replicas !== replicas);
  if (cluster.capacity === undefined || isPlacedByValues || runsOnFargate(karpenter, cluster)) return undefined;
  if (hasToken([replicas, namespace, cluster.capacity.fargate, groups.map(({ desired, max }) => [desired, max])]))
    return undefined;
  return {
    desired: groups.reduce((sum, { desired }) => sum + desired, 0),
    max: groups.reduce((sum, { max }) => sum + max, 0),
  };
}

export const noCapacity: Rule<KarpenterSubject> = {
  name: "karpenter/no-capacity",
  severity: "error",
  summary: "The node groups can never hold all of the controller's replicas.",
  *check(subject) {
    const nodes = controllerNodes(subject);
    const { nodeSelector } = subject.karpenter;
    const { replicas, path } = controllerReplicas(subject.karpenter);
    if (nodes === undefined || replicas === 0) return;
    if (nodes.desired === 0) {
      const isSelective = Object.keys(nodeSelector).length > 0;
      yield {
        path: isSelective ? ["nodeSelector"] : [],
        message: `Karpenter cannot run on nodes that it makes, and no node group ${isSelective ? "with these labels " : ""}starts with a node.`,
        fix: `Add a node group with "min: ${replicas}", or a Fargate profile for its namespace.`,
      };
    } else if (nodes.max < replicas) {
      yield {
        path,
        message: `${replicas} replicas need a node each, and the node groups hold at most ${nodes.max}, so one would be pending for ever.`,
        fix: `Set "replicas: ${nodes.max}", or let the node groups have ${replicas} nodes.`,
      };
    }
  },
};
