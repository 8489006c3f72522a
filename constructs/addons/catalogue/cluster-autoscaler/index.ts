import * as z from "zod";
import { actions } from "../../../aws/deploy-permissions";
import { isToken, known, valueAt, type Rule } from "../../../core";
import { fullName, selectorOf, shortName } from "../../../kubernetes/helm/chart";
import { PROMETHEUS_RULE, SERVICE_MONITOR } from "../../../kubernetes/installable";
import { defineAddon, type AddonRuleSubject } from "../../definition";

/** The newest release for each Kubernetes version. It embeds that version's scheduler, so no other will do. */
const AUTOSCALER_RELEASES: Readonly<Record<string, string>> = {
  "1.25": "1.25.3",
  "1.26": "1.26.8",
  "1.27": "1.27.8",
  "1.28": "1.28.7",
  "1.29": "1.29.5",
  "1.30": "1.30.7",
  "1.31": "1.31.5",
  "1.32": "1.32.7",
  "1.33": "1.33.6",
  "1.34": "1.34.5",
  "1.35": "1.35.2",
  "1.36": "1.36.1",
};

const untestedAutoscaler: Rule<AddonRuleSubject> = {
  name: "addons/untested-autoscaler",
  severity: "warning",
  summary: "Keelson knows no Cluster Autoscaler release for the cluster's Kubernetes version.",
  *check({ overrides, cluster }) {
    const version = known(cluster.kubernetesVersion)?.split(".", 2).join(".");
    if (version === undefined || version in AUTOSCALER_RELEASES) return;
    if (valueAt(overrides, ["image", "tag"]) !== undefined) return;
    yield {
      path: [],
      message: `Keelson knows no release for Kubernetes ${version}, and assumes the image v${version}.0.`,
      fix: `Set values.image.tag to the newest v${version} release.`,
    };
  },
};

const NAME = "cluster-autoscaler";

function imageTag(kubernetesVersion: string): string {
  const minor = isToken(kubernetesVersion) ? kubernetesVersion : kubernetesVersion.split(".", 2).join(".");
  return `v${AUTOSCALER_RELEASES[minor] ?? `${minor}.0`}`;
}

export const clusterAutoscaler = defineAddon({
  name: NAME,
  summary: "Resizes the cluster's node groups to fit its pods.",
  chart: { repository: "https://kubernetes.github.io/autoscaler", name: NAME, version: "9.59.0" },
  versions: ">=9.38.0 <10",
  namespace: "kube-system",
  notOnFargate: "has no Auto Scaling group to resize",
  builtIntoAutoMode: "scales its nodes itself, and has no Auto Scaling group to resize",
  options: {
    /** Whether to stop it and keep everything else, as a step on the way to Karpenter. @default false */
    paused: z.boolean().default(false),
  },
  runsOn: "aws",
  serviceAccount: { name: NAME, at: "rbac.serviceAccount" },
  images: [{ name: `registry.k8s.io/autoscaling/${NAME}`, at: "image.repository" }],
  singleton: NAME,
  newestKubernetes: Object.keys(AUTOSCALER_RELEASES).at(-1),
  clusterNameArgument: /k8s\.io\/cluster-autoscaler\/(?!enabled\b)([\w-]+)/,
  clusterNameAt: ({ overrides }) =>
    valueAt(overrides, ["autoDiscovery", "tags"]) ? undefined : "autoDiscovery.clusterName",
  rules: [untestedAutoscaler],
  apiNeeds: [
    { ...SERVICE_MONITOR, when: ["serviceMonitor.enabled"] },
    { ...PROMETHEUS_RULE, when: ["prometheusRule.enabled"] },
  ],
  crdsFolder: false,
  valueNames: () => require("./value-names.json"),
  chartSummary: () => require("./summary.json"),
  values: ({ cluster, options }) => ({
    // The names in the project's own manifest, so that Helm meets a copy from kubectl instead of adding a second.
    fullnameOverride: NAME,
    autoDiscovery: { clusterName: cluster.name },
    awsRegion: cluster.region,
    image: { tag: imageTag(cluster.kubernetesVersion) },
    replicaCount: options.paused ? 0 : 1,
    extraArgs: { "balance-similar-node-groups": true, expander: "least-waste" },
  }),
  statements: ({ cluster: { name, partition, region, accountId } }) => [
    {
      sid: "Discover",
      actions: [
        ...actions(
          "autoscaling",
          `DescribeAutoScalingGroups DescribeAutoScalingInstances DescribeLaunchConfigurations
           DescribeScalingActivities`,
        ),
        ...actions(
          "ec2",
          "DescribeImages DescribeInstanceTypes DescribeLaunchTemplateVersions GetInstanceTypesFromInstanceRequirements",
        ),
      ],
      resources: ["*"],
    },
    {
      // How it learns the labels and taints of a managed group that has no node.
      sid: "ScaleFromZero",
      actions: ["eks:DescribeNodegroup"],
      resources: [`arn:${partition}:eks:${region}:${accountId}:nodegroup/${name}/*/*`],
    },
    {
      sid: "ResizeOwnGroups",
      actions: actions("autoscaling", "SetDesiredCapacity TerminateInstanceInAutoScalingGroup"),
      resources: [`arn:${partition}:autoscaling:${region}:${accountId}:autoScalingGroup:*:autoScalingGroupName/*`],
      // Discovery ignores the tag's value, so this does too.
      conditions: { Null: { [`aws:ResourceTag/k8s.io/cluster-autoscaler/${name}`]: "false" } },
    },
  ],
  scrapeValues: ({ namespace }) => ({ serviceMonitor: { enabled: true, namespace } }),
  workloads: (context) => [
    {
      kind: "Deployment",
      name: context.overrides.fullnameOverride ? fullName(context, NAME) : NAME,
      selector: selectorOf(context, shortName(context, `aws-${NAME}`)),
    },
  ],
});
