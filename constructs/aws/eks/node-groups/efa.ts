import { instanceType } from "../../instance-types";

/** How many Elastic Fabric Adapters all of these instance types can have. A type that the table lacks gets one. */
export function efaCards(instanceTypes: readonly string[]): number {
  return Math.max(1, Math.min(...instanceTypes.map((name) => instanceType(name)?.efaInterfaces ?? 1)));
}
