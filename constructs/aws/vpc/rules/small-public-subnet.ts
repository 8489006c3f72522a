import type { Rule } from "../../../core";
import { subnetsOf, type NetworkSubject } from "./subject";

export const smallPublicSubnet: Rule<NetworkSubject> = {
  name: "network/small-public-subnet",
  severity: "warning",
  summary: "A public subnet is too small for an Application Load Balancer.",
  *check({ network }) {
    const small = subnetsOf(network).find(({ tier, range }) => tier === "public" && range.endsWith("/28"));
    if (small === undefined) return;
    yield {
      path: small.path,
      message: `The public subnet of ${small.zone} is a /28, and an Application Load Balancer needs a /27.`,
      fix: small.isGiven ? "Use a /27 or larger." : "Use a /21 or larger.",
    };
  },
};
