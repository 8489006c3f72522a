import { diffArrays } from "diff";
import { stringify } from "yaml";
import { groupBy } from "../../constructs/core/maps";
import { MASK } from "../../constructs/core/masking";
import { count, printable } from "../../constructs/core/wording";
import { EFFECTS, targetOf, type Change, type Effect } from "../../operations/diff/change";

const MOST_LINES = 40;
const LONGEST_LINE = 240;
const MOST_EDITS = 1000;
const CONTEXT = 60;

/** An old and new value, as lines that start with `-` and `+`. Lines that both have are left out. */
export function valueLines({ before, after }: Pick<Change, "before" | "after">): string[] {
  if (before === undefined && after === undefined) return [];
  const [old, fresh] = [linesOf(before), linesOf(after)];
  if (old.join("\n") === fresh.join("\n")) return [`- ${MASK}`, `+ ${MASK}`];
  // Past a limit the search for common lines is quadratic, and no one would read the result.
  const parts = diffArrays(old, fresh, { maxEditLength: MOST_EDITS });
  const removed = parts?.flatMap((part) => (part.removed ? part.value : [])) ?? old;
  const added = parts?.flatMap((part) => (part.added ? part.value : [])) ?? fresh;
  const start = Math.max(0, sharedStart(removed[0] ?? "", added[0] ?? "") - CONTEXT);
  return [...signed("-", removed, start), ...signed("+", added, start)];
}

function linesOf(value: unknown): string[] {
  if (value === undefined) return [];
  if (typeof value === "string" && value.includes("\n")) return value.split("\n");
  const isFlat = Array.isArray(value) && value.every((item) => typeof item !== "object");
  const text = stringify(value, {
    lineWidth: 0,
    aliasDuplicateObjects: false,
    collectionStyle: isFlat ? "flow" : "any",
    flowCollectionPadding: false,
  });
  return text.trimEnd().split("\n");
}

function sharedStart(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

function signed(sign: string, lines: readonly string[], start: number): string[] {
  const kept = lines.slice(0, MOST_LINES).map((line, index) => {
    const from = index === 0 && line.length > LONGEST_LINE && start > 0 ? `…${line.slice(start)}` : line;
    return `${sign} ${printable(cut(from, LONGEST_LINE))}`;
  });
  return lines.length > MOST_LINES ? [...kept, `${sign} … and ${count(lines.length - MOST_LINES, "more line")}`] : kept;
}

export function cut(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit - 1)}…` : text;
}

/** Changes by the resource or Kubernetes object that they are made to. Each group's first is its worst. */
export function bySubject(changes: readonly Change[]): [Change, ...Change[]][] {
  return [...groupBy(changes, (change) => `${targetOf(change)} ${change.object ?? ""}`).values()];
}

/** How many resources and objects have each effect as their worst. */
export function countByEffect(changes: readonly Change[]): [Effect, number][] {
  const worst = bySubject(changes).map(([{ effect }]) => effect);
  return EFFECTS.map((effect) => [effect, worst.filter((one) => one === effect).length]);
}

export function headline(changes: readonly Change[]): string {
  const parts = countByEffect(changes).filter(([, amount]) => amount > 0);
  const words = parts.map(([effect, amount]) =>
    effect === "rolls-nodes" ? `${amount} that roll${amount === 1 ? "s" : ""} nodes` : `${amount} to ${effect}`,
  );
  const [failing = 0, risky = 0] = (["fails", "risk"] as const).map(
    (hazard) => bySubject(changes.filter((change) => change[hazard])).length,
  );
  const all = [
    ...(failing > 0 ? [`${failing} that will fail`] : []),
    ...words,
    ...(risky > 0 ? [`${risky} with a risk`] : []),
  ];
  return all.length > 0 ? all.join(", ") : "no changes";
}

/** A path without the object that heads it. */
export function fieldPath({ path, object = "" }: Change): string {
  return path.slice(object.length).replace(/^\./, "");
}
