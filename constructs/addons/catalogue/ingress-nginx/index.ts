import * as z from "zod";
import { valueAt } from "../../../core/maps";
import { fullName, selectorOf, shortName } from "../../../kubernetes/helm/chart-names";
import { CERTIFICATE, PROMETHEUS_RULE, SERVICE_MONITOR } from "../../../kubernetes/installable";
import { defineAddon } from "../../definition";
import { requesting } from "../../option-fields";
import { awsLoadBalancerController } from "../aws-load-balancer-controller";
import { loadBalancerAnnotations } from "../aws-load-balancer-controller/annotations";
import { unenforcedScheme, unstatedScheme } from "./rules";

const NAME = "ingress-nginx";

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
  pods: [
    { at: "controller", defaults: requesting("100m", "90Mi") },
    "controller.admissionWebhooks.patch",
    { at: "defaultBackend", defaults: { enabled: false } },
  ],
  images: Object.entries(IMAGES).map(([at, path]) => ({
    name: `registry.k8s.io/${path}`,
    at: `${at}.image`,
    registryAt: `${at}.registry`,
  })),
  intercepts: ["Ingress"],
  webhookPorts: [8443],
  webhookPortAt: "controller.admissionWebhooks.port",
  newestKubernetes: "1.35",
  retired: {
    since: "March 2026, and was tested only up to Kubernetes 1.35",
    successor: "a Gateway API implementation, such as envoy-gateway or aws-load-balancer-controller",
  },
  rules: [unstatedScheme, unenforcedScheme],
  waitsFor: ({ options }) => (options.serviceType === "LoadBalancer" ? [awsLoadBalancerController.name] : []),
  apiNeeds: [
    { ...SERVICE_MONITOR, when: ["controller.metrics.enabled", "controller.metrics.serviceMonitor.enabled"] },
    { ...PROMETHEUS_RULE, when: ["controller.metrics.enabled", "controller.metrics.prometheusRule.enabled"] },
    { ...CERTIFICATE, when: ["controller.admissionWebhooks.certManager.enabled"] },
  ],
  valueNames: () => require("./value-names.json"),
  values: ({ cluster, options: { serviceType, scheme = "internal" }, overrides }) => {
    // The chart asks for IPv4, which such a cluster refuses.
    const family = cluster.ipFamily === "ipv6" && { ipFamilies: ["IPv6"] };
    // The chart's second Service is internal only in name. It gets no load balancer type, which must never change.
    const internal = Object.entries(loadBalancerAnnotations(cluster, "internal")).filter(([, value]) =>
      /^(internal|true|dualstack)$/i.test(value),
    );
    const hasSecond = Boolean(valueAt(overrides, ["controller", "service", "internal", "enabled"]));
    return {
      controller: {
        service: {
          type: serviceType,
          ...family,
          ...(serviceType === "LoadBalancer" && { annotations: loadBalancerAnnotations(cluster, scheme) }),
          ...(hasSecond && { internal: { ...family, annotations: Object.fromEntries(internal) } }),
        },
      },
    };
  },
  scrapeValues: () => ({ controller: { metrics: { enabled: true, serviceMonitor: { enabled: true } } } }),
  workloads: (context) => [
    {
      kind: "Deployment",
      name: `${fullName(context, NAME)}-controller`,
      selector: selectorOf(context, shortName(context, NAME), "controller"),
    },
  ],
});
