import { hasToken, isToken, parseRange, type Rule } from "../../core";
import { sizesOf } from "../objects";
import type { ClusterTemplate } from "../template";

const LARGEST_VPC = 16;
const SMALLEST_SUBNET = 28;
/** The controller manager gives each node a /24, out of at most 65,536. */
const NODE_PREFIX = 24;
const LARGEST_POD_RANGE = 8;

const bitsFor = (count: number): number => Math.ceil(Math.log2(count));

export const templateRangeSize: Rule<ClusterTemplate> = {
  name: "cluster-api/range-size",
  severity: "error",
  summary: "A VPC's or the pods' range is too small for the cluster, or larger than is allowed.",
  *check({ network: { cidr, zoneCount, podCidr }, controlPlane, machinePools }) {
    if (!isToken(cidr) && !isToken(zoneCount)) {
      // The provider cuts one part for each zone and one more, which it cuts again for the public subnets.
      const smallest = SMALLEST_SUBNET - bitsFor(zoneCount + 1) - bitsFor(zoneCount);
      const { prefix } = parseRange(cidr);
      if (prefix < LARGEST_VPC || prefix > smallest) {
        yield {
          path: ["network", "cidr"],
          message: `AWS cannot make a VPC of ${cidr} with subnets in ${zoneCount} zones.`,
          fix: `Use a range from /${LARGEST_VPC} to /${smallest}.`,
        };
      }
    }
    const counts = [controlPlane.replicas, ...Object.values(machinePools).map((pool) => sizesOf(pool).maxSize)];
    const nodes = counts.reduce((sum, count) => sum + count);
    if (isToken(podCidr) || hasToken(counts) || Number.isNaN(nodes)) return;
    const smallest = NODE_PREFIX - bitsFor(nodes);
    const { prefix } = parseRange(podCidr);
    if (prefix >= LARGEST_POD_RANGE && prefix <= smallest) return;
    yield {
      path: ["network", "podCidr"],
      message: `Kubernetes cannot give each of ${nodes} nodes a /${NODE_PREFIX} out of ${podCidr}.`,
      fix: `Use a range from /${LARGEST_POD_RANGE} to /${smallest}.`,
    };
  },
};
