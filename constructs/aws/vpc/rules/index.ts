import { runRules, type Problem, type Rule } from "../../../core";
import { foreignZone } from "./foreign-zone";
import { overlappingSubnets } from "./overlapping-subnets";
import { invalidPodRange } from "./invalid-pod-range";
import { missingSubnets } from "./missing-subnets";
import { rangeSize } from "./range-size";
import { reservedRange } from "./reserved-range";
import { smallPublicSubnet } from "./small-public-subnet";
import { unknownZone } from "./unknown-zone";
import type { NetworkSubject } from "./subject";

export const networkRules: Rule<NetworkSubject>[] = [
  rangeSize,
  reservedRange,
  overlappingSubnets,
  foreignZone,
  unknownZone,
  smallPublicSubnet,
  invalidPodRange,
  missingSubnets,
];

export function checkNetwork(subject: NetworkSubject): Problem[] {
  return runRules(networkRules, subject);
}
