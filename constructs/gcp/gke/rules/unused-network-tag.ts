import { hasToken, isToken, quote, suggest, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";

export const unusedNetworkTag: Rule<GkeSpec> = {
  name: "gke/unused-network-tag",
  severity: "warning",
  summary: "A firewall rule for a tag that no pool has opens nothing.",
  *check({ network, nodePools }) {
    const tags = [...new Set(Object.values(nodePools).flatMap((pool) => pool.networkTags))];
    if (hasToken(tags)) return;
    for (const [name, { networkTags = [] }] of Object.entries(network.firewall)) {
      for (const [index, tag] of networkTags.entries()) {
        if (isToken(tag) || tags.includes(tag)) continue;
        yield {
          path: ["network", "firewall", name, "networkTags", index],
          message: `No pool has the network tag ${quote(tag)}, so it opens none of this cluster's nodes.`,
          fix: suggest(tag, tags, `Add it to a pool's "networkTags".`),
        };
      }
    }
  },
};
