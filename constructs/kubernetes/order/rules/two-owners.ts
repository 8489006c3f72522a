import { isToken, quote, type Rule } from "../../../core";
import type { ResolvedCluster } from "../../cluster";
import type { MadeObject } from "../../installable";

/** Common kinds without a namespace. Any other kind is taken to have one, which can only hide a clash. */
const CLUSTER_SCOPED = new Set([
  "/Namespace",
  "/PersistentVolume",
  "admissionregistration.k8s.io/MutatingWebhookConfiguration",
  "admissionregistration.k8s.io/ValidatingWebhookConfiguration",
  "apiextensions.k8s.io/CustomResourceDefinition",
  "cert-manager.io/ClusterIssuer",
  "external-secrets.io/ClusterSecretStore",
  "karpenter.k8s.aws/EC2NodeClass",
  "karpenter.sh/NodePool",
  "networking.k8s.io/IngressClass",
  "rbac.authorization.k8s.io/ClusterRole",
  "rbac.authorization.k8s.io/ClusterRoleBinding",
  "scheduling.k8s.io/PriorityClass",
  "snapshot.storage.k8s.io/VolumeSnapshotClass",
  "storage.k8s.io/StorageClass",
]);

function identityOf({ group, kind, namespace, name }: MadeObject): string {
  const type = `${group}/${kind}`;
  return [type, CLUSTER_SCOPED.has(type) ? "" : namespace, name].join("/");
}

export const twoOwners: Rule<ResolvedCluster> = {
  name: "manifests/two-owners",
  severity: "error",
  summary: "A group holds an object that another group, an add-on, a workload role or Karpenter makes too.",
  *check({ installed }) {
    // A namespace that is made along the way has no owner, and can be adopted.
    const made = installed.flatMap(({ makes }) => makes).filter(({ kind }) => kind !== "Namespace");
    const owners = new Map(made.map((one) => [identityOf(one), one]));
    for (const step of installed) {
      const maker = `the group ${quote(step.key)}`;
      for (const [index, { apiVersion, kind, metadata }] of step.objects.entries()) {
        const { name, namespace = step.namespace } = metadata;
        const object = { group: apiVersion.replace(/\/?[^/]*$/, ""), kind, name, namespace, maker };
        const identity = identityOf(object);
        if (isToken(apiVersion) || isToken(identity)) continue;
        const owner = owners.get(identity);
        if (owner === undefined) owners.set(identity, object);
        else if (owner.maker !== maker) {
          yield {
            path: [...step.path, "objects", index, "metadata", "name"],
            message: `The ${kind} ${quote(name)} is also made by ${owner.maker}, and an object can belong to only one release.`,
            fix: `Rename or remove this one${owner.optOut ? `, or ${owner.optOut}` : ""}.`,
          };
        }
      }
    }
  },
};
