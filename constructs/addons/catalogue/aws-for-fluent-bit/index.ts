import * as z from "zod";
import { actions } from "../../../aws/deploy-permissions";
import { text, valueAt, type Rule } from "../../../core";
import { fullName, selectorOf, shortName } from "../../../kubernetes/helm/chart";
import { SERVICE_MONITOR } from "../../../kubernetes/installable";
import {
  defineAddon,
  EVERY_TAINT,
  hasOwnPermissions,
  type AddonContext,
  type AddonRuleSubject,
} from "../../definition";

const otherLogGroup: Rule<AddonRuleSubject> = {
  name: "addons/other-log-group",
  severity: "error",
  summary: "A chart value sends Fluent Bit's logs to a group that its role may not write to.",
  *check({ overrides, options, settings }) {
    if (hasOwnPermissions(settings)) return;
    for (const key of ["logGroupName", "logGroupTemplate"]) {
      const value = valueAt(overrides, ["cloudWatchLogs", key]);
      if (!value || value === options.logGroup) continue;
      yield {
        path: ["values", "cloudWatchLogs", key],
        message: 'The role may write only to the add-on\'s "logGroup", so these logs would be lost.',
        fix: 'Set "logGroup" instead, or allow the other groups under "statements".',
      };
    }
  },
};

const NAME = "aws-for-fluent-bit";

/** The chart's own, but for the address: on 0.0.0.0 the liveness probe is refused, and the pod restarts for ever. */
const IPV6_SERVICE = `HTTP_Server On
HTTP_Listen [::]
HTTP_PORT 2020
Health_Check On
HC_Errors_Count 5
HC_Retry_Failure_Count 5
HC_Period 5
`;

/** The periods that CloudWatch Logs accepts. */
const RETENTION_DAYS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
] as const;

export const awsForFluentBit = defineAddon({
  name: NAME,
  summary: "Sends the logs of every container to CloudWatch Logs.",
  chart: { repository: "https://aws.github.io/eks-charts", name: NAME, version: "0.2.0" },
  versions: ">=0.1.33 <1",
  namespace: "kube-system",
  notOnFargate: "runs no DaemonSet",
  options: {
    /** The one log group that it creates and may write to. Defaults to `/aws/eks/CLUSTER/containers`. */
    logGroup: text(/^[\w./#-]{1,512}$/, "a log group's name", 'Use letters, digits and "_-/.#".').optional(),
    /** How many days a log group that it creates keeps its events. @default 30 */
    retentionDays: z.literal(RETENTION_DAYS).default(30),
  },
  runsOn: "aws",
  // Images can from 2.32.5 (aws/aws-for-fluent-bit#784), and the charts before this one have 2.32.2.
  podIdentitySince: "0.2.0",
  serviceAccount: { name: NAME, at: "serviceAccount", podAnnotationsAt: "annotations" },
  images: [{ name: `public.ecr.aws/aws-observability/${NAME}`, at: "image.repository" }],
  apiNeeds: [{ ...SERVICE_MONITOR, when: ["serviceMonitor.enabled"], isOptional: true }],
  rules: [otherLogGroup],
  crdsFolder: false,
  valueNames: () => require("./value-names.json"),
  chartSummary: () => require("./summary.json"),
  values: (context) => ({
    cloudWatchLogs: {
      region: context.cluster.region,
      logGroupName: logGroupOf(context),
      logRetentionDays: context.options.retentionDays,
    },
    ...(context.cluster.ipFamily === "ipv6" && { service: { extraService: IPV6_SERVICE } }),
    tolerations: [EVERY_TAINT],
    nodeSelector: { "kubernetes.io/os": "linux" },
    // Fargate runs no DaemonSet, and Helm would wait for the pods that stay pending there.
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [
            { matchExpressions: [{ key: "eks.amazonaws.com/compute-type", operator: "NotIn", values: ["fargate"] }] },
          ],
        },
      },
    },
  }),
  scrapeValues: () => ({ serviceMonitor: { enabled: true } }),
  statements: (context) => {
    const { partition, region, accountId } = context.cluster;
    const group = `arn:${partition}:logs:${region}:${accountId}:log-group:${logGroupOf(context)}`;
    return [
      {
        sid: "WriteLogs",
        actions: actions("logs", "CreateLogGroup CreateLogStream PutLogEvents PutRetentionPolicy"),
        resources: [group, `${group}:*`],
      },
    ];
  },
  workloads: (context) => {
    const name = fullName(context, NAME);
    return [
      { kind: "DaemonSet", name, selector: selectorOf({ ...context, releaseName: name }, shortName(context, NAME)) },
    ];
  },
});

function logGroupOf({ options, cluster }: AddonContext<{ logGroup?: string }>): string {
  return options.logGroup ?? `/aws/eks/${cluster.name}/containers`;
}
