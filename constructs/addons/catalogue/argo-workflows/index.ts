import { fullName, selectorOf, shortName } from "../../../kubernetes/helm/chart-names";
import { defineAddon } from "../../definition";

const NAME = "argo-workflows";
const IMAGES = { controller: "workflow-controller", executor: "argoexec", server: "argocli" };

export const argoWorkflows = defineAddon({
  name: NAME,
  summary: "Runs workflows, such as those that make Cluster API clusters.",
  chart: { repository: "https://argoproj.github.io/argo-helm", name: NAME, version: "1.0.18" },
  namespace: "argo",
  serviceAccount: { name: "argo-workflows-workflow-controller", at: "controller.serviceAccount" },
  pods: ["controller", "server"],
  images: Object.entries(IMAGES).map(([key, name]) => ({
    name: `quay.io/argoproj/${name}`,
    at: `${key}.image.repository`,
    registryAt: `${key}.image.registry`,
  })),
  apiGroups: ["argoproj.io"],
  // The full CRDs come from a Job that downloads them, which no mirror covers. These are in the chart.
  values: () => ({ crds: { full: false } }),
  workloads: (context) =>
    ["workflow-controller", "server"].map((part) => ({
      kind: "Deployment",
      name: `${fullName(context, NAME)}-${part}`,
      selector: selectorOf(context, `${shortName(context, NAME)}-${part}`),
    })),
});
