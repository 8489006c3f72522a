import type { EksFacts } from "../aws/eks/facts";
import { derivedRoleName, type Naming } from "../aws/names";
import { familyOf } from "./node-pools/rules/subject";
import type { NodeClassSpec } from "./node-pools/class-schema";

export function isWindowsClass(nodeClass: NodeClassSpec): boolean {
  return familyOf(nodeClass)?.startsWith("Windows") ?? false;
}

/** Whether a class needs a role for Windows nodes from Keelson. A role has one access entry, so the Linux one cannot serve. */
export function needsWindowsRole(nodeClass: NodeClassSpec): boolean {
  return isWindowsClass(nodeClass) && nodeClass.role === undefined && nodeClass.instanceProfile === undefined;
}

export const WINDOWS_ROLE = "karpenter-windows";

export function windowsRoleNaming(cluster: EksFacts): Naming {
  return derivedRoleName(cluster, WINDOWS_ROLE);
}
