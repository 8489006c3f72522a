import type { Rule } from "../../../../core/rule";
import { Inventory } from "../../../../kubernetes/objects/inventory";
import type { GkeSpec } from "../../schema";
import { deniedByAutopilot } from "./denied-by-autopilot";
import { identityOnHostNetwork } from "./identity-on-host-network";
import { managedNamespace } from "./managed-namespace";
import { ownedCrd } from "./owned-crd";
import { priorityWithoutQuota } from "./priority-without-quota";
import { selectsPoolName } from "./selects-pool-name";

/** The objects on a GKE cluster. Paths are relative to the cluster. */
export interface GkeObjectsSubject {
  readonly inventory: Inventory;
  readonly autopilot: boolean;
  /** The settings of a cluster that Keelson makes. */
  readonly made?: GkeSpec;
}

export const gkeObjectRules: Rule<GkeObjectsSubject>[] = [
  managedNamespace,
  deniedByAutopilot,
  ownedCrd,
  priorityWithoutQuota,
  identityOnHostNetwork,
  selectsPoolName,
];
