import { printable } from "../../constructs/core/wording";
import type { Change } from "../../operations/diff/change";
import type { FleetEdit } from "../../operations/diff/keys";
import type { Colors } from "../print";
import { CAPACITY_TITLE } from "./capacity";
import { headline } from "./lines";
import { linesOf, sectionsOf, type Line } from "./outline";

export function asText(
  changes: readonly Change[],
  colors: Colors,
  edits: readonly FleetEdit[] = [],
  capacity: readonly string[] = [],
): string {
  const { red, yellow, cyan, green, bold, dim } = colors;
  const paints: Record<Line["kind"], (text: string) => string> = {
    heading: bold,
    plain: String,
    value: (text) => (text.startsWith("-") ? red : green)(text),
    why: dim,
    fails: red,
    risk: yellow,
    destroy: red,
    replace: red,
    "rolls-nodes": yellow,
    update: cyan,
    create: green,
  };
  const blocks = sectionsOf(changes, edits).map((section) =>
    linesOf(section)
      .map(({ kind, depth, text }) => `${"  ".repeat(depth)}${paints[kind](text)}\n`)
      .join(""),
  );
  if (capacity.length > 0) blocks.push(`${[bold(CAPACITY_TITLE), ...capacity.map(printable)].join("\n  ")}\n`);
  return [...blocks, `${headline(changes).replace(/^n/, "N")}.\n`].join("\n");
}
