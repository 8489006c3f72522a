import { count, printable, shellWord } from "../../constructs/core/wording";
import { diff } from "../../operations/diff";
import { needsAcknowledging } from "../../operations/diff/change";
import type { Baseline } from "../../operations/diff/sources";
import { EXIT } from "../command";
import { colorsFor, printJson, printProblems, stdout } from "../print";
import { capacityLines } from "./capacity";
import type { DiffFlags } from "./command";
import { asJson } from "./json";
import { asMarkdown } from "./markdown";
import { asText } from "./text";

export function runDiff(baseline: Baseline, path: string, { format, acknowledge, strict, workloads }: DiffFlags): void {
  const result = diff(baseline, path, { acknowledge, strict, workloads });
  const { changes, edits, lostWorkloads, unacknowledged, warnings, notes } = result;
  const capacity = capacityLines(result);
  printProblems(warnings);
  if (format === "json") printJson({ ...asJson(changes, edits), capacity: result.capacity, lostWorkloads });
  else if (format === "markdown") stdout.write(asMarkdown(changes, { edits, notes, strict, capacity }));
  else stdout.write(asText(changes, colorsFor(process.stdout), edits, capacity));

  const advice = [
    `Not acknowledged: ${count(unacknowledged.length, "change")}. If that is meant, add:`,
    ...unacknowledged.map((target) => `  --acknowledge ${shellWord(target)}`),
  ];
  process.stderr.write(
    [...notes, ...(unacknowledged.length > 0 ? advice : [])].map((note) => `${printable(note)}\n`).join(""),
  );
  if (changes.some((change) => change.fails !== undefined && needsAcknowledging(change)))
    process.exitCode = EXIT.errors;
  else if (unacknowledged.length > 0) process.exitCode = EXIT.destructive;
}
