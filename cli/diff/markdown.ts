import { groupBy } from "../../constructs/core/maps";
import { count } from "../report";
import { isDestructive, needsAcknowledging, targetOf, type Change, type Effect } from "../../operations/diff/change";
import { bySubject, countByEffect, cut, fieldPath, headline, printable, valueLines } from "./lines";
import { mermaid } from "./mermaid";

/** GitHub takes 65,536 characters in a comment. Counting bytes, with room to spare, is safe however it counts. */
const LIMIT = 60_000;
const SHARES = { table: 5_000, attention: 16_000, flags: 8_000, picture: 8_000, subject: 6_000 };
const TITLES: Readonly<Record<Effect, string>> = {
  destroy: "Destroy",
  replace: "Replace",
  "rolls-nodes": "Rolls nodes",
  update: "Update",
  create: "Create",
};

/** A pull-request comment: what needs a look, then the rest folded. The changes must come worst first. */
export function asMarkdown(changes: readonly Change[]): string {
  const title = `## Keelson: ${headline(changes)}`;
  if (changes.length === 0) return `${title}\n`;
  const picture = fenced("mermaid", [mermaid(changes)]);
  const top = [
    title,
    warning(changes),
    table(changes),
    attention(changes),
    size(picture) <= SHARES.picture ? picture : "",
    flags(changes),
  ]
    .filter(Boolean)
    .join("\n\n");
  return `${top}\n\n${details(changes, LIMIT - size(top))}\n`;
}

function warning(changes: readonly Change[]): string {
  const open = new Set(changes.filter(needsAcknowledging).map(targetOf)).size;
  return open === 0
    ? ""
    : `> [!CAUTION]\n> ${count(open, "destructive change")} ${open === 1 ? "is" : "are"} not acknowledged.`;
}

function table(changes: readonly Change[]): string {
  const row = (cells: readonly (string | number)[]): string => `| ${cells.map((cell) => cell || "").join(" | ")} |`;
  const rows = [...groupBy(changes, ({ stack }) => stack)].map(([stack, own]) =>
    row([
      prose(cut(stack, 120)),
      ...countByEffect(own).map(([, amount]) => amount),
      bySubject(own.filter(({ widensIam }) => widensIam)).length,
    ]),
  );
  const head = [row(["Stack", ...Object.values(TITLES), "IAM widens"]), row([":--", ...Array<string>(6).fill("--:")])];
  return [...head, ...fit(rows, SHARES.table, (rest) => row([`and ${count(rest, "more stack")}`]))].join("\n");
}

function attention(changes: readonly Change[]): string {
  const notable = changes.filter(
    (change) => isDestructive(change) || change.effect === "rolls-nodes" || change.widensIam,
  );
  const items = bySubject(notable).map((group) => {
    const [{ effect, stack, address, object, acknowledged }] = group;
    const title = effect === "update" || effect === "create" ? "IAM" : TITLES[effect];
    const reasons = [...new Set(group.map(({ why }) => why))].slice(0, 3).join(" ");
    return `- **${title}**${acknowledged ? " (acknowledged)" : ""} ${code(object ?? address)} in ${code(stack)}: ${prose(cut(reasons, 600))}`;
  });
  return fit(items, SHARES.attention, (rest) => `- … and ${rest} more.`).join("\n");
}

function flags(changes: readonly Change[]): string {
  const lines = [
    ...new Set(
      changes.filter(needsAcknowledging).map((change) => `Acknowledge: ${printable(cut(targetOf(change), 400))}`),
    ),
  ];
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

/** The details of as many changes as there is room for, the worst first, folded by stack. */
function details(changes: readonly Change[], room: number): string {
  const subjects = bySubject(changes).map((group) => ({ stack: group[0].stack, text: detail(group) }));
  const byStack = groupBy(changes, ({ stack }) => stack);
  const render = (kept: number): string => {
    const sections = [...groupBy(subjects.slice(0, kept), ({ stack }) => stack)].map(([stack, own]) =>
      folded(
        `${entities(cut(stack, 120))}: ${headline(byStack.get(stack) ?? [])}`,
        fenced("diff", [own.map(({ text }) => text).join("\n\n")]),
      ),
    );
    const note = `The details of ${subjects.length - kept} more did not fit in a comment. \`keelson diff\` prints them all.`;
    return [...sections, ...(kept < subjects.length ? [note] : [])].join("\n\n");
  };
  let kept = subjects.length;
  while (kept > 0 && size(render(kept)) > room) kept = Math.floor(kept * 0.9);
  return render(kept);
}

function detail(group: readonly [Change, ...Change[]]): string {
  const [{ effect, address, object }] = group;
  const lines = group.flatMap((change, index) => [
    ...(fieldPath(change) ? [`  ${printable(cut(fieldPath(change), 300))}`] : []),
    ...valueLines(change).map((line) => line.replace(" ", "   ")),
    ...(change.why === group[index + 1]?.why ? [] : [`# ${printable(cut(change.why, 300))}`]),
  ]);
  const heading = `@@ ${effect} ${printable(cut([address, object].filter(Boolean).join(" "), 300))} @@`;
  return [heading, ...fit(lines, SHARES.subject, (rest) => `# … and ${count(rest, "more line")}`)].join("\n");
}

/** The first lines that fit in a number of bytes, and then a line about the rest. */
function fit(lines: readonly string[], room: number, more: (rest: number) => string): string[] {
  let used = 0;
  const kept = lines.filter((line) => (used += size(line) + 1) <= room);
  return kept.length < lines.length ? [...kept, more(lines.length - kept.length)] : kept;
}

function size(text: string): number {
  return Buffer.byteLength(text);
}

function folded(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

function fenced(language: string, lines: readonly string[]): string {
  const fence = backticksAround(lines.join("\n"), 3);
  return [fence + language, ...lines, fence].join("\n");
}

function code(text: string): string {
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
      return /^["(]?[A-Za-z0-9'-]*[")]?$/.test(core) ? word : code(core.replaceAll("|", "\u2223")) + ending;
    })
    .join(" ");
}

function entities(text: string): string {
  return printable(text).replace(/[^A-Za-z0-9 _-]/gu, (character) => `&#${character.codePointAt(0)};`);
}
