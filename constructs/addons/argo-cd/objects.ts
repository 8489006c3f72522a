import { quote, type AnyMap, type Issue } from "../../core";
import type { KubernetesObject } from "../../kubernetes/fields";
import type { IgnoredDifference } from "../definition";
import type { ArgoCdSpec } from "../settings";
import type { AddonPlan } from "../plan";

const API_VERSION = "argoproj.io/v1alpha1";
const THIS_CLUSTER = "https://kubernetes.default.svc";
// As Helm deletes. In the foreground Argo CD waits for each pod, and one with a volume never ends once its driver is gone.
const CASCADE = "resources-finalizer.argocd.argoproj.io/background";

export type Project = ArgoCdSpec & { readonly namespace: string };

export const sensitiveInApplication = {
  rule: "argo-cd/sensitive-variable",
  issue: (variable: string): Issue => ({
    message: `The sensitive variable ${quote(variable)} would stand in clear in an object of Argo CD, which is not a Secret.`,
    fix: 'Give the chart the name of a Secret that holds it, or set "delivery: helm" on this add-on.',
  }),
};

/** Argo CD names an OCI chart's registry without a scheme. */
function repoUrl(repository: string): string {
  return repository.replace(/^oci:\/\//, "");
}

export function projectObject({ project, namespace }: Project, repositories: readonly string[]): KubernetesObject {
  return {
    apiVersion: API_VERSION,
    kind: "AppProject",
    metadata: { name: project, namespace },
    spec: {
      description: "Cluster add-ons, managed by Keelson",
      sourceRepos: [...new Set(repositories.map(repoUrl))],
      // Operators bring CRDs, cluster roles and roles in others' namespaces, so only their sources can be limited.
      destinations: [{ server: THIS_CLUSTER, namespace: "*" }],
      clusterResourceWhitelist: [{ group: "*", kind: "*" }],
    },
  };
}

interface ApplicationOptions {
  /** `valuesObject`, or `values` as text. */
  readonly helm: AnyMap;
  readonly cascadeDelete: boolean;
  readonly ignoreDifferences: readonly IgnoredDifference[];
}

/** An Application, after the repository entry that an OCI chart needs. */
export function applicationObjects(project: Project, plan: AddonPlan, options: ApplicationOptions): KubernetesObject[] {
  const { chart, releaseName } = plan;
  const { helm, cascadeDelete, ignoreDifferences } = options;
  const ignores = ignoreDifferences.length > 0;
  const application = {
    apiVersion: API_VERSION,
    kind: "Application",
    metadata: { name: releaseName, namespace: project.namespace, ...(cascadeDelete && { finalizers: [CASCADE] }) },
    spec: {
      project: project.project,
      source: {
        repoURL: repoUrl(chart.repository),
        chart: chart.name,
        targetRevision: chart.version,
        helm: { releaseName, ...helm },
      },
      destination: { server: THIS_CLUSTER, namespace: plan.namespace },
      syncPolicy: {
        ...(project.autoSync && { automated: { prune: project.prune, selfHeal: project.selfHeal } }),
        // A client-side apply keeps each object in an annotation, which a CRD over 256 KiB does not fit.
        syncOptions: [
          "ServerSideApply=true",
          "CreateNamespace=true",
          ...(ignores ? ["RespectIgnoreDifferences=true"] : []),
        ],
        retry: { limit: project.retries, backoff: { duration: "10s", factor: 2, maxDuration: "3m" } },
      },
      ...(ignores && { ignoreDifferences }),
    },
  };
  return chart.repository.startsWith("oci://") ? [repositoryObject(project, plan), application] : [application];
}

function repositoryObject({ project, namespace }: Project, { chart, releaseName }: AddonPlan): KubernetesObject {
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: {
      name: `${releaseName}-repository`,
      namespace,
      labels: { "argocd.argoproj.io/secret-type": "repository" },
    },
    stringData: { type: "helm", name: releaseName, url: repoUrl(chart.repository), enableOCI: "true", project },
  };
}
