import type { FargateSelector } from "../../aws/eks/facts";
import { fargateCovers } from "../../aws/eks/fargate";
import type { Rule } from "../../core/rule";
import { hasToken } from "../../core/tokens";
import { quote } from "../../core/wording";
import type { KubernetesObject } from "../../kubernetes/fields";

interface Subject {
  readonly spec: {
    readonly releases: Readonly<Record<string, { readonly namespace: string }>>;
    readonly manifests: Readonly<Record<string, { readonly objects: readonly KubernetesObject[] }>>;
  };
  readonly cluster: { readonly fargate?: readonly FargateSelector[] };
  /** The node groups and NodePools. Absent for a cluster that Keelson does not make. */
  readonly nodes?: readonly unknown[];
}

// Only a warning: a chart may have no pods, and what Argo CD delivers can wait for nodes that come later.
export const releaseWithoutNode: Rule<Subject> = {
  name: "addons/pods-may-not-run",
  severity: "warning",
  summary: "A release, or an add-on that Argo CD delivers, has nowhere to run its pods on a new cluster.",
  *check(subject) {
    if (hasPoolInManifests(subject)) return;
    for (const [key, { namespace }] of Object.entries(subject.spec.releases)) {
      if (!isOutsideFargate(subject, namespace)) continue;
      yield {
        path: ["releases", key, "namespace"],
        message: `The cluster has no nodes, and no Fargate profile takes ${quote(namespace)}, so any pod of this chart would stay pending.`,
        fix: profileFix(namespace),
      };
    }
  },
};

export function hasPoolInManifests({ spec }: Subject): boolean {
  return Object.values(spec.manifests).some(({ objects }) => objects.some(({ kind }) => kind === "NodePool"));
}

/** Whether the cluster has nothing but Fargate, and no profile for a namespace. */
export function isOutsideFargate({ nodes, cluster: { fargate = [] } }: Subject, namespace: string): boolean {
  // A cluster with no profile either is another rule's to report.
  if (nodes?.length !== 0 || fargate.length === 0) return false;
  return !hasToken([fargate, namespace]) && !fargateCovers(fargate, namespace);
}

export function profileFix(namespace: string): string {
  return `Add { namespace: ${namespace} } to a Fargate profile's "selectors", or add a node group.`;
}
