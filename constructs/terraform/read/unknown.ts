// What is read from a stack is plain data, so that one comparison serves all of it. A part that only Terraform knows
// stands in the text as its code, between Unicode noncharacters, which are set aside for such use.
import { createHash } from "node:crypto";
import { mapText } from "../../core";

const [OPEN, CLOSE, PENDING, HIDDEN] = ["\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"];
const PENDING_MARK = /\ufdd2([^\ufdd2]*)\ufdd2/g;
const HIDDEN_MARK = /\ufdd3[^\ufdd3]*\ufdd3/g;

/** A value that only Terraform knows. It can be joined with other text: `${unknown(code)}/name`. */
export function unknown(code = "…"): string {
  return OPEN + code + CLOSE;
}

/** Whether any key or text inside a value has an unknown part. */
export function hasUnknown(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes(OPEN);
}

/** Whether nothing at all is known of a value, not even that it is text. */
export function isUnknown(value: unknown): boolean {
  return typeof value === "string" && value.startsWith(OPEN) && knownParts(value).every((part) => part === "");
}

/** The text before, between and after the unknown parts. */
export function knownParts(text: string): string[] {
  const parts = [""];
  let depth = 0;
  for (const piece of text.split(/([\ufdd0\ufdd1])/)) {
    if (piece === OPEN) depth += 1;
    else if (piece === CLOSE && --depth === 0) parts.push("");
    else if (depth === 0) parts[parts.length - 1] += piece;
  }
  return parts;
}

/** Whether a real value fits text from a stack, as far as that text is known. */
export function admits(expected: string, value: unknown): boolean {
  if (isUnknown(expected)) return true;
  const pattern = knownParts(expected).map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return typeof value === "string" && new RegExp(`^${pattern.join(".*")}$`, "s").test(plain(value));
}

/** Code that reads as before, and gets a new value because of a change to `cause`. */
export function pending(code: string, cause: string): string {
  return unknown(code + PENDING + cause + PENDING);
}

/** The addresses whose changes give a value new content. */
export function causesOf(value: unknown): string[] {
  const causes = new Set<string>();
  mapText(value, (text) => {
    for (const [, cause = ""] of text.matchAll(PENDING_MARK)) causes.add(cause);
    return text;
  });
  return [...causes];
}

export function withoutCauses<Value>(value: Value): Value {
  return mapText(value, (text) => text.replace(PENDING_MARK, "")) as Value;
}

/** Stands for a secret: it differs when the secret does, and shows nothing. */
export function hidden(secret: string): string {
  return HIDDEN + createHash("sha256").update(secret).digest("hex") + HIDDEN;
}

/** Keeps text from being taken for a mark. */
export function plain(text: string): string {
  return text.replace(/[\ufdd0-\ufdd3]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

/** A value for people to read, with each unknown part as `${CODE}`. */
export function shown<Value>(value: Value): Value {
  const show = (text: string): string =>
    text
      .replace(HIDDEN_MARK, "")
      .replace(PENDING_MARK, " (new value)")
      .replaceAll(OPEN, () => "${")
      .replaceAll(CLOSE, "}");
  return mapText(value, show) as Value;
}
