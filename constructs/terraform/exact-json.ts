import { mapText, quote, refusal } from "../core";

// JSON leaves these as they are, but Helm reads values as YAML, which would fold or drop them.
const UNPRINTABLE = /[\x85\ufeff]/gu;
// The Helm provider fails on these however they are escaped, as it writes the values out again.
const UNCARRIED = /[\x7f-\x84\x86-\x9f\ufffe\uffff]/u;
const BEYOND_ASCII = /[^\0-~]/gu;
// `jsonencode` turns these into escapes that end in a letter, which the mark would then join.
const MARK_AFTER_ESCAPE = /([^ -\u{10ffff}]|[<>&\u2028\u2029])\p{M}/u;

export interface ExactJson {
  readonly value: unknown;
  /** Turns Terraform code for the value into code for its text. */
  readonly toText: (code: string) => string;
}

/**
 * Prepares chart values so that every character reaches Helm. Terraform normalizes all strings to NFC, so characters
 * that it would change travel as ASCII markers, and become YAML escapes after encoding.
 */
export function exactJson(value: unknown): ExactJson {
  const texts: string[] = [];
  mapText(value, (text) => {
    refuseUncarried(text);
    texts.push(text);
    return text;
  });
  if (!texts.some((text) => text.search(fragileIn(text)) >= 0))
    return { value, toText: (code) => `jsonencode(${code})` };

  let marker = "@U";
  while (texts.some((text) => text.includes(marker))) marker += "U";
  const mark = (character: string): string => marker + (character.codePointAt(0) ?? 0).toString(16).padStart(8, "0");
  return {
    value: mapText(value, (text) => text.replace(fragileIn(text), mark)),
    toText: (code) => `replace(jsonencode(${code}), "${marker}", "\\\\U")`,
  };
}

function refuseUncarried(text: string): void {
  const code = UNCARRIED.exec(text)?.[0].codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  if (code === undefined) return;
  throw refusal(
    "helm/control-character",
    `${quote(text)} holds the control character U+${code}, which the Helm provider cannot pass on.`,
    "Remove it, or give the text in base64. It often means that a file was read in the wrong encoding.",
  );
}

function fragileIn(text: string): RegExp {
  return text !== text.normalize("NFC") || MARK_AFTER_ESCAPE.test(text) ? BEYOND_ASCII : UNPRINTABLE;
}
