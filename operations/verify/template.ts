/** A value that only Terraform knows, or text with such parts. It is compared as far as it is known. */
export class Unknown {
  /** `pieces` is the known text before, between and after the unknown parts. */
  constructor(readonly pieces: readonly string[] = ["", ""]) {}

  get isWhollyUnknown(): boolean {
    return this.pieces.every((piece) => piece === "");
  }

  admits(value: unknown): boolean {
    if (this.isWhollyUnknown) return true;
    const pattern = this.pieces.map((piece) => piece.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join(".*");
    return typeof value === "string" && new RegExp(`^${pattern}$`, "s").test(value);
  }

  toJSON(): string {
    return this.pieces.join("…");
  }
}

export type Text = string | Unknown;

export function admits(expected: Text, value: unknown): boolean {
  return expected instanceof Unknown ? expected.admits(value) : expected === value;
}

/** Joins values into text. Anything but text counts as unknown. */
export function concat(...parts: readonly unknown[]): Text {
  const pieces = [""];
  for (const part of parts) {
    const [first, ...rest] =
      typeof part === "string" ? [part] : (part instanceof Unknown ? part : new Unknown()).pieces;
    pieces.push(`${pieces.pop()}${first}`, ...rest);
  }
  return pieces.length === 1 ? pieces.join("") : new Unknown(pieces);
}

/** Reads a string of Terraform JSON: escapes become text, and each `${…}` what `evaluate` makes of its code. */
export function readTemplate(template: string, evaluate: (code: string) => unknown): unknown {
  const parts: unknown[] = [];
  const special = /\$\$\{|%%\{|\$\{/g;
  let done = 0;
  for (let match = special.exec(template); match !== null; match = special.exec(template)) {
    parts.push(template.slice(done, match.index));
    if (match[0] === "${") {
      const end = closing(template, special.lastIndex, "}");
      const value = evaluate(template.slice(special.lastIndex, end).trim());
      if (match.index === 0 && end === template.length - 1) return value;
      parts.push(value);
      special.lastIndex = end + 1;
    } else parts.push(match[0].slice(1));
    done = special.lastIndex;
  }
  return concat(...parts, template.slice(done));
}

/** Where code or a quoted string ends, past all that is nested in it. */
function closing(text: string, from: number, end: "}" | '"'): number {
  for (let index = from; index < text.length; index++) {
    const character = text[index];
    if (character === end) return index;
    if (end === "}") {
      if (character === "{" || character === '"') index = closing(text, index + 1, character === "{" ? "}" : '"');
    } else if (character === "\\") index += 1;
    else if (text.startsWith("$${", index)) index += 2;
    else if (text.startsWith("${", index)) index = closing(text, index + 2, "}");
  }
  return text.length;
}
