import { hasToken } from "../../../core/tokens";
import { includesPort } from "../../fields";
import { isNewNetwork, WEBHOOK_PORTS } from "../network";
import type { Rule } from "../../../core/rule";
import type { AddonsSubject } from "./subject";

/** GKE's own rule opens it. */
const HTTPS = 443;

export const webhookPortClosed: Rule<AddonsSubject> = {
  name: "gke/webhook-port-closed",
  severity: "error",
  summary: "On private nodes, the control plane reaches a webhook only on a port that the firewall opens.",
  *check({ webhooks, network, privateNodes }) {
    if (!privateNodes || !(isNewNetwork(network) || network.webhookFirewall)) return;
    const open = [HTTPS, ...WEBHOOK_PORTS, ...network.webhookPorts];
    for (const { name, port, path } of webhooks) {
      if (Number.isNaN(port) || hasToken([port, open]) || includesPort(open, port)) continue;
      yield {
        path: ["addons", ...path],
        message: `The firewall keeps the control plane from port ${port}, so its calls to ${name} would time out.`,
        fix: `Add ${port} to "network.webhookPorts".`,
      };
    }
  },
};
