// Value forms that NodePools and EC2NodeClasses share.
import * as z from "zod";
import { quote } from "../../core/wording";
import { validated, type Issue } from "../../core/fields";
import { amountOf } from "../../kubernetes/quantity";

export const INT32_MAX = 2 ** 31 - 1;
/** Go keeps a duration as nanoseconds in 64 bits. The server stores a longer one, and Karpenter then cannot read any. */
const LONGEST_SECONDS = 2_562_047 * 3600;
const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800, y: 31_536_000 };

/** The seconds in a duration such as `1h30m`. It also reads days, weeks and fractions, which Karpenter does not. */
export function durationSeconds(value: string): number | undefined {
  if (!/^(\d+(\.\d+)?[smhdwy])+$/.test(value)) return undefined;
  return [...value.matchAll(/([\d.]+)(\D)/g)].reduce(
    (sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0),
    0,
  );
}

export function formatDuration(seconds: number): string {
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: Math.round(seconds % 60) };
  const written = Object.entries(parts).map(([unit, count]) => (count > 0 ? `${count}${unit}` : ""));
  return written.join("") || "0s";
}

/** A duration of the given form. What is refused is rewritten in that form where it can be. */
export function durationOf(form: RegExp, hint: string): z.ZodString {
  return validated(z.string(), (value): Issue | undefined => {
    const seconds = durationSeconds(value.toLowerCase().replace(/\s/g, ""));
    if (seconds !== undefined && seconds > LONGEST_SECONDS) {
      return { message: `${quote(value)} is longer than Karpenter can count.`, fix: hint };
    }
    if (form.test(value)) return undefined;
    const meant = /^never$/i.test(value) ? "Never" : seconds === undefined ? "" : formatDuration(seconds);
    return {
      message: `${quote(value)} is not a duration that Karpenter accepts here.`,
      fix: form.test(meant) ? `Write ${quote(meant)}.` : hint,
    };
  });
}

export function amountIssue(value: string | number): Issue | undefined {
  const amount = amountOf(value);
  if (amount === undefined) {
    const meant = String(value).replace(
      /^([\d.]+) ?([KMGTP])i?B?$/i,
      (_, n: string, u: string) => `${n}${u.toUpperCase()}i`,
    );
    return {
      message: `${quote(value)} is not a Kubernetes quantity.`,
      fix:
        amountOf(meant) === undefined
          ? 'Write a number with an optional suffix, such as 2, "500m" or "32Gi".'
          : `Write ${quote(meant)}.`,
    };
  }
  return String(value).startsWith("-")
    ? { message: `${quote(value)} is negative.`, fix: "Write 0 or more." }
    : undefined;
}

/** A map with a bound on its size. */
export function boundedMap<Schema extends z.ZodRecord>(map: Schema, max: number): Schema {
  return validated(map, (value) => {
    const { length } = Object.keys(value);
    return length > max ? { message: `This map has ${length} entries.`, fix: `Give at most ${max}.` } : undefined;
  });
}
