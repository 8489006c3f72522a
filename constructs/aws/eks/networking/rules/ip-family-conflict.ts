import { ipFamilyOf, known, type Rule } from "../../../../core";
import { partitionOf } from "../../../names";
import { isNewNetwork } from "../../../vpc/schema";
import type { NewClusterSubject } from "../../rules/subject";
import { addressesOf } from "../vpc-cni";

export const ipFamilyConflict: Rule<NewClusterSubject> = {
  name: "eks/ip-family-conflict",
  severity: "error",
  summary: "A setting works only with the other IP family.",
  *check({ cluster, vpc }) {
    const { ipFamily, serviceCidr, remoteNetworks, endpoint, network } = cluster;
    if (ipFamily === "ipv4") {
      for (const [index, range] of (endpoint.allowedCidrs ?? []).entries()) {
        if (ipFamilyOf(range) === "ipv4") continue;
        const message = "The endpoint of an IPv4 cluster has no IPv6 address, and EKS refuses such a range.";
        yield { path: ["endpoint", "allowedCidrs", index], message, fix: "Remove it." };
      }
      return;
    }
    const fix = 'Remove it, or use "ipFamily: ipv4".';
    if (serviceCidr !== undefined) {
      yield { path: ["serviceCidr"], message: "EKS chooses the range of an IPv6 cluster's Services itself.", fix };
    }
    if (remoteNetworks) yield { path: ["remoteNetworks"], message: "Hybrid nodes work only with IPv4.", fix };
    if (addressesOf(cluster).customNetworking) {
      yield {
        path: ["ipFamily"],
        message: "The VPC CNI has no custom networking on IPv6, where pods take no IPv4 address from a subnet.",
        fix: 'Remove "podCidr", "podSubnetIds" or the CNI\'s variable.',
      };
    }
    // A network that the cluster makes follows its family. A Vpc construct was made before it.
    if (vpc && (isNewNetwork(network) ? vpc.ipv6 === false : !vpc.ipv6)) {
      const message = "An IPv6 cluster needs subnets with IPv6 ranges.";
      yield { path: ["network", "ipv6"], message, fix: "Set it to true." };
    }
    if (partitionOf(known(cluster.region) ?? "") === "aws-cn") {
      yield { path: ["ipFamily"], message: "EKS offers no IPv6 clusters in China.", fix };
    }
  },
};
