import { isToken, quote, rangeHolding, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";

/** The blocks that are not routed on the internet and that a VPC may use. */
const RESERVED = [
  "10.0.0.0/8",
  "100.64.0.0/10",
  "172.16.0.0/12",
  "192.0.0.0/24",
  "192.0.2.0/24",
  "192.88.99.0/24",
  "192.168.0.0/16",
  "198.18.0.0/15",
  "198.51.100.0/24",
  "203.0.113.0/24",
  "240.0.0.0/4",
];

export const invalidPrivateEndpoint: Rule<GkeSpec> = {
  name: "gke/invalid-private-endpoint",
  severity: "error",
  summary: "A cluster without a public endpoint has private nodes, and authorizes only private ranges.",
  *check({ endpoint, privateNodes, authorizedNetworks = [] }) {
    if (endpoint.public) return;
    if (!privateNodes) {
      yield {
        path: ["endpoint", "public"],
        message: "Only a cluster with private nodes can go without a public endpoint.",
        fix: 'Remove this key, or "privateNodes".',
      };
    }
    for (const [index, text] of authorizedNetworks.entries()) {
      if (isToken(text) || rangeHolding(RESERVED, text)) continue;
      yield {
        path: ["authorizedNetworks", index],
        message: `${quote(text)} is a public range, which GKE refuses for a private endpoint.`,
        fix: 'List only private ranges. To reach the cluster from outside, set "endpoint.dns".',
      };
    }
  },
};
