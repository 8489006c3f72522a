import type { AddonsSpec } from "..";
import type { ArgoCdSpec } from "../delivery";
import type { EksSite } from "../on-eks";
import type { ChosenAddon, KnownCluster } from "../plan";
import type { Delivery } from "../settings";
import type { WorkloadRoleSpec } from "../workload-roles/schema";
import type { Path } from "../../core/path";
import type { EksFacts } from "../../aws/eks/facts";
import type { KubernetesObject } from "../../kubernetes/fields";
import type { NodeSource } from "../node-sources";

/** One add-on. Paths start at its settings. */
export interface AddonSubject extends ChosenAddon {
  readonly cluster: KnownCluster;
  /** Present on EKS. */
  readonly site?: EksSite;
  /** Present when Argo CD delivers it. */
  readonly argoCd?: ArgoCdSpec;
}

/** One workload role. Paths start at its settings. */
export interface WorkloadRoleSubject {
  readonly id: string;
  readonly role: WorkloadRoleSpec;
  /** Absent when the cluster is not on EKS. */
  readonly facts?: EksFacts;
  readonly isOnGke?: boolean;
}

interface Later {
  readonly name?: string;
  readonly namespace: string;
  readonly dependsOn: readonly string[];
}

/** All that is on one cluster of a fleet. Paths start at the cluster. */
export interface AddonSetSubject {
  readonly spec: {
    readonly karpenter?: { readonly dependsOn?: readonly string[] };
    readonly addons: AddonsSpec;
    readonly delivery: Delivery;
    readonly argoCd: ArgoCdSpec;
    readonly workloadRoles: Readonly<Record<string, WorkloadRoleSpec>>;
    readonly releases: Readonly<Record<string, Later>>;
    readonly manifests: Readonly<Record<string, Later & { readonly objects: readonly KubernetesObject[] }>>;
  };
  readonly chosen: readonly ChosenAddon[];
  readonly cluster: KnownCluster;
  readonly site?: EksSite;
  readonly hasKarpenter: boolean;
  /** Every source of nodes. Absent for a cluster that Keelson does not make. */
  readonly nodes?: readonly NodeSource[];
}

export function pathOf({ definition, key = definition.name }: ChosenAddon): Path {
  return ["addons", key];
}
