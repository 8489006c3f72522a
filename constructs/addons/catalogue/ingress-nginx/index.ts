import * as z from "zod";
import { valueAt, type Rule } from "../../../core";
import { fullName, selectorOf, shortName } from "../../../kubernetes/helm/chart";
import { CERTIFICATE, PROMETHEUS_RULE, SERVICE_MONITOR } from "../../../kubernetes/installable";
import { defineAddon, requesting, type AddonRuleSubject } from "../../definition";
import { derivedValues } from "../../plan";
import { awsLoadBalancerController, loadBalancerAnnotations } from "../aws-load-balancer-controller";

const unstatedScheme: Rule<AddonRuleSubject> = {
  name: "addons/unstated-scheme",
  severity: "error",
  summary: "An adopted ingress controller's load balancer could be replaced by one of another scheme.",
  *check({ options: { serviceType, scheme }, settings, cluster }) {
    if (cluster.platform === "kubernetes") return;
    if (!settings.adopt || serviceType !== "LoadBalancer" || scheme !== undefined) return;
    // Where `chartDefaults` keeps Keelson's annotations off the Service, its load balancer stays as it is.
    const derived = derivedValues({ definition: ingressNginx, settings }, cluster);
    if (valueAt(derived, ["controller", "service", "annotations"]) === undefined) return;
    yield {
      path: ["adopt"],
      message:
        "The scheme defaults to internal. If the running load balancer faces the internet, it would be replaced.",
      fix: 'State the "scheme" that it has now: "internal" or "internet-facing".',
    };
  },
};

const unenforcedScheme: Rule<AddonRuleSubject> = {
  name: "addons/unenforced-scheme",
  severity: "warning",
  summary: "An internal load balancer is asked for on a cluster whose cloud Keelson does not know.",
  *check({ options: { serviceType, scheme }, cluster }) {
    if (cluster.platform !== "kubernetes" || serviceType !== "LoadBalancer" || scheme !== "internal") return;
    yield {
      path: ["scheme"],
      message:
        "Each cloud has its own annotation for this, so here the load balancer may face the internet all the same.",
      fix: "Remove the key, and put your cloud's annotation in values.controller.service.annotations.",
    };
  },
};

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
  versions: ">=4.1.0 <5",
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
  crdsFolder: false,
  valueNames: () => require("./value-names.json"),
  chartSummary: () => require("./summary.json"),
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
