import { controllerReplicas } from "../placement";
import type { Rule } from "../../core/rule";
import { controllerNodes } from "./no-capacity";
import type { KarpenterSubject } from "./subject";

export const pendingReplica: Rule<KarpenterSubject> = {
  name: "karpenter/pending-replica",
  severity: "warning",
  summary: "The node groups start with fewer nodes than the controller has replicas.",
  *check(subject) {
    const nodes = controllerNodes(subject);
    const { replicas, path } = controllerReplicas(subject.karpenter);
    if (nodes === undefined || nodes.desired === 0 || nodes.desired >= replicas || nodes.max < replicas) return;
    yield {
      path,
      message: `${replicas} replicas need a node each, and the node groups start with ${nodes.desired}. Karpenter does not grow them.`,
      fix: `Raise a group's "min", or set "replicas: ${nodes.desired}".`,
    };
  },
};
