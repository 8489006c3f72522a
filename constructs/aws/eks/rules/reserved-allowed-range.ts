import { isToken, PRIVATE_RANGES, rangeHolding, type Rule } from "../../../core";
import type { NewClusterSubject } from "./subject";

const DOCUMENTATION = ["192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24"];

export const reservedAllowedRange: Rule<NewClusterSubject> = {
  name: "eks/reserved-allowed-range",
  severity: "error",
  summary: "A range that may reach the public endpoint is private or reserved, which EKS refuses.",
  *check({ cluster: { endpoint } }) {
    if (!endpoint.public) return;
    for (const [index, range] of (endpoint.allowedCidrs ?? []).entries()) {
      if (isToken(range)) continue;
      const path = ["endpoint", "allowedCidrs", index];
      if (rangeHolding(PRIVATE_RANGES, range)) {
        yield {
          path,
          message: `${range} is private, and EKS takes only public ranges here.`,
          fix: 'Move it to "privateCidrs", or give the public address that its traffic leaves from.',
        };
      } else if (rangeHolding(DOCUMENTATION, range)) {
        yield {
          path,
          message: `${range} is reserved for documentation, and EKS refuses it.`,
          fix: "Give your real public range.",
        };
      }
    }
  },
};
