import { hasToken, parseRange, type Rule } from "../../../core";
import { isNewNetwork } from "../../vpc/schema";
import { subnetRange } from "../../vpc/subnets";
import type { NewClusterSubject } from "./subject";

const RESERVED_BY_AWS = 5;
const ADDRESSES_A_PREFIX = 16;

export const tooFewAddresses: Rule<NewClusterSubject> = {
  name: "eks/too-few-addresses",
  severity: "error",
  summary: "The private subnets cannot hold the nodes that the groups start with.",
  *check({ cluster: { network, nodeGroups, prefixDelegation, ipFamily } }) {
    if (!isNewNetwork(network)) return;
    const ranges = network.zones.map((_, position) => subnetRange(network, "private", position) ?? network.cidr);
    const sizes = Object.values(nodeGroups).map(({ min, desired = min, ...group }) =>
      group.subnetIds || group.public ? 0 : desired,
    );
    if (hasToken([ranges, sizes])) return;
    const addresses = ranges.reduce((sum, range) => sum + parseRange(range).size - RESERVED_BY_AWS, 0);
    const nodes = sizes.reduce((sum, size) => sum + size, 0);
    const forPods =
      network.podCidr !== undefined || ipFamily === "ipv6" ? 0 : prefixDelegation ? ADDRESSES_A_PREFIX : 1;
    if (addresses <= 0 || nodes * (1 + forPods) <= addresses) return;
    yield {
      path: ["network", "cidr"],
      message: `The private subnets have ${addresses} addresses, too few for ${nodes} nodes${forPods > 0 ? " and a pod on each" : ""}.`,
      fix: "Use a larger range, such as a /16. Every pod takes an address.",
    };
  },
};
