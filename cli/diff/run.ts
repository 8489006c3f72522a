import type { DiffFlags } from "./command";
import { EXIT } from "../exit";
import { colorsFor, count, printJson, printProblems } from "../report";
import { diff } from "../../operations/diff";
import { asJson } from "./json";
import { printable } from "./lines";
import { asMarkdown } from "./markdown";
import { asText } from "./text";
import type { Baseline } from "../../operations/diff/sources";

export function runDiff(baseline: Baseline, path: string, { format, acknowledge }: DiffFlags): void {
  const { changes, unacknowledged: open, warnings, notes: remarks } = diff(baseline, path, { acknowledge });
  const notes = [...remarks];
  printProblems(warnings);
  if (format === "json") printJson(asJson(changes));
  else process.stdout.write(format === "markdown" ? asMarkdown(changes) : asText(changes, colorsFor(process.stdout)));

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
