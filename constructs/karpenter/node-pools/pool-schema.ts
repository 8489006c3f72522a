// The `spec` of Karpenter's v1 NodePool, as of Karpenter 1.14.1.
import * as z from "zod";
import { list, quote, text, validated, wholeNumber } from "../../core";
import { labelKey, labels, labelValue, objectName, taint } from "../../kubernetes/fields";
import { boundedMap, durationOf, INT32_MAX, amountIssue } from "./fields";

export const NODE_CLASS_GROUP = "karpenter.k8s.aws";
export const NODE_CLASS_KIND = "EC2NodeClass";

const durationOrNever = durationOf(
  /^((\d+[smh])+|Never)$/,
  'Write whole hours, minutes and seconds, such as "30s" or "720h", or "Never".',
);

export const requirement = z.strictObject({
  /** The node label to judge, such as `karpenter.sh/capacity-type`. */
  key: labelKey,
  /** How the label relates to the values. `Gte` and `Lte` need Karpenter 1.9. */
  operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte"]),
  /** The values: some for `In` and `NotIn`, one whole number for a comparison, and none otherwise. */
  values: z.array(labelValue).optional(),
  /** How many different values of this label must remain to choose from when a node is launched. */
  minValues: wholeNumber(1, 50).optional(),
});
const poolTaint = z.strictObject({
  ...taint.shape,
  /** When the taint was put on. Kubernetes sets this itself. */
  timeAdded: validated(z.string(), (value) =>
    z.iso.datetime({ offset: true }).safeParse(value).success
      ? undefined
      : { message: `${quote(value)} is not a point in time.`, fix: 'Write one such as "2026-01-31T12:00:00Z".' },
  ).optional(),
});

const budgetNodes = validated(z.string(), (value) => {
  if (/^(100|\d{1,2})%$/.test(value) || (/^\d+$/.test(value) && Number(value) <= INT32_MAX)) return undefined;
  return {
    message: `${quote(value)} is neither a number of nodes nor a whole percentage up to 100.`,
    fix: /^\d{3,}%$/.test(value) ? 'Write "100%" to allow all nodes at once.' : 'Write one such as "5" or "10%".',
  };
});

const budget = z.strictObject({
  /** How many of the pool's nodes may be on their way out at once, as a number or a percentage. @default "10%" */
  nodes: budgetNodes.optional(),
  /** The reasons for disruption that this budget holds for. Without it, all of them. */
  reasons: list(z.enum(["Underutilized", "Empty", "Drifted"]), { max: 50 }).optional(),
  /** When the budget starts to hold, in cron syntax and UTC. Without it, the budget always holds. */
  schedule: text(
    /^(@(annually|yearly|monthly|weekly|daily|midnight|hourly)$|(\S+[ \t]+){4}\S)/,
    "a schedule",
    'Write five cron fields, such as "0 9 * * mon-fri", or one such as "@daily".',
  ).optional(),
  /** How long the budget holds each time its schedule fires, in hours and minutes. */
  duration: durationOf(/^(\d+[hm]|\d+h\d+m)(0s)?$/, 'Write hours and minutes, such as "8h" or "1h30m".').optional(),
});
export type Budget = z.output<typeof budget>;

const weight = validated(z.number(), (value) => {
  if (Number.isInteger(value) && value >= 1 && value <= 100) return undefined;
  const fix = value === 0 ? "Remove the key: a pool with no weight comes last." : "Write a whole number from 1 to 100.";
  return { message: `${value} is not a weight from 1 to 100.`, fix };
});

export const nodePoolSchema = z.strictObject({
  /** What every node of the pool is like. */
  template: z.strictObject({
    /** Labels and annotations for the nodes. */
    metadata: z
      .strictObject({
        /** Labels that every node gets. */
        labels: boundedMap(labels, 100).optional(),
        /** Annotations that every node gets. */
        annotations: z.record(labelKey, z.string()).optional(),
      })
      .optional(),
    /** The nodes' class, limits on what may be launched, taints and lifetime. */
    spec: z.strictObject({
      /** The node class that holds the AWS settings of these nodes. */
      nodeClassRef: z.strictObject({
        /** The class's API group. @default "karpenter.k8s.aws" */
        group: z.literal(NODE_CLASS_GROUP).optional(),
        /** The class's kind. @default "EC2NodeClass" */
        kind: z.literal(NODE_CLASS_KIND).optional(),
        /** The class's name: a key of `nodeClasses`. */
        name: objectName,
      }),
      /** Conditions on node labels, all of which an instance must meet. An empty list allows any on-demand or Spot instance. */
      requirements: list(requirement, { max: 100 }),
      /** Taints that stay on every node. */
      taints: z.array(poolTaint).optional(),
      /** Taints that something on the node, such as a CNI agent, removes once it is ready. Pods need not tolerate them. */
      startupTaints: z.array(poolTaint).optional(),
      /** The age at which a node is replaced, or `Never`. @default "720h" */
      expireAfter: durationOrNever.optional(),
      /** How long a node may drain before its pods are deleted by force. Without it, Karpenter waits for ever. */
      terminationGracePeriod: durationOf(
        /^(\d+[smh])+$/,
        'Write whole hours, minutes and seconds, such as "48h", or remove the key to wait for ever.',
      ).optional(),
    }),
  }),
  /** When and how fast Karpenter may take nodes away. */
  disruption: z
    .strictObject({
      /** Which nodes may be consolidated. `Balanced` needs Karpenter 1.14. @default "WhenEmptyOrUnderutilized" */
      consolidationPolicy: z.enum(["WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced"]).optional(),
      /** How long a node's pods must have stayed the same before it is consolidated, or `Never`. @default "0s" */
      consolidateAfter: durationOrNever.optional(),
      /** Caps on voluntary disruption; the strictest one that holds wins. @default [{ nodes: "10%" }] */
      budgets: list(budget, { max: 50 }).optional(),
    })
    .optional(),
  /** The most that the pool's nodes may add up to, by resource: `cpu`, `memory`, `nodes`, `nvidia.com/gpu` and so on. */
  limits: z.record(labelKey, validated(z.union([z.number(), z.string()]), amountIssue)).optional(),
  /** From 1 to 100. Of the pools that fit a pod, the heaviest is tried first; one with no weight comes last. */
  weight: weight.optional(),
  /** A fixed number of nodes, kept whatever the pods need. It takes Karpenter 1.8 and its `staticCapacity` feature gate. */
  replicas: wholeNumber(0).optional(),
});
export type NodePoolSpec = z.output<typeof nodePoolSchema>;
