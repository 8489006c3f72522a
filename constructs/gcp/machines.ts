import { isToken } from "../core/tokens";

/** `e2` for `e2-standard-4`, or `undefined` for a token. A custom type without a family is an N1. */
export function familyOf(machineType: string): string | undefined {
  return isToken(machineType) ? undefined : machineType.replace(/^custom-/, "n1-").split("-")[0];
}

const ARM_FAMILIES = ["t2a", "c4a", "n4a"];

export function isArm(machineType: string): boolean {
  return ARM_FAMILIES.includes(familyOf(machineType) ?? "");
}
