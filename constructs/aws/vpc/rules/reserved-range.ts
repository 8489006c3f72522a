import { isToken, rangeHolding, type Rule } from "../../../core";
import type { NetworkSubject } from "./subject";

const RESERVED = ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4"];

export const reservedRange: Rule<NetworkSubject> = {
  name: "network/reserved-range",
  severity: "error",
  summary: "A VPC lies in a range that AWS keeps for itself.",
  *check({ network: { cidr } }) {
    const reserved = isToken(cidr) ? undefined : rangeHolding(RESERVED, cidr);
    if (reserved === undefined) return;
    yield {
      path: ["cidr"],
      message: `A VPC cannot lie in ${reserved}.`,
      fix: 'Use a private range, such as "10.20.0.0/16".',
    };
  },
};
