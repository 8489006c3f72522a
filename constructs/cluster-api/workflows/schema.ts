// The settings that the workflows share: where they run, with which programs, and where they report.
import * as z from "zod";
import { literalName, someText, text, wholeNumber } from "../../core";
import { namespaceName, objectName } from "../../kubernetes/fields";
import { STATUS_WORKFLOW } from "../names";

/** A duration that a script counts down, and so cannot be a token. */
export const deadline = literalName(
  /^(?=.*[1-9])(\d+h)?(\d+m)?(\d+s)?$/,
  "a duration longer than zero",
  'Write hours, minutes and seconds, such as "90s", "20m" or "1h30m".',
);

const image = text(
  /^\S+(:(?!latest$)\w[\w.-]*|@sha256:[0-9a-f]{64})$/,
  "an image with a fixed tag or digest",
  'Write one such as "registry.example.com/tools:1.2.3".',
);

// Kubernetes' own kubectl image has no shell, and Helm publishes no image. These projects build both into theirs.
const imagesSchema = z.strictObject({
  /** An image with `sh` and `kubectl`. @default "ghcr.io/fluxcd/flux-cli:v2.9.4" */
  kubectl: image.default("ghcr.io/fluxcd/flux-cli:v2.9.4"),
  /** An image with `sh`, Helm 4 and `kustomize`. @default "quay.io/argoproj/argocd:v3.5.1" */
  helm: image.default("quay.io/argoproj/argocd:v3.5.1"),
  /** An image with `sh` and `curl`, for reports over HTTP. @default "quay.io/curl/curl:8.21.0" */
  curl: image.default("quay.io/curl/curl:8.21.0"),
  /** An image with `sh` and `grpcurl`, for reports over gRPC. @default "docker.io/fullstorydev/grpcurl:v1.9.3-alpine" */
  grpcurl: image.default("docker.io/fullstorydev/grpcurl:v1.9.3-alpine"),
});
export type Images = z.output<typeof imagesSchema>;

export const placeShape = {
  /** The namespace of the workflows and of the clusters that they make. Never change it while one of those exists. */
  namespace: namespaceName,
  /** Other images for the workflows' steps. `mirrors.images` redirects these too. @default {} */
  images: imagesSchema.prefault({}),
};
export type Place = z.output<z.ZodObject<typeof placeShape>>;

export const reportingShape = {
  /** The WorkflowTemplate in this namespace whose template `report` takes the status. @default "cluster-status" */
  statusTemplate: objectName.default(STATUS_WORKFLOW),
};

export const deletionShape = {
  /** How long the delete workflow waits for the load balancers to go, and again for the cluster. @default "45m" */
  deleteTimeout: deadline.default("45m"),
};

export const FACTS = ["cluster", "namespace", "status", "step", "message", "workflow"] as const;
export const STATUSES = ["installing", "running", "deleting", "deleted", "error"] as const;

const fieldName = literalName(/^[A-Za-z_][\w.-]*$/, "a field's name", 'Use letters, digits, "_", "-" and ".".');
const statusValue = z.union([
  wholeNumber(0),
  text(/^[\w .:-]+$/, "a status", 'Use a number, or letters, digits, spaces and the characters "_.:-".'),
]);

export const statusReportSchema = z.strictObject({
  /** The address to which each report is sent as a POST with a JSON body. */
  url: text(/^https?:\/\/[^\s/]\S*$/, "an HTTP address", 'Start it with "https://" or "http://".').optional(),
  /** A gRPC method to call with each report, instead of `url`. */
  grpc: z
    .strictObject({
      /** The server, as `host:port`. */
      address: text(/^[\w[][\w.:[\]-]*:\d{1,5}$/, "a host and port", 'Write one such as "tks-info.tks.svc:9110".'),
      /** The method's full name, as `package.Service/Method`. */
      method: text(/^\w[\w.]*\/\w+$/, "a gRPC method", 'Write one such as "package.Service/Method".'),
      /** Whether to connect without TLS. @default false */
      plaintext: z.boolean().default(false),
      /** The text of a `.proto` file that defines the method. Without it, the server must offer reflection. */
      proto: someText.optional(),
    })
    .optional(),
  /** A Secret in the workflows' namespace that holds a bearer token. */
  tokenSecret: z
    .strictObject({
      /** The Secret's name. */
      name: objectName,
      /** The key that holds the token. @default "token" */
      key: text(/^[\w.-]{1,253}$/, "a Secret's key", 'Use letters, digits, "_", "-" and ".".').default("token"),
    })
    .optional(),
  /** The fields of a report, each with the fact that it holds. Without it, every fact goes under its own name. */
  fields: z.record(fieldName, z.enum(FACTS)).optional(),
  /** What the receiver calls each status, as text or a number. Without it, the key itself is sent. @default {} */
  statuses: z
    .strictObject({
      /** The name passed its checks, and the cluster is being made. */
      installing: statusValue.optional(),
      /** The cluster and its add-ons are ready. */
      running: statusValue.optional(),
      /** The cluster is being deleted. */
      deleting: statusValue.optional(),
      /** The cluster is gone. */
      deleted: statusValue.optional(),
      /** A step failed. */
      error: statusValue.optional(),
    })
    .default({}),
  /** How often a report is tried again, with pauses that double from 2 seconds up to a minute. @default 5 */
  retries: wholeNumber(0, 20).default(5),
});
export type StatusReport = z.output<typeof statusReportSchema>;
