import { hasToken } from "../../../core/tokens";
import { parseRange } from "../../../core/cidr";
import { isNewNetwork, subnetRange } from "../../vpc/schema";
import type { Rule } from "../../../core/rule";
import type { NewClusterSubject } from "./subject";

const RESERVED_BY_AWS = 5;
const ADDRESSES_A_NODE = 2;

export const tooFewAddresses: Rule<NewClusterSubject> = {
  name: "eks/too-few-addresses",
  severity: "error",
  summary: "The private subnets cannot hold the nodes that the groups start with.",
  *check({ cluster: { network, nodeGroups } }) {
    if (!isNewNetwork(network)) return;
    const ranges = network.zones.map((_, position) => subnetRange(network, "private", position) ?? network.cidr);
    const sizes = Object.values(nodeGroups).map(({ min, desired = min, subnetIds }) => (subnetIds ? 0 : desired));
    if (hasToken([ranges, sizes])) return;
    const addresses = ranges.reduce((sum, range) => sum + parseRange(range).size - RESERVED_BY_AWS, 0);
    const nodes = sizes.reduce((sum, size) => sum + size, 0);
    if (addresses <= 0 || nodes * ADDRESSES_A_NODE <= addresses) return;
    yield {
      path: ["network", "cidr"],
      message: `The private subnets have ${addresses} addresses, too few for ${nodes} nodes and a pod on each.`,
      fix: "Use a larger range, such as a /16. Every pod takes an address.",
    };
  },
};
