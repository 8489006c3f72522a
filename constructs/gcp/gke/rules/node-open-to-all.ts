import type { GkeSpec } from "../schema";
import { includesPort } from "../../fields";
import type { Rule } from "../../../core";

const GUARDED = { SSH: 22, "the kubelet": 10250 };

export const nodeOpenToAll: Rule<GkeSpec> = {
  name: "gke/node-open-to-all",
  severity: "warning",
  summary: "SSH and the kubelet are not for the whole internet.",
  *check({ network }) {
    for (const [name, { protocol, ports = [], sources }] of Object.entries(network.firewall)) {
      const open = Object.entries(GUARDED).find(([, port]) => includesPort(ports, port));
      if (protocol !== "tcp" || open === undefined || !sources.includes("0.0.0.0/0")) continue;
      yield {
        path: ["network", "firewall", name, "sources"],
        message: `This lets any address reach ${open[0]} on the nodes.`,
        fix: 'List your own ranges, or "35.235.240.0/20" for Identity-Aware Proxy.',
      };
    }
  },
};
