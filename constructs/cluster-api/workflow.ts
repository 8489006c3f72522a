// What the workflows share: where they run, and with which programs.
import * as z from "zod";
import { literalName, text } from "../core/fields";
import { namespaceName, objectName } from "../kubernetes/fields";
import { STATUS_WORKFLOW } from "./names";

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
export const imagesSchema = z.strictObject({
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
