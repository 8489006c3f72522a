import * as z from "zod";
import { literalName, text, wholeNumber } from "../core";

export const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
export const DNS_SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const LABEL_KEY =
  /^((?=[^/]{1,253}\/)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$/;
const LABEL_VALUE = /^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$/;

const OBJECT_NAME_FIX = 'Use lower-case letters, digits, "-" and ".", with a letter or digit at each end.';

export const namespaceName = text(
  DNS_LABEL,
  "a namespace's name",
  'Use up to 63 lower-case letters, digits and "-", with a letter or digit at each end.',
);

export const objectName = text(DNS_SUBDOMAIN, "a name that Kubernetes accepts", OBJECT_NAME_FIX);

/** An object's name where it is a map's key. */
export const objectKey = literalName(DNS_SUBDOMAIN, "a name that Kubernetes accepts", OBJECT_NAME_FIX);

export const labelKey = text(
  LABEL_KEY,
  "a Kubernetes label key",
  'Use up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end, after an optional "domain/".',
);

export const labelValue = text(
  LABEL_VALUE,
  "a Kubernetes label value",
  'Use up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end.',
);

export const labels = z.record(labelKey, labelValue);

const taintEffect = z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]);

export const taint = z.strictObject({
  /** The key that a pod must tolerate. */
  key: labelKey,
  /** The value that goes with the key. */
  value: labelValue.optional(),
  /** What happens to a pod that does not tolerate the taint. */
  effect: taintEffect,
});
export type Taint = z.output<typeof taint>;

export const toleration = z.strictObject({
  /** The taint's key. Leave it out, with the operator `Exists`, to tolerate every taint. */
  key: labelKey.optional(),
  /** Whether the value must be equal, or any will do. Kubernetes assumes `Equal`. */
  operator: z.enum(["Equal", "Exists"]).optional(),
  /** The taint's value. */
  value: labelValue.optional(),
  /** The taint's effect. Leave it out to tolerate all three. */
  effect: taintEffect.optional(),
  /** How long a pod stays on a node after a `NoExecute` taint appears. */
  tolerationSeconds: wholeNumber(0).optional(),
});
export type Toleration = z.output<typeof toleration>;

export function tolerationFor({ key, value, effect }: Taint): Toleration {
  return value ? { key, operator: "Equal", value, effect } : { key, operator: "Exists", effect };
}

export function tolerates(tolerations: readonly Toleration[], { key, value = "", effect }: Taint): boolean {
  return tolerations.some(
    (one) =>
      (one.key ?? key) === key &&
      (one.effect ?? effect) === effect &&
      (one.operator === "Exists" || (one.value ?? "") === value),
  );
}

export const quantity = z.union([
  z.number(),
  text(
    /^[+-]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/,
    "a Kubernetes quantity",
    'Write a number with an optional suffix, such as 2, "500m" or "32Gi".',
  ),
]);

export const resources = z.strictObject({
  /** What the scheduler sets aside for the container. */
  requests: z.record(z.string(), quantity).optional(),
  /** The most that the container may use. */
  limits: z.record(z.string(), quantity).optional(),
});

/** Any object that the Kubernetes API accepts. */
export const kubernetesObject = z.looseObject({
  /** The API group and version, such as `v1` or `apps/v1`. */
  apiVersion: text(/^([a-z0-9.-]+\/)?v?[a-z0-9]+$/, "an API version", 'Write one such as "v1" or "apps/v1".'),
  /** The object's kind. */
  kind: text(/^[A-Za-z][A-Za-z0-9-]*$/, "a kind", 'Write one such as "ConfigMap".'),
  /** The object's name, namespace, labels and annotations. */
  metadata: z.looseObject({
    /** The object's name. */
    name: text(/^[^/%]+$/, "an object's name", 'Give a name with no "/" or "%".'),
    /** The object's namespace, when it is not the default one of its group. */
    namespace: namespaceName.optional(),
    /** The object's labels. */
    labels: labels.optional(),
    /** The object's annotations. */
    annotations: z.record(labelKey, z.string()).optional(),
  }),
});
export type KubernetesObject = z.output<typeof kubernetesObject>;

const RBAC = "rbac.authorization.k8s.io";

/** A role, and its binding to one service account. */
export function boundRole(kind: string, name: string, rules: readonly object[], account: object): KubernetesObject[] {
  const [apiVersion, subjects] = [`${RBAC}/v1`, [{ kind: "ServiceAccount", ...account }]];
  return [
    { apiVersion, kind, metadata: { name }, rules },
    { apiVersion, kind: `${kind}Binding`, metadata: { name }, roleRef: { apiGroup: RBAC, kind, name }, subjects },
  ];
}

/** A taint's effect, as the APIs of EKS and GKE spell it. */
export const CLOUD_EFFECTS = {
  NoSchedule: "NO_SCHEDULE",
  PreferNoSchedule: "PREFER_NO_SCHEDULE",
  NoExecute: "NO_EXECUTE",
} as const;
