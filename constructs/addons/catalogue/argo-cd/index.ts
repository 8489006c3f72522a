import type { Rule } from "../../../core";
import { selectorOf } from "../../../kubernetes/helm/chart";
import { CERTIFICATE, HTTP_ROUTE, SERVICE_MONITOR } from "../../../kubernetes/installable";
import { defineAddon, type AddonRuleSubject } from "../../definition";

const selfDelivery: Rule<AddonRuleSubject> = {
  name: "argo-cd/self-delivery",
  severity: "error",
  summary: "Argo CD is asked to install itself.",
  *check({ settings }) {
    if (settings.delivery !== "argo-cd") return;
    yield {
      path: ["delivery"],
      message: "Nothing would be running to sync the Application that installs Argo CD.",
      fix: "Remove the key. Argo CD always arrives by Helm.",
    };
  },
};

const SERVERS = [
  "applicationset-controller",
  "dex-server",
  "notifications-controller",
  "redis",
  "repo-server",
  "server",
];

export const argoCd = defineAddon({
  name: "argo-cd",
  summary: "Syncs Applications from git and chart repositories. It always arrives by Helm.",
  chart: { repository: "https://argoproj.github.io/argo-helm", name: "argo-cd", version: "10.1.1" },
  versions: ">=6.0.0 <11",
  namespace: "argocd",
  pods: [
    "controller",
    "server",
    "repoServer",
    "applicationSet",
    "notifications",
    "dex",
    "redis",
    "redisSecretInit",
  ].map((own) => ({ at: "global", own })),
  avoidsSystemNodes: true,
  images: [
    { name: "quay.io/argoproj/argocd", at: "global.image.repository" },
    { name: "ghcr.io/dexidp/dex", at: "dex.image.repository" },
    { name: "ecr-public.aws.com/docker/library/redis", at: "redis.image.repository" },
  ],
  apiGroups: ["argoproj.io"],
  apiKinds: ["Application", "ApplicationSet", "AppProject"],
  helmOnly: true,
  rules: [selfDelivery],
  apiNeeds: [
    ...["server", "applicationSet"].flatMap((part) => [
      { ...CERTIFICATE, when: [`${part}.certificate.enabled`] },
      { ...HTTP_ROUTE, when: [`${part}.httproute.enabled`] },
    ]),
    ...["controller", "server", "repoServer", "applicationSet", "notifications", "dex", "redis"].map((part) => ({
      ...SERVICE_MONITOR,
      when: [`${part}.metrics.serviceMonitor.enabled`],
      isOptional: true,
    })),
  ],
  crdsFolder: false,
  valueNames: () => require("./value-names.json"),
  chartSummary: () => require("./summary.json"),
  // The names in Argo CD's own manifests, which its command line assumes.
  values: () => ({ fullnameOverride: "argocd" }),
  scrapeValues: () =>
    Object.fromEntries(
      ["controller", "server", "repoServer", "applicationSet"].map((part) => [
        part,
        { metrics: { enabled: true, serviceMonitor: { enabled: true } } },
      ]),
    ),
  workloads: (context) =>
    ["application-controller", ...SERVERS].map((part) => ({
      kind: SERVERS.includes(part) ? "Deployment" : "StatefulSet",
      name: `argocd-${part}`,
      selector: part === "redis" ? { "app.kubernetes.io/name": "argocd-redis" } : selectorOf(context, `argocd-${part}`),
    })),
});
