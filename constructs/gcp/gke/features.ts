// What GKE can add to a cluster.
import * as z from "zod";
import { list, literalName, quote, secondsOf, text, validated } from "../../core";
import { projectId } from "../fields";

const features = z.strictObject({
  /** The Gateway API's CRDs and GKE's Gateway controller. Defaults to true on Autopilot, else false. */
  gatewayApi: z.boolean().optional(),
  /** Costs by namespace and label in Cloud Billing. @default false */
  costAllocation: z.boolean().default(false),
  /** A DNS cache on each node. A change recreates the nodes. Autopilot always has it. */
  nodeLocalDns: z.boolean().optional(),
  /** The agent of Backup for GKE. */
  backup: z.boolean().optional(),
  /** The CSI driver that mounts Cloud Storage buckets. */
  gcsFuse: z.boolean().optional(),
  /** The CSI driver that mounts Secret Manager's secrets. @default false */
  secretManager: z.boolean().default(false),
  /** Whether the project's Binary Authorization policy decides which images may run. @default false */
  binaryAuthorization: z.boolean().default(false),
});

/** GKE takes no other component without this one. */
export const SYSTEM_COMPONENTS = "SYSTEM_COMPONENTS";
export const EXTRA_METRICS = ["APISERVER", "SCHEDULER", "CONTROLLER_MANAGER"] as const;
export const EXTRA_LOGS = [...EXTRA_METRICS, "KCP_SSHD", "KCP_CONNECTION", "KCP_HPA"] as const;
export const CONTROL_PLANE = [SYSTEM_COMPONENTS, ...EXTRA_METRICS] as const;

const LOGS = [SYSTEM_COMPONENTS, "WORKLOADS", ...EXTRA_LOGS] as const;

const logging = z.strictObject({
  /** What sends its logs to Cloud Logging. `SYSTEM_COMPONENTS` is added to any other. An empty list sends none. */
  components: z.array(z.enum(LOGS)),
});

/** What a new cluster collects, in the order that GKE reports. An older one lacks the last two metrics. */
export const DEFAULT_LOGS = [SYSTEM_COMPONENTS, "WORKLOADS"];
export const USUAL_METRICS = [
  "STORAGE",
  "HPA",
  "POD",
  "DAEMONSET",
  "DEPLOYMENT",
  "STATEFULSET",
  "CADVISOR",
  "KUBELET",
] as const;
export const DEFAULT_METRICS = [...USUAL_METRICS, "DCGM", "JOBSET"] as const;

const METRICS = [...CONTROL_PLANE, ...DEFAULT_METRICS] as const;

/** `SYSTEM_COMPONENTS` and the others, in the order of GKE's enums. GKE reports them so, and google 7 compares the order. */
export function inGkeOrder(components: readonly string[], kind: "logs" | "metrics"): string[] {
  const order: readonly string[] = kind === "logs" ? LOGS : METRICS;
  return [...new Set([SYSTEM_COMPONENTS, ...components])].sort((a, b) => order.indexOf(a) - order.indexOf(b));
}

const monitoring = z.strictObject({
  /** What sends its metrics to Cloud Monitoring, besides `SYSTEM_COMPONENTS`. @default [] */
  components: z.array(z.enum(METRICS)).default([]),
  /** Whether Managed Service for Prometheus collects metrics. @default true */
  managedPrometheus: z.boolean().default(true),
});

const notifications = z.strictObject({
  /** A Pub/Sub topic in the cluster's project. Without it, Keelson makes the topic `CLUSTER-notifications`. */
  topic: text(
    /^projects\/[^/]+\/topics\/[^/]+$/,
    "a Pub/Sub topic's full name",
    'Write "projects/PROJECT/topics/TOPIC".',
  ).optional(),
  /** The kinds of event to publish. Defaults to all. */
  events: list(z.enum(["UPGRADE_AVAILABLE_EVENT", "UPGRADE_EVENT", "UPGRADE_INFO_EVENT", "SECURITY_BULLETIN_EVENT"]), {
    min: 1,
  }).optional(),
});

export const featuresShape = {
  /** GKE's own add-ons. @default {} */
  features: features.prefault({}),
  /** Which logs GKE collects. Without it, GKE's defaults. */
  logging: logging.optional(),
  /** Which metrics GKE collects. Without it, GKE's defaults. */
  monitoring: monitoring.optional(),
  /** The group that holds the Google Groups which RBAC may name. Its address is `gke-security-groups@DOMAIN`. */
  googleGroups: text(
    /^gke-security-groups@[^@\s]+$/,
    "the group that GKE reads",
    'Write "gke-security-groups@" and your domain, and make your own groups members of that group.',
  ).optional(),
  /** Publishes upgrades and security bulletins to Pub/Sub. `false` turns that off again. */
  notifications: z.union([z.literal(false), notifications]).optional(),
  /** Registers the cluster with a Google Cloud fleet. To move it to another fleet, first remove this and apply. */
  fleetMembership: z
    .strictObject({
      /** The fleet's host project. Defaults to the cluster's project. */
      project: projectId.optional(),
    })
    .optional(),
};
export type FeaturesSpec = z.output<z.ZodObject<typeof featuresShape>>;

/** The APIs that these features call, without `.googleapis.com`. */
export function apisOfFeatures({ features, notifications, fleetMembership }: FeaturesSpec): string[] {
  return [
    ...(features.backup ? ["gkebackup"] : []),
    ...(features.gcsFuse ? ["storage"] : []),
    ...(features.secretManager ? ["secretmanager"] : []),
    ...(features.binaryAuthorization ? ["binaryauthorization"] : []),
    ...(notifications ? ["pubsub"] : []),
    ...(fleetMembership ? ["gkehub"] : []),
  ];
}

export const WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"] as const;

// GKE answers in UTC and to the second, so any other spelling would differ in every plan.
const instant = validated(z.string(), (value) =>
  !Number.isNaN(Date.parse(value)) && formatInstant(Date.parse(value)) === value
    ? undefined
    : { message: `${quote(value)} is not a time in UTC.`, fix: 'Write one such as "2027-11-25T00:00:00Z".' },
);

const exclusion = z.strictObject({
  /** When it begins, in UTC, such as `2027-11-25T00:00:00Z`. */
  start: instant,
  /** When it ends, in UTC. GKE refuses an end after that of support for the cluster's minor version. */
  end: instant,
  /** What is held back. @default "NO_UPGRADES" */
  scope: z.enum(["NO_UPGRADES", "NO_MINOR_UPGRADES", "NO_MINOR_OR_NODE_UPGRADES"]).default("NO_UPGRADES"),
});

export const maintenanceSchema = z.strictObject({
  /** When the window opens, in UTC, such as `03:00`. */
  start: literalName(/^([01]\d|2[0-3]):[0-5]\d$/, "a time of day", 'Write hours and minutes in UTC, such as "03:00".'),
  /** How long it stays open. @default "4h" */
  duration: literalName(/^(?=\d)(\d{1,3}h)?(\d{1,4}m)?$/, "a duration", 'Write one such as "4h" or "6h30m".').default(
    "4h",
  ),
  /** The days on which it opens, in UTC. Defaults to every day. */
  days: list(z.enum(WEEKDAYS), { min: 1 }).optional(),
  /** Periods without automatic upgrades, by name. Remove them before you remove `maintenance`, or they stay in force. @default {} */
  exclusions: z.record(z.string(), exclusion).default({}),
});
export type MaintenanceSpec = z.output<typeof maintenanceSchema>;

/** The first window, on a fixed day in the past so that the output never changes, and the rule that repeats it. */
export function recurringWindow({ start, duration, days = [...WEEKDAYS] }: MaintenanceSpec): {
  startTime: string;
  endTime: string;
  recurrence: string;
} {
  const opens = Date.parse(`2024-01-01T${start}:00Z`);
  const codes = WEEKDAYS.filter((day) => days.includes(day)).map((day) => day.slice(0, 2).toUpperCase());
  return {
    startTime: formatInstant(opens),
    endTime: formatInstant(opens + secondsOf(duration) * 1000),
    recurrence: `FREQ=WEEKLY;BYDAY=${codes.join(",")}`,
  };
}

function formatInstant(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace(/\.\d+Z$/, "Z");
}
