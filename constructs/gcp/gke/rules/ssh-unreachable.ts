import { hasToken, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";
import { includesPort } from "../../fields";
import { isNewGkeNetwork } from "../network";

const SSH = 22;

export const sshUnreachable: Rule<GkeSpec> = {
  name: "gke/ssh-unreachable",
  severity: "warning",
  summary: "An SSH key is of no use on a pool that no firewall rule opens to SSH.",
  *check({ network, nodePools }) {
    if (!isNewGkeNetwork(network) || hasToken(network.firewall)) return;
    const rules = Object.values(network.firewall).filter(
      ({ protocol, ports = [] }) => protocol === "tcp" && includesPort(ports, SSH),
    );
    for (const [name, pool] of Object.entries(nodePools)) {
      if (pool.sshKey === undefined || hasToken(pool.networkTags)) continue;
      if (
        rules.some(
          ({ networkTags = [] }) =>
            networkTags.length === 0 || networkTags.some((tag) => pool.networkTags.includes(tag)),
        )
      )
        continue;
      yield {
        path: ["nodePools", name, "sshKey"],
        message: "No firewall rule lets SSH reach this pool, so nobody outside the cluster could use the key.",
        fix: `Add a rule for port ${SSH} under "network.firewall", with one of this pool's "networkTags" or none.`,
      };
    }
  },
};
