import { familyOf } from "./node-pools/rules/subject";
import type { NodeClassSpec } from "./node-pools/class-schema";

export function isWindowsClass(nodeClass: NodeClassSpec): boolean {
  return familyOf(nodeClass)?.startsWith("Windows") ?? false;
}

/** Whether a class needs a role for Windows nodes from Keelson. A role has one access entry, so the Linux one cannot serve. */
export function needsWindowsRole(nodeClass: NodeClassSpec): boolean {
  return isWindowsClass(nodeClass) && nodeClass.role === undefined && nodeClass.instanceProfile === undefined;
}
