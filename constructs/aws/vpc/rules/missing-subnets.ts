import type { Rule } from "../../../core";
import { hasPublicSubnets } from "../schema";
import { TIERS, tiersOf } from "../subnets";
import type { NetworkSubject } from "./subject";

const SWITCHES = {
  private: "",
  public: '"publicSubnets: true"',
  pods: '"podCidr"',
  controlPlane: '"controlPlaneSubnets: true"',
};

export const missingSubnets: Rule<NetworkSubject> = {
  name: "network/missing-subnets",
  severity: "error",
  summary: "NAT or a range in `subnets` needs a kind of subnet that the network does not have.",
  *check({ network }) {
    if (network.nat !== "none" && !hasPublicSubnets(network)) {
      yield {
        path: ["publicSubnets"],
        message: "A NAT gateway stands in a public subnet.",
        fix: 'Remove this key, or set "nat: none".',
      };
    }
    const absent = TIERS.filter((tier) => !tiersOf(network).includes(tier));
    for (const [zone, ranges] of Object.entries(network.subnets)) {
      for (const tier of absent.filter((one) => ranges[one] !== undefined)) {
        yield {
          path: ["subnets", zone, tier],
          message: "The network has no subnets of this kind, so the range would not be used.",
          fix: `Set ${SWITCHES[tier]}, or remove the range.`,
        };
      }
    }
  },
};
