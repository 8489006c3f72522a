import * as z from "zod";
import { unlessEmpty, type Rule } from "../../../core";
import { selectorOf, shortName } from "../../../kubernetes/helm/chart";
import { GATEWAY_API } from "../../../kubernetes/installable";
import { defineAddon, requesting, type AddonRuleSubject } from "../../definition";
import { loadBalancerAnnotations } from "../aws-load-balancer-controller";

const NAME = "envoy-gateway";
const CHART = "gateway-helm";

/** The chart takes these two only with their tags, which belong to its version. */
const TAGGED_IMAGES = {
  envoyProxy: "docker.io/envoyproxy/envoy:distroless-v1.39.0",
  ratelimit: "docker.io/envoyproxy/ratelimit:17b1956c",
};

const ownsNamespace: Rule<AddonRuleSubject> = {
  name: "addons/chart-owns-namespace",
  severity: "error",
  summary: "A chart would own its namespace, so removing the add-on would delete everything in it.",
  *check({ overrides }) {
    if (overrides.createNamespace !== true) return;
    yield {
      path: ["values", "createNamespace"],
      message: "The chart would own the namespace, so removing the add-on would delete everything in it.",
      fix: 'Remove it: Keelson creates the namespace. If it was applied, first annotate the namespace with "helm.sh/resource-policy=keep" and "argocd.argoproj.io/sync-options=Prune=false".',
    };
  },
};

export const envoyGateway = defineAddon({
  name: NAME,
  summary: "Adds the Gateway API, and serves Gateways with Envoy. It is the way off ingress-nginx.",
  chart: { repository: "oci://docker.io/envoyproxy", name: CHART, version: "v1.9.0" },
  namespace: "envoy-gateway-system",
  options: {
    /** Who can reach a Gateway's load balancer on AWS or GKE, unless an EnvoyProxy of yours applies. @default "internal" */
    scheme: z.enum(["internal", "internet-facing"]).default("internal"),
  },
  pods: [
    {
      at: "deployment.pod",
      resourcesAt: "deployment.envoyGateway.resources",
      replicasAt: "deployment.replicas",
      defaults: requesting("100m", "256Mi"),
    },
    "certgen.job",
    "config.envoyGateway.envoyProxy.provider.kubernetes.envoyDeployment.pod",
  ],
  images: [{ name: "docker.io/envoyproxy/gateway", at: "deployment.envoyGateway.image.repository" }],
  apiGroups: [GATEWAY_API, "gateway.networking.x-k8s.io", "gateway.envoyproxy.io"],
  webhookPorts: [9443],
  rules: [ownsNamespace],
  valueNames: () => require("./value-names.json"),
  values: ({ cluster, options, mirrored }) => {
    const annotations = unlessEmpty(loadBalancerAnnotations(cluster, options.scheme));
    const provider = { type: "Kubernetes", ...(annotations && { kubernetes: { envoyService: { annotations } } }) };
    const images = Object.entries(TAGGED_IMAGES)
      .filter(([, image]) => mirrored(image) !== image)
      .map(([key, image]) => [key, { image: mirrored(image) }]);
    return {
      config: { envoyGateway: { envoyProxy: { provider, ...(cluster.ipFamily === "ipv6" && { ipFamily: "IPv6" }) } } },
      ...(images.length > 0 && { global: { images: Object.fromEntries(images) } }),
    };
  },
  workloads: (context) => [
    {
      kind: "Deployment",
      name: NAME,
      selector: { "control-plane": NAME, ...selectorOf(context, shortName(context, CHART)) },
    },
  ],
});
