import { isToken, listOf, overlaps, parseRange, PRIVATE_RANGES, rangeHolding, type Rule } from "../../../../core";
import type { NewClusterSubject } from "../../rules/subject";
import { addressesOf } from "../vpc-cni";

export const invalidRemoteNetwork: Rule<NewClusterSubject> = {
  name: "eks/invalid-remote-network",
  severity: "error",
  summary: "A range of hybrid nodes or pods is public, or overlaps the VPC, the Services or another such range.",
  *check({ cluster, vpc }) {
    if (cluster.remoteNetworks === undefined) return;
    const { vpc: vpcRanges, services } = addressesOf(cluster, vpc);
    const taken = vpcRanges.map((range) => ({ range, owner: "the VPC" }));
    if (services !== undefined) taken.push({ range: services, owner: "the Services" });
    for (const key of ["nodes", "pods"] as const) {
      for (const [index, range] of (cluster.remoteNetworks[key] ?? []).entries()) {
        if (isToken(range)) continue;
        const path = ["remoteNetworks", key, index];
        const other = taken.find((one) => overlaps(parseRange(one.range), parseRange(range)));
        if (!rangeHolding(PRIVATE_RANGES, range)) {
          yield {
            path,
            message: `${range} is not a private range, and the AWS provider takes no other here.`,
            fix: `Use a part of ${listOf(PRIVATE_RANGES)}.`,
          };
        } else if (other) {
          yield {
            path,
            message: `${range} overlaps ${other.range}, a range of ${other.owner}.`,
            fix: "Move one of them.",
          };
        }
        taken.push({ range, owner: `the remote ${key}` });
      }
    }
  },
};
