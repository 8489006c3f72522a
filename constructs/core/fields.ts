// The building blocks of every schema. Each lets a token through, and says how to mend what it refuses.
import * as z from "zod";
import type { Path } from "./problem";
import { isToken } from "./tokens";
import { quote } from "./wording";

export const NEEDED_AT_SYNTH = "This must be known at synth, so it cannot be a variable or a token.";

/** Why a value is refused. */
export interface Issue {
  readonly message: string;
  readonly fix: string;
  /** Where, below the checked value. */
  readonly path?: Path;
}

/** Adds a check that is skipped for a token. Checks across fields belong in a rule. */
export function validated<Schema extends z.ZodType>(
  schema: Schema,
  check: (value: z.output<Schema>) => Issue | undefined,
): Schema {
  return schema.check(({ value, issues }) => {
    const issue = isToken(value) ? undefined : check(value);
    if (issue === undefined) return;
    const { message, fix, path = [] } = issue;
    issues.push({ code: "custom", input: value, message, params: { fix }, path: [...path], continue: true });
  });
}

/** Text of a given form: `text(/^vpc-/, "a VPC ID", 'Write one such as "vpc-0123".')`. */
export function text(pattern: RegExp, what: string, fix: string): z.ZodString {
  return validated(z.string(), (value) =>
    pattern.test(value) ? undefined : { message: `${quote(value)} is not ${what}.`, fix },
  );
}

/** Text that synth must know, such as part of a Terraform address, and so cannot be a token. */
export function literalName(pattern: RegExp, what: string, fix: string): z.ZodString {
  return z.string().refine((value) => pattern.test(value) && !isToken(value), {
    error: ({ input }) => (isToken(input) ? NEEDED_AT_SYNTH : `${quote(input)} is not ${what}.`),
    params: { fix },
  });
}

export function wholeNumber(min: number, max?: number): z.ZodNumber {
  const range = max === undefined ? `of at least ${min}` : `from ${min} to ${max}`;
  return validated(z.number(), (value) =>
    Number.isSafeInteger(value) && value >= min && value <= (max ?? Infinity)
      ? undefined
      : { message: `${value} is not a whole number ${range}.`, fix: `Write a whole number ${range}.` },
  );
}

/** A list with bounds on its length, which a list token always meets. */
export function list<Item extends z.ZodType>(item: Item, { min = 0, max = Infinity } = {}): z.ZodArray<Item> {
  return validated(z.array(item), ({ length }) => {
    const message =
      length === 0 ? "This list is empty." : `This list has ${length} ${length === 1 ? "entry" : "entries"}.`;
    if (length < min) return { message, fix: `Give at least ${min}.` };
    return length > max ? { message, fix: `Give at most ${max}.` } : undefined;
  });
}

export const someText = validated(z.string(), (value) =>
  value.trim() === "" ? { message: "This is empty.", fix: "Give a value, or remove the key." } : undefined,
);

/** A map that Keelson passes on as it is, such as a chart's values. */
export const freeMap = z.record(z.string(), z.unknown());

const DURATION_FIX = 'Write hours, minutes and seconds, such as "90s", "20m" or "1h30m".';

export const duration = text(/^(?=\d)(\d+h)?(\d+m)?(\d+s)?$/, "a duration", DURATION_FIX);

/** How long a release waits. Synth turns it into seconds, so it cannot be a token. */
export const timeout = literalName(/^(?=.*[1-9])(\d+h)?(\d+m)?(\d+s)?$/, "a duration above zero", DURATION_FIX);

export function secondsOf(value: string): number {
  const part = (unit: string): number => Number(new RegExp(`(\\d+)${unit}`).exec(value)?.[1] ?? 0);
  return part("h") * 3600 + part("m") * 60 + part("s");
}

export const exactVersion = text(
  /^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$/,
  "an exact version",
  'Write all three numbers, such as "1.14.1", with no "v" and no range.',
);

/** One entry of a prop that is a map. */
export type EntryOf<Entries> = NonNullable<Entries>[keyof NonNullable<Entries>];

/** One item of a prop that is a list. */
export type ItemOf<Items> = NonNullable<Items> extends readonly (infer Item)[] ? Item : never;

/** Props whose chart values have a type of their own. TypeScript takes no interface for a `Record<string, unknown>`. */
export type WithValues<Props extends { values?: unknown }, Values> = {
  [Key in keyof Props]: Key extends "values" ? Values : Props[Key];
};
