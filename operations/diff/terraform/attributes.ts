// Applies what the features know of a resource's type to one edit of it.
import { fieldOf, isSame, touches, unsets, valuesAt, type Difference } from "../../../constructs/core/differences";
import type { AnyMap } from "../../../constructs/core/maps";
import { some } from "../../../constructs/core/wording";
import { causesOf, hasUnknown, withoutCauses } from "../../../constructs/terraform/read/unknown";
import {
  attributes,
  type ResourcePlace,
  type ResourceEdit,
  type Verdict,
} from "../../../constructs/terraform/resource-type";
import { isDestructive, type ResourceFinding } from "../change";
import { resourceType } from "../known-types";

/** What most often identifies a resource of a type that no feature describes. */
const LIKELY_IDENTITY = attributes("name name_prefix bucket identifier location zone metadata.name metadata.namespace");

const MOVES: Readonly<Record<keyof ResourcePlace, string>> = {
  account: "It is made anew in another account. The old one keeps running, outside Terraform.",
  region: "It cannot move to another region. Destroy it first: the AWS provider's plan may leave it in the old one.",
  project: "It cannot move to another project, so it is made anew there.",
  cluster: "It is installed anew on another cluster, and is left behind on the old one.",
};

export function isEstablished(type: string): boolean {
  return resourceType(type).replacedBy !== undefined;
}

/** The attribute by which a difference forces a replacement, if it does. */
export function forcedBy(type: string, difference: Difference): string | undefined {
  const { replacedBy = LIKELY_IDENTITY, inPlace } = resourceType(type);
  return [...replacedBy, "region", "project"]
    .map((entry) => ({ field: entry.replace("?", ""), isComputed: entry.endsWith("?") }))
    .filter(({ field, isComputed }) => touches(difference, field) && !(isComputed && unsets(difference, field)))
    .find(({ field }) => !inPlace?.[field]?.(difference))?.field;
}

/** What a provider does about one changed attribute. */
export function judgeAttribute(edit: ResourceEdit): Verdict {
  const { block, difference } = edit;
  if (losesInstances(difference)) return { effect: "destroy", why: "Some of the resource's instances are destroyed." };

  const forcing = block.mode === "module" ? undefined : forcedBy(block.type, difference);
  const forces = isEstablished(block.type) ? "forces" : "most likely forces";
  const verdict: Verdict =
    forcing === undefined
      ? (resourceType(block.type).judge?.(edit) ?? inPlace(edit))
      : { effect: "replace", why: `Changing ${forcing} ${forces} a replacement.` };
  const causes = causesOf(difference.after);
  return causes.length > 0 ? { ...verdict, why: `It follows ${some(causes, 2)}. ${verdict.why}` } : verdict;
}

function inPlace({ block: { mode, type }, difference }: ResourceEdit): Verdict {
  const risky = (why: string): Verdict => ({
    effect: "update",
    why,
    ...(!/^(tags|labels)\b/.test(fieldOf(difference.steps)) && { risk: why }),
  });
  if (mode === "module") return risky("Keelson cannot tell what a module makes of this change: read the plan.");
  if (difference.steps[0] === "for_each" || difference.steps[0] === "count") {
    if (
      hasUnknown([difference.before, difference.after]) ||
      difference.before === undefined ||
      difference.after === undefined
    )
      return risky("Keelson cannot tell which instances this creates or destroys: read the plan.");
  }
  const { replacedBy } = resourceType(type);
  if (replacedBy === undefined) return risky(`Keelson cannot tell whether this replaces the ${type}: read the plan.`);
  const isKept = replacedBy.some(
    (entry) => entry.endsWith("?") && touches(difference, entry.slice(0, -1)) && unsets(difference, entry.slice(0, -1)),
  );
  const kept =
    "The provider keeps the old value, which only a replacement would end. Write it back, so that the file says so.";
  return isKept ? risky(kept) : { effect: "update", why: "Changed in place." };
}

export function isPlace(path: string): boolean {
  return Object.hasOwn(MOVES, path);
}

function losesInstances({ steps, before, after }: Difference): boolean {
  if (steps[0] === "count") return Number(after ?? 1) < Number(before ?? 1);
  return steps[0] === "for_each" && steps.length <= 2 && after === undefined;
}

/** A replacement, when a resource's place changes. A place that was not stated, and is now, is taken to be the same. */
export function judgeMove(before: ResourcePlace, after: ResourcePlace): ResourceFinding | undefined {
  for (const path of ["account", "region", "project", "cluster"] as const) {
    const [old, fresh] = [before[path], after[path]];
    if (old === undefined || fresh === undefined || isSame(old, fresh)) continue;
    return { effect: "replace", path, before: old, after: fresh, why: MOVES[path] };
  }
  return undefined;
}

/** Calls out the findings on a resource that let someone do more than before. */
export function flagWiderIam<One extends ResourceFinding>(
  type: string,
  before: AnyMap | undefined,
  after: AnyMap | undefined,
  findings: readonly One[],
): One[] {
  const gains = findings.length === 0 ? [] : gainsOf(type, before, after);
  return findings.map((finding) => {
    const own = gains.filter(
      ([attribute]) => finding.path === "" || attribute.split(".")[0] === finding.path.split(/[.[]/)[0],
    );
    if (own.length === 0) return finding;
    const widening = `Widens IAM: ${own.map(([, gain]) => gain).join("; ")}.`;
    return { ...finding, widensIam: true, why: isDestructive(finding) ? `${finding.why} ${widening}` : widening };
  });
}

function gainsOf(type: string, ...versions: (AnyMap | undefined)[]): [attribute: string, gain: string][] {
  const { grants = [], gains } = resourceType(type);
  if (grants.length === 0 && gains === undefined) return [];
  const [before, after] = withoutCauses(versions);
  const granted = grants.flatMap((attribute): [string, string][] => {
    const old = valuesAt(before, attribute.split("."));
    const added = valuesAt(after, attribute.split(".")).filter((value) => !old.includes(value));
    return added.length > 0 ? [[attribute, `${attribute} ${some(added.map(String))}`]] : [];
  });
  return [...granted, ...(gains?.(before, after) ?? [])];
}
