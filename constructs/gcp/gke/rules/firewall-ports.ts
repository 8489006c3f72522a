import type { GkeSpec } from "../schema";
import type { Rule } from "../../../core";

export const firewallPorts: Rule<GkeSpec> = {
  name: "gke/firewall-ports",
  severity: "error",
  summary: "A firewall rule names its ports, except for ICMP, which has none.",
  *check({ network }) {
    for (const [name, { protocol, ports }] of Object.entries(network.firewall)) {
      const path = ["network", "firewall", name, "ports"];
      if (protocol === "icmp" && ports !== undefined)
        yield { path, message: "ICMP has no ports.", fix: "Remove them." };
      if (protocol !== "icmp" && ports === undefined) {
        yield {
          path,
          message: "A rule without ports would open all of them.",
          fix: 'List the ports, or write ["1-65535"] to mean all.',
        };
      }
    }
  },
};
