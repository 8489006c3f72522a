import type { DiffOptions } from "./command";
import { EXIT } from "../exit";
import { colorsFor, count, printJson, printProblems } from "../report";
import { acknowledge } from "../../operations/diff/acknowledge";
import { needsAcknowledging, targetOf } from "../../operations/diff/change";
import { asJson } from "./json";
import { printable } from "./lines";
import { asMarkdown } from "./markdown";
import { asText } from "./text";
import { readSides, type Baseline } from "../../operations/diff/sources";
import { diffStacks } from "../../operations/diff/stacks";

export function runDiff(baseline: Baseline, path: string, { format, acknowledge: flags = [] }: DiffOptions): void {
  const { before, after, warnings } = readSides(baseline, path);
  const { changes, notes } = acknowledge(diffStacks(before, after), flags);
  printProblems(warnings);
  if (format === "json") printJson(asJson(changes));
  else process.stdout.write(format === "markdown" ? asMarkdown(changes) : asText(changes, colorsFor(process.stdout)));

  const open = [...new Set(changes.filter(needsAcknowledging).map(targetOf))];
  if (open.length > 0) {
    notes.push(
      `Not acknowledged: ${count(open.length, "destructive change")}. If that is meant, add:`,
      ...open.map((target) => `  --acknowledge ${forShell(target)}`),
    );
    process.exitCode = EXIT.destructive;
  }
  process.stderr.write(notes.map((note) => `${printable(note)}\n`).join(""));
}

function forShell(word: string): string {
  return /^[\w.:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
