import { hasToken, type Rule } from "../../../core";
import { isNewNetwork } from "../../vpc/schema";
import { isIsolatedCluster } from "../networking/endpoints";
import type { NewClusterSubject } from "./subject";

export const unreachableEndpoint: Rule<NewClusterSubject> = {
  name: "eks/unreachable-endpoint",
  severity: "error",
  summary: "The endpoint's settings shut out the nodes, or name ranges for a side that is off.",
  *check({ cluster }) {
    const { endpoint, network } = cluster;
    const { allowedCidrs, privateCidrs } = endpoint;
    const isLimited = allowedCidrs !== undefined && !hasToken(allowedCidrs) && !allowedCidrs.includes("0.0.0.0/0");
    const path = ["endpoint", "private"];
    const fix = 'Set "private" to true.';
    if (endpoint.private) return;
    if (!endpoint.public) {
      yield { path, message: "With both sides off, nothing can reach the API server.", fix };
    } else if (privateCidrs !== undefined) {
      yield { path, message: '"privateCidrs" opens the private endpoint, which is off.', fix };
    } else if (isIsolatedCluster(cluster)) {
      yield { path, message: "Without NAT the nodes cannot reach the public endpoint, and would never join.", fix };
    } else if (isLimited && isNewNetwork(network)) {
      yield {
        path,
        message: "The nodes would call from new NAT addresses, which the allowed ranges do not hold, and never join.",
        fix,
      };
    }
  },
};
