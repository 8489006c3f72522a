import { isToken, overlaps, parseRange, PRIVATE_RANGES, rangeHolding, type Rule } from "../../../core";
import type { NetworkSubject } from "./subject";

/** AWS adds a range from one of these blocks only to a VPC whose first range is in the same block. */
const EXCLUSIVE_BLOCKS = [...PRIVATE_RANGES, "198.19.0.0/16"];

export const invalidPodRange: Rule<NetworkSubject> = {
  name: "network/invalid-pod-range",
  severity: "error",
  summary: "The range for pods overlaps the VPC's first range, or is one that AWS does not let stand beside it.",
  *check({ network: { cidr, podCidr } }) {
    if (podCidr === undefined || isToken(podCidr) || isToken(cidr)) return;
    const path = ["podCidr"];
    const fix = 'Use a free part of 100.64.0.0/10, such as "100.65.0.0/16".';
    const block = rangeHolding(EXCLUSIVE_BLOCKS, podCidr);
    if (overlaps(parseRange(cidr), parseRange(podCidr))) {
      yield { path, message: `${podCidr} overlaps the VPC's first range, ${cidr}.`, fix };
    } else if (block !== undefined && block !== rangeHolding(EXCLUSIVE_BLOCKS, cidr)) {
      yield { path, message: `AWS adds no part of ${block} to a VPC whose first range is ${cidr}.`, fix };
    }
  },
};
