// Reads a schedule in the dialect of robfig/cron, which Karpenter uses. Other cron readers take more (Sunday as 7, `L`,
// `#`, a field of seconds), and so would pass schedules that stop all disruption in a cluster.
import { quote } from "../../core";

const SHORTHANDS: Record<string, string> = {
  "@yearly": "0 0 1 1 *",
  "@annually": "0 0 1 1 *",
  "@monthly": "0 0 1 * *",
  "@weekly": "0 0 * * 0",
  "@daily": "0 0 * * *",
  "@midnight": "0 0 * * *",
  "@hourly": "0 * * * *",
};

interface Field {
  readonly name: string;
  readonly min: number;
  readonly max: number;
  readonly words?: string;
}

const FIELDS: readonly Field[] = [
  { name: "minute", min: 0, max: 59 },
  { name: "hour", min: 0, max: 23 },
  { name: "day of the month", min: 1, max: 31 },
  { name: "month", min: 1, max: 12, words: "jan feb mar apr may jun jul aug sep oct nov dec" },
  { name: "day of the week", min: 0, max: 6, words: "sun mon tue wed thu fri sat" },
];

const MONTH_LENGTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

export type Cron = { readonly fault: string } | { readonly fault?: undefined; readonly firingsAWeek: number };

/** Why Karpenter cannot read a schedule, or else how often it fires on average. */
export function readCron(schedule: string): Cron {
  if (/^(CRON_)?TZ=/.test(schedule)) return { fault: "it takes no time zone, and always means UTC" };
  const parts = (SHORTHANDS[schedule] ?? schedule).trim().split(/\s+/);
  if (parts.length !== FIELDS.length) return { fault: `it has ${parts.length} fields, not 5` };

  const sets: Set<number>[] = [];
  for (const [index, field] of FIELDS.entries()) {
    const ranges = (parts[index] ?? "").split(",").filter(Boolean);
    const bad = ranges.find((range) => expand(range, field) === undefined);
    if (bad !== undefined) {
      return {
        fault: `${quote(bad)} is no ${field.name} from ${field.min} to ${field.max}, nor a rising range of them`,
      };
    }
    sets.push(new Set(ranges.flatMap((range) => expand(range, field) ?? [])));
  }

  const [minutes, hours, days, months, weekdays] = sets as [
    Set<number>,
    Set<number>,
    Set<number>,
    Set<number>,
    Set<number>,
  ];
  const lengths = [...months].map((month) => MONTH_LENGTHS[month - 1] ?? 0);
  const inMonths = lengths.reduce((sum, length) => sum + length, 0);
  const onDates = lengths.reduce((sum, length) => sum + [...days].filter((day) => day <= length).length, 0);
  // When both kinds of day are given, either one will do.
  const isEither = [parts[2], parts[4]].every((part) => !/(^|,)[*?](\/1)?(,|$)/.test(part ?? ""));
  const daysAYearTimes7 = isEither ? onDates * 7 + (inMonths - onDates) * weekdays.size : onDates * weekdays.size;
  return { firingsAWeek: (minutes.size * hours.size * daysAYearTimes7) / 366 };
}

function expand(range: string, { min, max, words = "" }: Field): number[] | undefined {
  const [whole, from, to, step] = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(range) ?? [];
  const numberOf = (text: string): number =>
    /^\d+$/.test(text) ? Number(text) : min + words.split(" ").indexOf(text.toLowerCase());
  const first = from === undefined ? min : numberOf(from);
  const last = to === undefined ? (from === undefined || step !== undefined ? max : first) : numberOf(to);
  const stride = Number(step ?? 1);
  if (whole === undefined || first < min || last > max || first > last || stride === 0) return undefined;
  return Array.from({ length: Math.floor((last - first) / stride) + 1 }, (_, index) => first + index * stride);
}
