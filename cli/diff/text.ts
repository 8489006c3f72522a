import type { Colors } from "../report";
import type { Change, Effect } from "../../operations/diff/change";
import { bySubject, fieldPath, headline, printable, valueLines } from "./lines";

export function asText(changes: readonly Change[], { red, yellow, cyan, green, bold, dim }: Colors): string {
  const paints: Record<Effect, (text: string) => string> = {
    destroy: red,
    replace: red,
    "rolls-nodes": yellow,
    update: cyan,
    create: green,
  };
  const blocks = bySubject(changes).map((group) => {
    const [{ effect, stack, address, object, acknowledged }] = group;
    const heading = [
      paints[effect](effect),
      printable(stack),
      bold(printable(address)),
      object && printable(object),
      acknowledged && dim("(acknowledged)"),
    ];
    const lines = group.flatMap((change, index) => {
      const why =
        change.why === group[index + 1]?.why ? [] : [(change.widensIam ? yellow : dim)(printable(change.why))];
      const values = valueLines(change).map((line) => `  ${(line.startsWith("-") ? red : green)(line)}`);
      return [printable(fieldPath(change)), ...values, ...why].filter(Boolean);
    });
    return `${[heading.filter(Boolean).join("  "), ...lines].join("\n  ")}\n\n`;
  });
  return `${blocks.join("")}${headline(changes).replace(/^n/, "N")}.\n`;
}
