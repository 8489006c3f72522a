import * as z from "zod";
import { fullName, selectorOf, shortName } from "../../../kubernetes/helm/chart-names";
import { CERTIFICATE, PROMETHEUS_RULE, SERVICE_MONITOR } from "../../../kubernetes/order/apis";
import { defineAddon, type AddonCluster } from "../../definition";
import { unenforcedScheme, unstatedScheme } from "./rules";

const NAME = "ingress-nginx";
const CONTROLLER = "aws-load-balancer-controller";
const AWS = "service.beta.kubernetes.io/aws-load-balancer";

const IMAGES = {
  "controller.image": `${NAME}/controller`,
  "controller.admissionWebhooks.patch.image": `${NAME}/kube-webhook-certgen`,
  "defaultBackend.image": "defaultbackend-amd64",
};

export const ingressNginx = defineAddon({
  name: NAME,
  summary: "Serves Ingresses with NGINX. Its project is retired and gets no fixes.",
  chart: { repository: `https://kubernetes.github.io/${NAME}`, name: NAME, version: "4.15.1" },
  namespace: NAME,
  options: {
    /** How traffic reaches it. @default "LoadBalancer" */
    serviceType: z.enum(["LoadBalancer", "NodePort", "ClusterIP"]).default("LoadBalancer"),
    /** Who can reach its load balancer on AWS or GKE. Defaults to `internal`. */
    scheme: z.enum(["internal", "internet-facing"]).optional(),
  },
  serviceAccount: { name: NAME, at: "serviceAccount" },
  pods: ["controller", "controller.admissionWebhooks.patch", "defaultBackend"],
  images: Object.entries(IMAGES).map(([at, path]) => ({
    name: `registry.k8s.io/${path}`,
    at: `${at}.image`,
    registryAt: `${at}.registry`,
  })),
  intercepts: ["Ingress"],
  webhookPorts: [8443],
  webhookPortAt: "controller.admissionWebhooks.port",
  retired: {
    since: "March 2026, and was tested only up to Kubernetes 1.35",
    successor: "a Gateway API implementation, such as aws-load-balancer-controller",
  },
  rules: [unstatedScheme, unenforcedScheme],
  waitsFor: ({ options }) => (options.serviceType === "LoadBalancer" ? [CONTROLLER] : []),
  apiNeeds: [
{ ...SERVICE_MONITOR, when: ["controller.metrics.enabled", "controller.metrics.serviceMonitor.enabled"],  },
{ ...PROMETHEUS_RULE, when: ["controller.metrics.enabled", "controller.metrics.prometheusRule.enabled"],  },
{ ...CERTIFICATE, when: ["controller.admissionWebhooks.certManager.enabled"],  },
],
  valueNames: () => require("./value-names.json"),
  values: ({ cluster, options: { serviceType, scheme = "internal" } }) => ({
    controller: {
      service: {
        type: serviceType,
        ...(serviceType === "LoadBalancer" && { annotations: annotations(cluster, scheme) }),
      },
    },
  }),
  workloads: (context) => [
    {
      kind: "Deployment",
      name: `${fullName(context, NAME)}-controller`,
      selector: selectorOf(context, shortName(context, NAME), "controller"),
    },
  ],
});

// The two AWS controllers default to opposite schemes and read different annotations, so both are told.
function annotations({ platform, addons }: AddonCluster, scheme: string): Record<string, string> {
  const isInternal = scheme === "internal";
  if (platform === "kubernetes") return {};
  if (platform === "gke") return isInternal ? { "networking.gke.io/load-balancer-type": "Internal" } : {};
  return {
    [`${AWS}-type`]: "nlb",
    ...(addons.includes(CONTROLLER) && { [`${AWS}-type`]: "external", [`${AWS}-nlb-target-type`]: "ip" }),
    [`${AWS}-scheme`]: scheme,
    ...(isInternal && { [`${AWS}-internal`]: "true" }),
  };
}
