// Sorts the values of Karpenter's chart into Keelson's own keys, what stays under `values`, and what v1 no longer has.
import { isMap, mergeValues, type AnyMap } from "../../constructs/core/maps";
import { formatPath } from "../../constructs/core/path";
import { nearest, quote } from "../../constructs/core/wording";
import { KARPENTER_VERSION } from "../../constructs/karpenter/versions";
import type { Draft } from "./draft";
import type { Piece } from "./piece";

/** The top-level values of chart 1.14.1. */
export const CHART_KEYS =
  `nameOverride fullnameOverride additionalLabels additionalAnnotations imagePullPolicy imagePullSecrets
  service serviceAccount additionalClusterRoleRules serviceMonitor replicas revisionHistoryLimit strategy podLabels
  podAnnotations podDisruptionBudget podSecurityContext priorityClassName terminationGracePeriodSeconds hostNetwork
  schedulerName dnsPolicy dnsConfig initContainers nodeSelector affinity topologySpreadConstraints tolerations
  extraVolumes controller logLevel logOutputPaths logErrorOutputPaths settings`.split(/\s+/);

/** The first line of `helm get values`, which reads as a key with no value. */
const HELM_HEADING = /^(USER-SUPPLIED|COMPUTED) VALUES$/;

const OWN_KEYS = {
  replicas: "replicas",
  nodeSelector: "nodeSelector",
  tolerations: "tolerations",
  "controller.resources": "resources",
  "serviceAccount.name": "serviceAccountName",
};

const RENAMED = {
  "settings.aws.clusterName": "settings.clusterName",
  "settings.aws.clusterEndpoint": "settings.clusterEndpoint",
  "settings.aws.clusterCABundle": "settings.clusterCABundle",
  "settings.aws.interruptionQueueName": "settings.interruptionQueue",
  "settings.aws.isolatedVPC": "settings.isolatedVPC",
  "settings.aws.reservedENIs": "settings.reservedENIs",
  "settings.aws.vmMemoryOverheadPercent": "settings.vmMemoryOverheadPercent",
  "logConfig.logLevel.controller": "logLevel",
  "logConfig.outputPaths": "logOutputPaths",
  "logConfig.errorOutputPaths": "logErrorOutputPaths",
};

const REMOVED = {
  "settings.aws": "Tags and instance profiles now belong to a node class.",
  "settings.assumeRoleARN": "The controller acts under its own role.",
  "settings.assumeRoleDuration": "",
  "settings.featureGates.drift": 'Drift is always on. A budget of "0" nodes for the reason Drifted holds it back.',
  logConfig: "",
};

export function isChartValues(document: Piece): boolean {
  return document.keys.some((key) => [...CHART_KEYS, "logConfig", "webhook"].includes(key) || HELM_HEADING.test(key));
}

/** Merges one more layer of values, as Helm would. */
export function addValues(draft: Draft, layer: Piece): void {
  if (!isMap(layer.value)) {
    draft.refuse(
      layer,
      "import/unreadable-values",
      "Chart values are a map, and this is none.",
      "Correct or remove it.",
    );
    return;
  }
  const values = Object.fromEntries(
    Object.entries(structuredClone(layer.value)).filter(([key]) => !HELM_HEADING.test(key)),
  );
  draft.set(["values"], mergeValues(draft.get("values") as AnyMap | undefined, values), layer);
}

export function sortValues(draft: Draft, { isFromRelease }: { isFromRelease: boolean }): void {
  /** Takes a value out. One that is empty, as most of the chart's defaults are, counts as not there. */
  const take = (...path: string[]): { value: unknown; piece: Piece } | undefined => {
    const piece = draft.originOf(["values", ...path]);
    const value = draft.take(["values", ...path], { prune: true });
    return piece && !["null", '""', "{}", "[]", undefined].includes(JSON.stringify(value))
      ? { value, piece }
      : undefined;
  };
  const whole = draft.originOf(["values"]);

  for (const [old, name] of Object.entries(RENAMED)) {
    const isOff = old.startsWith("logConfig") && draft.get("values", "logConfig", "enabled") === false;
    if (isOff || draft.get("values", ...name.split(".")) !== undefined) continue;
    const found = take(...old.split("."));
    if (found === undefined) continue;
    draft.set(["values", ...name.split(".")], found.value, found.piece);
    draft.changed(found.piece, `The chart now calls this ${name}.`);
  }

  const tag = draft.originOf(["values", "controller", "image", "tag"]);
  const [, pinned] = /^v?(1\.\d+\.\d+)$/.exec(tag?.text ?? "") ?? [];
  if (tag && pinned && draft.get("version") === undefined) {
    draft.set(["version"], pinned, tag);
    draft.changed(tag, `The chart's version is taken from this tag, so that the CRDs fit the controller.`);
  } else if (!isFromRelease) {
    draft.changed(
      whole,
      `Values do not tell the chart's version, so the block takes Keelson's default, ${KARPENTER_VERSION}.`,
      'Set "version" and "namespace" to those of the Karpenter that runs.',
    );
  }

  const version = draft.get("version") as string | undefined;
  const isOldImage = /^v?0\./.test(tag?.text ?? "");
  const removed = {
    ...REMOVED,
    ...(!version?.startsWith("1.0.") && { webhook: "" }),
    ...(isOldImage && { "controller.image.tag": "The chart brings its own image.", "controller.image.digest": "" }),
  };
  for (const [name, fix] of Object.entries(removed)) {
    const found = take(...name.split("."));
    if (found)
      draft.dropped(
        found.piece,
        `${name} is left out: it does not apply to the Karpenter that the block installs.`,
        fix,
      );
  }

  for (const [name, key] of Object.entries(OWN_KEYS)) {
    const found = take(...name.split("."));
    if (found) draft.set([key], found.value, found.piece);
  }

  const cluster = take("settings", "clusterName");
  if (cluster) {
    draft.changed(
      cluster.piece,
      "settings.clusterName is left out: the chart gets the name of the cluster that the block stands under.",
      `Put the block under ${formatPath(["clusters", cluster.piece.text ?? ""])}.`,
    );
  }

  const queue = take("settings", "interruptionQueue");
  if (queue) {
    draft.set(["interruptionQueue"], queue.value, queue.piece);
    draft.changed(
      queue.piece,
      "The queue is now named by interruptionQueue. It and its event rules stay yours to manage.",
      "Remove the key to have Keelson make them.",
    );
  } else
    draft.changed(
      whole,
      "The values name no interruption queue, and Keelson makes one.",
      'Write "interruptionQueue: false" to do without.',
    );

  const role = take("serviceAccount", "annotations", "eks.amazonaws.com/role-arn");
  if (role) {
    const name = role.piece.text?.split("/").at(-1);
    draft.set(["identity"], "irsa", role.piece);
    draft.set(["controllerRoleName"], name ?? role.value, role.piece);
    draft.changed(
      role.piece,
      `The annotation is now "identity: irsa", with ${quote(name ?? "")} as controllerRoleName. Keelson makes that role.`,
      "While the old role exists, import it into the stack, or remove controllerRoleName to get a new one beside it.",
    );
  }

  for (const key of Object.keys(draft.get("values") ?? {})) {
    if (CHART_KEYS.includes(key) || key === "webhook") continue;
    const meant = nearest(key, CHART_KEYS);
    draft.report(draft.originOf(["values", key]), {
      rule: "import/unknown-value",
      severity: "warning",
      message: `Karpenter's chart has no value ${quote(key)}. It is kept under "values", where Helm will ignore it.`,
      fix: meant ? `Did you mean ${quote(meant)}?` : "Remove it.",
    });
  }
  if (JSON.stringify(draft.get("values")) === "{}") draft.take(["values"]);
}
