import { hasToken, type Rule } from "../../../core";
import { includesPort } from "../../fields";
import { isNewGkeNetwork, WEBHOOK_PORTS } from "../network";
import type { GkeInstalledSubject } from ".";

/** GKE's own rule opens it. */
const HTTPS = 443;

export const webhookPortClosed: Rule<GkeInstalledSubject> = {
  name: "gke/webhook-port-closed",
  severity: "error",
  summary: "On private nodes, the control plane reaches a webhook only on a port that the firewall opens.",
  *check({ self: { webhooks, software }, made }) {
    if (!made?.privateNodes) return;
    const { network } = made;
    if (!(isNewGkeNetwork(network) || network.webhookFirewall)) return;
    const open = [HTTPS, ...WEBHOOK_PORTS, ...network.webhookPorts];
    for (const { port, path } of webhooks) {
      if (Number.isNaN(port) || hasToken([port, open]) || includesPort(open, port)) continue;
      yield {
        path,
        message: `The firewall keeps the control plane from port ${port}, so its calls to ${software[0]} would time out.`,
        fix: `Add ${port} to "network.webhookPorts".`,
      };
    }
  },
};
