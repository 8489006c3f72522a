// Arranges changes for a reader: under the edit that causes them, and each once however many clusters it reaches.
import { diffArrays } from "diff";
import { stringify } from "yaml";
import { count, groupBy, MASK, printable, some } from "../../constructs/core";
import { EFFECTS, type Change, type Effect } from "../../operations/diff/change";
import type { FleetEdit } from "../../operations/diff/keys";
import { clusterOfStack } from "../../stacks/output/folder";

type Some<Item> = [Item, ...Item[]];

/** One edit of the fleet file with all that follows from it, or else one resource or object that changes. */
export interface Section {
  readonly edit?: FleetEdit;
  /** The clusters that an edit reaches, or the stacks that hold the resource. */
  readonly places: readonly string[];
  /** The worst first. */
  readonly changes: Some<Change>;
}

export interface Line {
  readonly kind: "heading" | "plain" | "value" | "why" | "fails" | "risk" | Effect;
  /** How far it is indented. */
  readonly depth: number;
  readonly text: string;
}

export const CAPACITY_TITLE = "Capacity and cost";

const MOST_VALUES = 4;
/** How many addresses are named for an update that calls for no attention. */
const MOST_ROUTINE = 6;
const WIDTH = 110;

/** The sections, in the order of their worst changes. The changes must come worst first. */
export function sectionsOf(changes: readonly Change[], edits: readonly FleetEdit[]): Section[] {
  const byKey = new Map(edits.map((edit) => [edit.key, edit]));
  const editOf = ({ key = "" }: Change): FleetEdit | undefined => byKey.get(key);
  const keyed = [...groupBy(changes.filter(editOf), ({ key }) => key).values()].map((own) => ({
    edit: editOf(own[0]),
    places: [...new Set(own.map(clusterNameOf))].sort(),
    changes: own,
  }));
  const alike = groupBy(bySubject(changes.filter((change) => !editOf(change))), (own) =>
    JSON.stringify(own.map((change) => ({ ...change, stack: undefined }))),
  );
  const others = [...alike.values()].map((all) => ({ places: all.map(([{ stack }]) => stack), changes: all[0] }));
  const rank = new Map(changes.map((change, index) => [change, index]));
  return [...keyed, ...others].sort((a, b) => (rank.get(a.changes[0]) ?? 0) - (rank.get(b.changes[0]) ?? 0));
}

export function linesOf(section: Section): Line[] {
  return section.edit ? editLines(section, section.edit) : subjectLines(section);
}

export function fileAndLine({ file, line }: FleetEdit): string {
  return [file, line].filter((part) => part !== undefined).join(":");
}

function subjectOf({ address, object }: Change): string {
  return object === undefined ? address : `${address} ${object}`;
}

function editLines({ places, changes }: Section, edit: FleetEdit): Line[] {
  const written = valueLines(edit);
  const reach = places.length > 1 ? `${count(places.length, "cluster")}: ` : "";
  const outcomes = groupBy(changes, (one) =>
    JSON.stringify([one.effect, one.why, one.fails, one.risk, one.chart, one.acknowledged]),
  );
  return [
    line("heading", 0, [fileAndLine(edit), edit.key].filter(Boolean).join("  ")),
    ...written.map((text) => line("value", 1, text)),
    ...(edit.key.startsWith("clusters") ? [] : [line("plain", 1, `in ${reach}${some(places, 12)}`)]),
    ...[...outcomes.values()].flatMap((own) => {
      const [first] = own;
      const subjects = [...groupBy(own, subjectOf)].map(([subject, all]) => {
        const clusters = [...new Set(all.map(clusterNameOf))];
        return clusters.length < places.length ? `${subject} (${some(clusters)})` : subject;
      });
      const isRoutine = first.effect === "update" && !first.fails && !first.risk && !first.widensIam;
      const left = isRoutine && subjects.length > MOST_ROUTINE + 1 ? subjects.splice(MOST_ROUTINE).length : 0;
      const [head = "", ...rest] = wrapped(left > 0 ? [...subjects, `and ${left} more`] : subjects);
      return [
        line(first.effect, 1, `${first.effect}${first.acknowledged ? " (acknowledged)" : ""}  ${head}`),
        ...rest.map((text) => line("plain", 2, text)),
        ...otherValues(own, edit, written),
        ...reasons(first, 2),
      ];
    }),
  ];
}

/** The values that the edit itself does not already show. */
function otherValues(changes: readonly Change[], { key }: FleetEdit, written: readonly string[]): Line[] {
  const said = written.map((text) => text.slice(2).trim());
  const shown = new Map<string, Line[]>();
  for (const change of changes) {
    // An object that comes from a file is not in the edit's own text.
    const name = /[[/]([^/]*)\]$/.exec(change.object ?? "")?.[1];
    const isWritten = name === undefined || key.endsWith(name) || said.some((text) => text.includes(name));
    const values = fieldPath(change) === "" && written.length > 0 && isWritten ? [] : changedLines(change);
    const isSaid = (text: string): boolean => said.some((own) => text.slice(2) === own || text.endsWith(`: ${own}`));
    const follows = values.some((text) => text.includes(" (new value)")) && values.length <= 2;
    if (follows || values.every(isSaid) || shown.has(values.join("\n"))) continue;
    const title = fieldPath(change) || (changes.length > 1 ? subjectOf(change) : "");
    shown.set(values.join("\n"), [
      ...(title ? [line("plain", 2, title)] : []),
      ...values.map((text) => line("value", 3, text)),
    ]);
  }
  const rest = shown.size - MOST_VALUES;
  const more = rest > 0 ? [line("plain", 2, `… and ${count(rest, "more value")}, which --format json lists`)] : [];
  return [...[...shown.values()].slice(0, MOST_VALUES).flat(), ...more];
}

function subjectLines({ places, changes }: Section): Line[] {
  const [{ effect, address, object, acknowledged }] = changes;
  const heading = [effect, some(places, 12), address, object, acknowledged && "(acknowledged)"].filter(Boolean);
  const verdictOf = (change?: Change): string => JSON.stringify([change?.why, change?.fails, change?.risk]);
  return [
    line(effect, 0, heading.join("  ")),
    ...changes.flatMap((change, index) => [
      ...(fieldPath(change) ? [line("plain", 1, fieldPath(change))] : []),
      ...changedLines(change).map((text) => line("value", 2, text)),
      ...(verdictOf(change) === verdictOf(changes[index + 1]) ? [] : reasons(change, 1)),
    ]),
  ];
}

/** What is destroyed is named, not listed. A new release's objects are changes of their own. */
function changedLines(change: Change): string[] {
  const isWhole = fieldPath(change) === "";
  const carriesObjects = change.object === undefined && change.why.includes("It holds ");
  return isWhole && (change.after === undefined || carriesObjects) ? [] : valueLines(change);
}

function reasons({ why, fails, risk, widensIam, chart }: Change, depth: number): Line[] {
  const isRepeated = why === risk || (fails !== undefined && why.endsWith(fails));
  return [
    ...(fails === undefined ? [] : [line("fails", depth, `Fails: ${fails}`)]),
    ...(risk === undefined ? [] : [line("risk", depth, `Risk: ${risk}`)]),
    ...(isRepeated ? [] : [line(widensIam ? "risk" : "why", depth, why)]),
    ...(chart === undefined ? [] : [line("why", depth, chart)]),
  ];
}

function wrapped(names: readonly string[]): string[] {
  const lines: string[] = [];
  for (const name of names) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + name.length < WIDTH) lines[lines.length - 1] = `${last}, ${name}`;
    else lines.push(name);
  }
  return lines.map((text, index) => (index < lines.length - 1 ? `${text},` : text));
}

function line(kind: Line["kind"], depth: number, text: string): Line {
  return { kind, depth, text: printable(text) };
}

export function clusterNameOf({ stack }: Change): string {
  return clusterOfStack(stack) ?? stack;
}

const MOST_LINES = 40;
const LONGEST_LINE = 240;
const MOST_EDITS = 1000;
const CONTEXT = 60;

/** An old and new value, as lines that start with `-` and `+`. Lines that both have are left out. */
function valueLines({ before, after }: Pick<Change, "before" | "after">): string[] {
  if (before === undefined && after === undefined) return [];
  const [old, fresh] = [yamlLines(before), yamlLines(after)];
  if (old.join("\n") === fresh.join("\n")) return [`- ${MASK}`, `+ ${MASK}`];
  // Past a limit the search for common lines is quadratic, and no one would read the result.
  const parts = diffArrays(old, fresh, { maxEditLength: MOST_EDITS });
  const removed = parts?.flatMap((part) => (part.removed ? part.value : [])) ?? old;
  const added = parts?.flatMap((part) => (part.added ? part.value : [])) ?? fresh;
  const start = Math.max(0, sharedStart(removed[0] ?? "", added[0] ?? "") - CONTEXT);
  return [...signed("-", removed, start), ...signed("+", added, start)];
}

function yamlLines(value: unknown): string[] {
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
  return [...groupBy(changes, (change) => `${change.stack}:${change.address} ${change.object ?? ""}`).values()];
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
function fieldPath({ path, object = "" }: Change): string {
  return path.slice(object.length).replace(/^\./, "");
}
