import * as z from "zod";
import { quote } from "../../core/wording";
import { validated, list, literalName, secondsOf } from "../../core/fields";

export const WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"] as const;

// GKE answers in UTC and to the second, so any other spelling would differ in every plan.
const instant = validated(z.string(), (value) =>
  !Number.isNaN(Date.parse(value)) && formatInstant(Date.parse(value)) === value
    ? undefined
    : { message: `${quote(value)} is not a time in UTC.`, fix: 'Write one such as "2027-11-25T00:00:00Z".' },
);

const exclusion = z.strictObject({
  /** When it begins, in UTC, such as `2027-11-25T00:00:00Z`. */
  start: instant,
  /** When it ends, in UTC. GKE refuses an end after that of support for the cluster's minor version. */
  end: instant,
  /** What is held back. @default "NO_UPGRADES" */
  scope: z.enum(["NO_UPGRADES", "NO_MINOR_UPGRADES", "NO_MINOR_OR_NODE_UPGRADES"]).default("NO_UPGRADES"),
});

export const maintenanceSchema = z.strictObject({
  /** When the window opens, in UTC, such as `03:00`. */
  start: literalName(/^([01]\d|2[0-3]):[0-5]\d$/, "a time of day", 'Write hours and minutes in UTC, such as "03:00".'),
  /** How long it stays open. @default "4h" */
  duration: literalName(/^(?=\d)(\d{1,3}h)?(\d{1,4}m)?$/, "a duration", 'Write one such as "4h" or "6h30m".').default(
    "4h",
  ),
  /** The days on which it opens, in UTC. Defaults to every day. */
  days: list(z.enum(WEEKDAYS), { min: 1 }).optional(),
  /** Periods without automatic upgrades, by name. @default {} */
  exclusions: z.record(z.string(), exclusion).default({}),
});
export type MaintenanceSpec = z.output<typeof maintenanceSchema>;

/** The first window, on a fixed day in the past so that the output never changes, and the rule that repeats it. */
export function recurringWindow({ start, duration, days = [...WEEKDAYS] }: MaintenanceSpec): {
  startTime: string;
  endTime: string;
  recurrence: string;
} {
  const opens = Date.parse(`2024-01-01T${start}:00Z`);
  const codes = WEEKDAYS.filter((day) => days.includes(day)).map((day) => day.slice(0, 2).toUpperCase());
  return {
    startTime: formatInstant(opens),
    endTime: formatInstant(opens + secondsOf(duration) * 1000),
    recurrence: `FREQ=WEEKLY;BYDAY=${codes.join(",")}`,
  };
}

function formatInstant(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace(/\.\d+Z$/, "Z");
}
