import { maskSecrets } from "./masking";

const LONGEST_QUOTE = 80;
const LONGEST_LIST = 40;

/** A value as it stands in a message: quoted, on one line, without the secrets inside it, and cut when long. */
export function quote(value: unknown): string {
  const text =
    typeof value === "string" || typeof value === "object" ? JSON.stringify(maskSecrets(value)) : String(value);
  return text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE - 2)}…"` : text;
}

/** `"a", "b" or "c"`. */
export function listOf(values: readonly unknown[], conjunction: "and" | "or" = "or"): string {
  const quoted = values.map(quote);
  const last = quoted.pop() ?? "";
  return quoted.length === 0 ? last : `${quoted.join(", ")} ${conjunction} ${last}`;
}

/** `1 node`, `2 nodes`. */
export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** The candidate that a misspelt name most likely meant, if one is near enough. */
export function nearest(name: string, candidates: readonly string[]): string | undefined {
  const { distance } = require("fastest-levenshtein") as typeof import("fastest-levenshtein");
  const fold = (text: string): string => text.toLowerCase().replace(/[-_]/g, "");
  const [best] = candidates
    .map((candidate) => ({ candidate, edits: distance(fold(name), fold(candidate)) }))
    .filter(({ edits }) => edits <= Math.max(2, Math.floor(name.length / 3)) && edits < name.length)
    .filter(({ candidate }) => !hasOtherWord(name, candidate, distance))
    .sort((a, b) => a.edits - b.edits);
  return best?.candidate;
}

/** Whether two names differ in a whole word, as `aws-efs-csi-driver` and `aws-ebs-csi-driver` do, and not by a slip. */
function hasOtherWord(name: string, candidate: string, distance: (a: string, b: string) => number): boolean {
  const [words, others] = [name.split("-"), candidate.split("-")];
  if (words.length < 2 || others.length < 2) return false;
  const own = words.filter((word) => !others.includes(word)).join("");
  const other = others.filter((word) => !words.includes(word)).join("");
  if (!/^[a-z]+$/.test(own) || !/^[a-z]+$/.test(other) || other.startsWith(own)) return false;
  const isShuffled = [...own].sort().join() === [...other].sort().join();
  return !isShuffled && distance(own, other) > Math.floor(Math.max(own.length, other.length) / 4);
}

/** A fix for a name that is not among the candidates: the nearest one, or else all of them. */
export function suggest(name: string, candidates: readonly string[], whenNone = "Remove it."): string {
  const meant = nearest(name, candidates);
  if (meant !== undefined) return `Did you mean ${quote(meant)}?`;
  if (candidates.length > LONGEST_LIST) return `Use a known name, such as ${listOf(candidates.slice(0, 3))}.`;
  return candidates.length > 0 ? `Use ${listOf(candidates)}.` : whenNone;
}

/** The first few names, and how many more there are. */
export function some(names: readonly string[], limit = 4): string {
  const distinct = [...new Set(names)];
  const rest = distinct.length - limit;
  return distinct.slice(0, limit).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/**
 * Text on one line, with nothing that a terminal obeys or that reorders what a reader sees, and nothing that a CI
 * runner takes for a command: `::name::` at the start of a line, or `##[name]` and `##vso[name]` anywhere.
 */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}]|:(?<=^\s*::)|(?<=#)#(?=(vso)?\[)/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

/** One word of a command that a user is to paste. */
export function shellWord(word: string): string {
  return /^[\w.:/=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
