// What GKE can add to a cluster. Nothing here has a default, so GKE's own applies until a key is given.
import * as z from "zod";
import { list, text } from "../../core/fields";
import { projectId } from "../fields";

const features = z.strictObject({
  /** The Gateway API's CRDs and GKE's Gateway controller. */
  gatewayApi: z.boolean().optional(),
  /** Costs by namespace and label in Cloud Billing. */
  costAllocation: z.boolean().optional(),
  /** A DNS cache on each node. A change recreates the nodes. Autopilot always has it. */
  nodeLocalDns: z.boolean().optional(),
  /** The agent of Backup for GKE. */
  backup: z.boolean().optional(),
  /** The CSI driver that mounts Cloud Storage buckets. */
  gcsFuse: z.boolean().optional(),
  /** The CSI driver that mounts Secret Manager's secrets. */
  secretManager: z.boolean().optional(),
  /** Whether the project's Binary Authorization policy decides which images may run. */
  binaryAuthorization: z.boolean().optional(),
});

/** GKE takes no other component without this one. */
export const SYSTEM_COMPONENTS = "SYSTEM_COMPONENTS";
export const CONTROL_PLANE = [SYSTEM_COMPONENTS, "APISERVER", "SCHEDULER", "CONTROLLER_MANAGER"] as const;

const logging = z.strictObject({
  /** What sends its logs to Cloud Logging. `SYSTEM_COMPONENTS` is added to any other. An empty list sends none. */
  components: z.array(z.enum([...CONTROL_PLANE, "WORKLOADS", "KCP_CONNECTION", "KCP_SSHD", "KCP_HPA"])),
});

const METRICS = [
  ...CONTROL_PLANE,
  ...(["STORAGE", "HPA", "POD", "DAEMONSET", "DEPLOYMENT", "STATEFULSET", "JOBSET"] as const),
  ...(["KUBELET", "CADVISOR", "DCGM"] as const),
] as const;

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
  /** GKE's own add-ons. To turn one off again, write `false`: removing the key leaves it as it is. @default {} */
  features: features.default({}),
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
  /** Registers the cluster with a Google Cloud fleet. */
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
