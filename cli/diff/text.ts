import type { Change } from "../../operations/diff/change";
import type { FleetEdit } from "../../operations/diff/keys";
import type { Colors } from "../report";
import { headline } from "./lines";
import { linesOf, sectionsOf, type Line } from "./outline";

export function asText(changes: readonly Change[], colors: Colors, edits: readonly FleetEdit[] = []): string {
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
  return [...blocks, `${headline(changes).replace(/^n/, "N")}.\n`].join("\n");
}
