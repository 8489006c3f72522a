// Helm cannot render a value that only Terraform knows, so a mark stands in for it, and becomes a token again afterwards.
import { isMap, isToken, mapValues, shortHash, UNKNOWN_NUMBER, UNKNOWN_TEXT, type AnyMap, type Path } from "../../core";

export interface StandIn {
  readonly path: Path;
  readonly mark: string | number;
}

const TOKEN = /[$#&]\{TfToken\[[^\]]*\]\}|-\d\.\d{10,16}e\+2(89|98)/g;
const TEXT_MARK = /unknown[0-9a-f]{8}/g;
const NUMBER_MARK = /(?<!\d)\d{3,5}(?!\d)/g;
/** Each is a valid port and node port. */
const PORTS = { least: 30_001, size: 2_700 };
/** A chart may make an object for each replica. */
const COUNTS = { least: 801, size: 99 };

/**
 * Replaces each token by a mark that Helm can render. A mark depends only on its path, so both sides of a diff get the
 * same one.
 */
export function withStandIns(values: AnyMap): { values: AnyMap; standIns: StandIn[] } {
  const standIns: StandIn[] = [];
  const replace = (value: unknown, path: Path): unknown => {
    if (!isToken(value)) {
      if (Array.isArray(value)) return value.map((item, index) => replace(item, [...path, index]));
      return isMap(value) ? mapValues(value, (item, key) => replace(item, [...path, key])) : value;
    }
    const hash = shortHash(path.join("\0")).padEnd(8, "0").slice(0, 8);
    const { least, size } = /replica|count|shards/i.test(String(path.at(-1))) ? COUNTS : PORTS;
    const mark = typeof value === "number" ? least + (parseInt(hash, 16) % size) : `unknown${hash}`;
    standIns.push({ path, mark });
    if (typeof value === "string") return value.replace(TOKEN, String(mark));
    return Array.isArray(value) ? [mark] : mark;
  };
  return { values: replace(values, []) as AnyMap, standIns };
}

/**
 * Whether an unknown value may have changed which objects the chart makes: it is named like a switch, its mark was not
 * printed, or it may be a count of objects.
 */
export function mayDecide({ path, mark }: StandIn, printed: string, objects: number): boolean {
  if (/^(enabled?|disabled?|create|install)([A-Z]|$)|Enabled$/.test(String(path.at(-1)))) return true;
  return typeof mark === "number"
    ? objects >= mark || !new RegExp(`\\b${mark}(?!\\d)`).test(printed)
    : !printed.includes(mark);
}

/** A copy with a token for each mark, also for a number inside text such as `30001Mi`. */
export function withTokens<Value>(value: Value, standIns: readonly StandIn[]): Value {
  const marks = new Set(standIns.map(({ mark }) => String(mark)));
  if (marks.size === 0) return value;
  const json = JSON.stringify(value).replace(TEXT_MARK, (mark) => (marks.has(mark) ? UNKNOWN_TEXT : mark));
  if (!standIns.some(({ mark }) => typeof mark === "number")) return JSON.parse(json);
  return JSON.parse(json, (_, leaf: unknown) => {
    if (typeof leaf === "number") return marks.has(String(leaf)) ? UNKNOWN_NUMBER : leaf;
    return typeof leaf === "string" ? leaf.replace(NUMBER_MARK, (one) => (marks.has(one) ? UNKNOWN_TEXT : one)) : leaf;
  });
}
