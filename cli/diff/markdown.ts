import { count, groupBy, printable } from "../../constructs/core";
import {
  isDestructive,
  needsAcknowledging,
  targetOf,
  type Change,
  type Effect,
  type Strictness,
} from "../../operations/diff/change";
import type { FleetEdit } from "../../operations/diff/keys";
import {
  bySubject,
  CAPACITY_TITLE,
  clusterNameOf,
  countByEffect,
  cut,
  headline,
  linesOf,
  fileAndLine,
  sectionsOf,
  type Line,
  type Section,
} from "./outline";

export interface SummaryOptions extends Strictness {
  readonly edits?: readonly FleetEdit[];
  readonly notes?: readonly string[];
  /** The lines about capacity and cost. */
  readonly capacity?: readonly string[];
}

/** GitHub takes 65,536 characters in a comment. Counting bytes, with room to spare, is safe however it counts. */
export const LIMIT = 60_000;
const SHARES = { table: 5_000, attention: 16_000, flags: 8_000, notes: 2_000, capacity: 6_000, section: 6_000 };
const TITLES: Readonly<Record<Effect, string>> = {
  destroy: "Destroy",
  replace: "Replace",
  "rolls-nodes": "Rolls nodes",
  update: "Update",
  create: "Create",
};

/** A pull-request comment: what needs a look, then the rest folded. The changes must come worst first. */
export function asMarkdown(
  changes: readonly Change[],
  { edits = [], notes = [], capacity = [], ...strictness }: SummaryOptions = {},
): string {
  const title = `## Keelson: ${headline(changes)}`;
  const remarks = fit(
    notes.map((note) => `> ${prose(cut(note, 600))}`),
    SHARES.notes,
    (rest) => `> … and ${rest} more.`,
  ).join("\n>\n");
  if (changes.length === 0) return `${[title, remarks].filter(Boolean).join("\n\n")}\n`;
  const sections = sectionsOf(changes, edits);
  const open = changes.filter((change) => needsAcknowledging(change, strictness));
  const top = [title, warning(open), remarks, attention(sections), capacityList(capacity), table(changes), flags(open)]
    .filter(Boolean)
    .join("\n\n");
  return `${top}\n\n${details(sections, LIMIT - size(top))}\n`;
}

function warning(open: readonly Change[]): string {
  const kindOf = (change: Change): string =>
    change.fails
      ? "failing"
      : isDestructive(change)
        ? "destructive"
        : change.effect === "rolls-nodes"
          ? "node-rolling"
          : "risky";
  const worst = [...groupBy(open, targetOf).values()].map(([first]) => first);
  const parts = [...groupBy(worst, kindOf)].map(([kind, all]) => count(all.length, `${kind} change`));
  return parts.length === 0
    ? ""
    : `> [!CAUTION]\n> ${parts.join(" and ")} ${worst.length === 1 ? "is" : "are"} not acknowledged.`;
}

function capacityList(lines: readonly string[]): string {
  const items = lines.map((line) => `- ${prose(cut(line, 600))}`);
  return items.length === 0
    ? ""
    : `**${CAPACITY_TITLE}**\n\n${fit(items, SHARES.capacity, (rest) => `- … and ${rest} more.`).join("\n")}`;
}

/** Stacks with the same figures share a row. */
function table(changes: readonly Change[]): string {
  const row = (cells: readonly (string | number)[]): string => `| ${cells.map((cell) => cell || "").join(" | ")} |`;
  const stacks = [...groupBy(changes, ({ stack }) => stack)].map(([stack, own]) => ({
    stack,
    figures: [
      ...countByEffect(own).map(([, amount]) => amount),
      bySubject(own.filter(({ widensIam }) => widensIam)).length,
    ],
  }));
  const rows = [...groupBy(stacks, ({ figures }) => figures.join()).values()].map((alike) =>
    row([
      listed(
        alike.map(({ stack }) => stack),
        (stack) => prose(cut(stack, 120)),
      ),
      ...alike[0].figures,
    ]),
  );
  const head = [row(["Stack", ...Object.values(TITLES), "IAM widens"]), row([":--", ...Array<string>(6).fill("--:")])];
  return [...head, ...fit(rows, SHARES.table, (rest) => row([`and ${count(rest, "more row")}`]))].join("\n");
}

/** The reasons to look at a change, the gravest first, each with what it says. */
const CONCERNS: readonly [title: string, reasonOf: (change: Change) => string | undefined][] = [
  ["Fails", ({ fails }) => fails],
  ...(["destroy", "replace"] as const).map(byEffect),
  ["Risk", ({ risk }) => risk],
  byEffect("rolls-nodes"),
  ["IAM", (change) => (change.widensIam && !isDestructive(change) ? change.why : undefined)],
  ["Chart", ({ chart }) => chart],
];

function byEffect(effect: Effect): (typeof CONCERNS)[number] {
  return [TITLES[effect], (change) => (change.effect === effect ? change.why : undefined)];
}

/** One item for each edit and concern, with the addresses under it. */
function attention(sections: readonly Section[]): string {
  const items = CONCERNS.flatMap(([title, reasonOf]) =>
    sections.flatMap(({ edit, places, changes }) => {
      const own = changes.filter(reasonOf);
      if (own.length === 0) return [];
      const lead = `- **${title}**${own.every(({ acknowledged }) => acknowledged) ? " (acknowledged)" : ""}`;
      const subjects = (all: readonly Change[]): string =>
        listed(
          all.map(({ object, address }) => object ?? address),
          code,
        );
      const reasons = [...groupBy(own, (change) => reasonOf(change) ?? "")];
      if (edit === undefined) {
        const said = reasons.slice(0, 3).map(([reason]) => reason);
        return `${lead} ${subjects(own)} in ${listed(places, code)}: ${prose(cut(said.join(" "), 600))}`;
      }
      const where = fileAndLine(edit) && ` at ${code(fileAndLine(edit))}`;
      const reach = edit.key.startsWith("clusters")
        ? ""
        : `, in ${listed([...new Set(own.map(clusterNameOf))].sort(), code)}`;
      const below = reasons.map(([reason, all]) => `  - ${subjects(all)}: ${prose(cut(reason, 600))}`);
      return [
        `${lead} ${code(edit.key)}${where}${reach}`,
        ...fit(below, 1_500, (rest) => `  - … and ${rest} more.`),
      ].join("\n");
    }),
  );
  return fit(items, SHARES.attention, (rest) => `- … and ${rest} more.`).join("\n");
}

function listed(names: readonly string[], format: (name: string) => string): string {
  const distinct = [...new Set(names)];
  return (
    distinct.slice(0, 12).map(format).join(", ") + (distinct.length > 12 ? ` and ${distinct.length - 12} more` : "")
  );
}

function flags(open: readonly Change[]): string {
  const lines = [...new Set(open.map((change) => `Acknowledge: ${printable(cut(targetOf(change), 400))}`))];
  if (lines.length === 0) return "";
  const advice =
    "If these are meant, put their lines in the pull request's description, or pass each address to `--acknowledge`.";
  return folded(
    "How to acknowledge",
    `${advice}\n\n${fenced(
      "text",
      fit(lines, SHARES.flags, (rest) => `… and ${rest} more`),
    )}`,
  );
}

/** The details of as many sections as there is room for, the worst first. */
function details(sections: readonly Section[], room: number): string {
  const texts = sections.map((section) =>
    fit(linesOf(section).map(asDiffLine), SHARES.section, (rest) => `# … and ${count(rest, "more line")}`).join("\n"),
  );
  const margin = 1_000;
  let used = margin;
  const kept = texts.filter((text) => (used += size(text) + 2) <= room);
  const note = `The details of ${texts.length - kept.length} more did not fit in a comment. \`keelson diff\` prints them all.`;
  const block = folded("All changes", fenced("diff", [kept.join("\n\n")]));
  return kept.length < texts.length ? `${block}\n\n${note}` : block;
}

/** GitHub colours a line by its first character. */
function asDiffLine({ kind, depth, text: whole }: Line): string {
  const text = cut(whole, 400);
  if (depth === 0) return `@@ ${text.replaceAll("  ", " ")} @@`;
  const sign = kind === "value" ? text.charAt(0) : kind === "why" ? "#" : ["fails", "risk"].includes(kind) ? "!" : " ";
  return sign + " ".repeat(depth * 2 - 1) + (kind === "value" ? text.slice(2) : text);
}

/** The first lines that fit in a number of bytes, and then a line about the rest. */
export function fit(lines: readonly string[], room: number, more: (rest: number) => string): string[] {
  let used = 0;
  const kept = lines.filter((line) => (used += size(line) + 1) <= room);
  return kept.length < lines.length ? [...kept, more(lines.length - kept.length)] : kept;
}

function size(text: string): number {
  return Buffer.byteLength(text);
}

export function folded(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

export function fenced(language: string, lines: readonly string[]): string {
  const fence = backticksAround(lines.join("\n"), 3);
  return [fence + language, ...lines, fence].join("\n");
}

export function code(text: string): string {
  const content = printable(cut(text, 200));
  const [fence, gap] = [backticksAround(content, 1), content.includes("`") ? " " : ""];
  return fence + gap + content + gap + fence;
}

function backticksAround(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

/** Text that stays text. Words that are more than plain go in code spans, where GitHub links and mentions nothing. */
function prose(text: string): string {
  return printable(text)
    .split(" ")
    .map((word) => {
      const [, core = "", ending = ""] = /^(.*?)([.,;:]?)$/.exec(word) ?? [];
      return /^["(]?([A-Za-z0-9'-]*|→)[")]?$/.test(core) ? word : code(core.replaceAll("|", "\u2223")) + ending;
    })
    .join(" ");
}
