// Resolved values are plain data, so that one comparison serves all of them. What is not plain text stands between
// Unicode noncharacters, which are set aside for such use, until it is shown.
import { createHash } from "node:crypto";
import { mapText } from "../../constructs/core/maps";

const [OPEN, CLOSE, PENDING, HIDDEN] = ["\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"];
const PENDING_MARK = /\ufdd2([^\ufdd2]*)\ufdd2/g;
const HIDDEN_MARK = /\ufdd3[^\ufdd3]*\ufdd3/g;

/** Terraform code whose value is not in the configuration. */
export function symbol(code: string): string {
  return OPEN + code + CLOSE;
}

/** Code that reads as before, and gets a new value because of a change to `cause`. */
export function pending(code: string, cause: string): string {
  return symbol(code + PENDING + cause + PENDING);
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

export function shown<Value>(value: Value): Value {
  const show = (text: string): string =>
    text
      .replace(HIDDEN_MARK, "")
      .replace(PENDING_MARK, " (new value)")
      .replaceAll(OPEN, () => "${")
      .replaceAll(CLOSE, "}");
  return mapText(value, show) as Value;
}
