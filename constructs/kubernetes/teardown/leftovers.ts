/** Objects that stand for something in AWS, which only their controller can clean up. */
export interface Leftovers {
  /** The guard's Helm release, service account and role. */
  readonly releaseName: string;
  /** Helm's error shows nothing of a failed hook but its name, so this is worded as the message. At most 63 characters. */
  readonly refusal: string;
  readonly kinds: readonly { readonly group: string; readonly resource: string }[];
  /** Counts only the objects with a finalizer that starts with one of these. Without it, all of them count. */
  readonly finalizers?: readonly string[];
  readonly defaultTimeout: string;
}

/** A node class holds an instance profile, and a NodePool could still launch a node. */
export const KARPENTER_NODES: Leftovers = {
  releaseName: "karpenter-teardown",
  refusal: "karpenter-nodes-remain-run-again-when-they-are-gone",
  kinds: [
    { group: "karpenter.sh", resource: "nodepools" },
    { group: "karpenter.sh", resource: "nodeclaims" },
    { group: "karpenter.k8s.aws", resource: "ec2nodeclasses" },
  ],
  defaultTimeout: "10m",
};

/** The controller takes its finalizer off an object only after that object's load balancer is gone. */
export const LOAD_BALANCERS: Leftovers = {
  releaseName: "load-balancer-teardown",
  refusal: "load-balancers-remain-delete-those-in-this-jobs-log-run-again",
  kinds: [
    { group: "", resource: "services" },
    { group: "networking.k8s.io", resource: "ingresses" },
    { group: "elbv2.k8s.aws", resource: "targetgroupbindings" },
  ],
  finalizers: ["service.k8s.aws/", "ingress.k8s.aws/", "group.ingress.k8s.aws/", "elbv2.k8s.aws/"],
  // Together with Karpenter's wait, this still ends before an EKS token does.
  defaultTimeout: "3m",
};
