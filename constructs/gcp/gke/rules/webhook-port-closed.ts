import { valueAt } from "../../../core/maps";
import { hasToken } from "../../../core/tokens";
import { includesPort } from "../../fields";
import { isNewNetwork, WEBHOOK_PORTS } from "../network";
import type { Rule } from "../../../core/rule";
import type { AddonsSubject } from "./subject";

/** The chart value that moves the port which the control plane calls. */
const PORT_VALUES = {
  "cert-manager": ["webhook", "securePort"],
  "external-secrets": ["webhook", "port"],
  "ingress-nginx": ["controller", "admissionWebhooks", "port"],
  "metrics-server": ["containerPort"],
};

/** GKE's own rule opens it. */
const HTTPS = 443;

export const webhookPortClosed: Rule<AddonsSubject> = {
  name: "gke/webhook-port-closed",
  severity: "error",
  summary: "On private nodes, the control plane reaches a webhook only on a port that the firewall opens.",
  *check({ addons, network, privateNodes }) {
    if (!privateNodes || !(isNewNetwork(network) || network.webhookFirewall)) return;
    const open = [HTTPS, ...WEBHOOK_PORTS, ...network.webhookPorts];
    for (const [name, value] of Object.entries(PORT_VALUES)) {
      const path = [name, "values", ...value];
      const port = Number(valueAt(addons, path) ?? NaN);
      if (Number.isNaN(port) || hasToken([port, open]) || includesPort(open, port)) continue;
      yield {
        path: ["addons", ...path],
        message: `The firewall keeps the control plane from port ${port}, so its calls to ${name} would time out.`,
        fix: `Add ${port} to "network.webhookPorts".`,
      };
    }
  },
};
