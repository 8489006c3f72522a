// The values of Karpenter's chart, with a note at its line on each that changes.
import { mapAt } from "../../constructs/core/differences";
import { isMap, mergeValues, unlessEmpty, valueAt, type AnyMap } from "../../constructs/core/maps";
import { formatPath, type Path } from "../../constructs/core/path";
import { nearest, quote } from "../../constructs/core/wording";
import { karpenterValueNames } from "../../constructs/karpenter/chart";
import { convertChartValues } from "../../constructs/karpenter/chart-values";
import { KARPENTER_VERSION } from "../../constructs/karpenter/versions";
import type { Draft } from "./draft";
import type { Piece } from "./piece";

export const CHART_KEYS = (karpenterValueNames().sections[""] ?? "").split(" ");

/** The first line of `helm get values`, which reads as a key with no value. */
const HELM_HEADING = /^(USER-SUPPLIED|COMPUTED) VALUES$/;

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
  const values = Object.fromEntries(Object.entries(layer.value).filter(([key]) => !HELM_HEADING.test(key)));
  draft.set(["values"], mergeValues(draft.get("values") as AnyMap | undefined, values), layer);
}

export function sortValues(draft: Draft, { isFromRelease }: { isFromRelease: boolean }): void {
  const originOf = (path: Path): Piece | undefined => draft.originOf(["values", ...path]);
  const whole = originOf([]);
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

  const { keys, values, clusterName, roleArn, notes } = convertChartValues(
    mapAt(draft.get("values")),
    draft.get("version") as string | undefined,
  );
  draft.set(["values"], unlessEmpty(values));
  for (const { from, to, isLost, message, fix } of notes) {
    if (to && valueAt(values, to) !== undefined) draft.set(["values", ...to], valueAt(values, to), originOf(from));
    draft[isLost ? "dropped" : "changed"](originOf(from), message, fix);
  }
  for (const [key, { value, from }] of Object.entries(keys)) draft.set([key], value, originOf(from));

  if (clusterName) {
    const piece = originOf(clusterName.from);
    draft.changed(
      piece,
      "settings.clusterName is left out: the chart gets the name of the cluster that the block stands under.",
      `Put the block under ${formatPath(["clusters", piece?.text ?? ""])}.`,
    );
  }

  if (keys.interruptionQueue) {
    draft.changed(
      originOf(keys.interruptionQueue.from),
      "The queue is now named by interruptionQueue. It and its event rules stay yours to manage.",
      "Remove the key to have Keelson make them.",
    );
  } else
    draft.changed(
      whole,
      "The values name no interruption queue, and Keelson makes one.",
      'Write "interruptionQueue: false" to do without.',
    );

  if (roleArn) {
    const piece = originOf(roleArn.from);
    const name = piece?.text?.split("/").at(-1);
    draft.set(["identity"], "irsa", piece);
    draft.set(["controllerRoleName"], name ?? roleArn.value, piece);
    draft.changed(
      piece,
      `The annotation is now "identity: irsa", with ${quote(name ?? "")} as controllerRoleName. Keelson makes that role.`,
      "While the old role exists, import it into the stack, or remove controllerRoleName to get a new one beside it.",
    );
  }

  for (const key of Object.keys(values)) {
    if (CHART_KEYS.includes(key) || key === "webhook") continue;
    const meant = nearest(key, CHART_KEYS);
    draft.report(draft.originOf(["values", key]), {
      rule: "import/unknown-value",
      severity: "warning",
      message: `Karpenter's chart has no value ${quote(key)}. It is kept under "values", where Helm will ignore it.`,
      fix: meant ? `Did you mean ${quote(meant)}?` : "Remove it.",
    });
  }
}
