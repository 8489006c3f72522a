import type { AnyMap } from "../../core/maps";
import { GROUPS, pluralOf, type Kind } from "../objects";
import type { KubernetesObject } from "../../kubernetes/fields";

const RBAC = "rbac.authorization.k8s.io";

/** What Argo's executor needs in every pod. */
const EXECUTOR = { apiGroups: ["argoproj.io"], resources: ["workflowtaskresults"], verbs: ["create", "patch"] };

export function allow(verbs: readonly string[], kinds: readonly Kind[]): AnyMap[] {
  return [...new Set(kinds.map((kind) => GROUPS[kind]))].map((group) => ({
    apiGroups: [group],
    resources: kinds.filter((kind) => GROUPS[kind] === group).map(pluralOf),
    verbs,
  }));
}

/** Helm keeps its releases in Secrets, and RBAC cannot tell those from others. */
export function allowReleases(verbs: readonly string[]): AnyMap {
  return { apiGroups: [""], resources: ["secrets"], verbs };
}

/** One workflow's own service account. Outside its namespace it can only list clusters, to find a name that is taken. */
export function access(name: string, namespace: string, rules: readonly AnyMap[]): KubernetesObject[] {
  const grant = (kind: string, role: string, granted: readonly AnyMap[]): KubernetesObject[] => [
    { apiVersion: `${RBAC}/v1`, kind, metadata: { name: role }, rules: granted },
    {
      apiVersion: `${RBAC}/v1`,
      kind: `${kind}Binding`,
      metadata: { name: role },
      roleRef: { apiGroup: RBAC, kind, name: role },
      subjects: [{ kind: "ServiceAccount", name, namespace }],
    },
  ];
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name } },
    ...grant("Role", name, [EXECUTOR, ...rules]),
    ...grant("ClusterRole", `keelson:${namespace}:${name}`, allow(["list"], ["Cluster"])),
  ];
}
