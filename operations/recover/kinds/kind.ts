import { isMap, valueAt, type AnyMap } from "../../../constructs/core/maps";
import type { Clouds } from "../clouds";

/** An object in the cloud that is what a plan asks for, with whatever speaks for its being this stack's. */
export interface Found {
  /** What Terraform imports it by. */
  readonly id: string;
  /** Left out for a kind that is ready as soon as it exists, and for an object that is neither sound nor lost. */
  readonly phase?: "busy" | "ready" | "failed";
  /** It is inside, or built on, an object that the state holds. */
  readonly isOnOurs?: boolean;
  /** Whether something has been built on it. Left out where that cannot be seen. */
  readonly isUsed?: boolean;
  /** It has the planned tags and settings, and no others. */
  readonly isExact?: boolean;
  /** When it was made, or else the oldest thing that uses it. A number counts seconds. */
  readonly madeAt?: string | number;
}

export interface Search extends Clouds {
  /** Whether the state has an object of this type with this ID, or with this value at a path such as `a.0.b`. */
  holds(type: string, value: string | undefined, path?: string): boolean;
}

/** How to find the objects of one resource type. */
export interface Kind<Key extends string = string> {
  /** The attributes that say which object is meant. There is no search until the plan knows them all. */
  readonly keys: readonly Key[];
  /** Whether the cloud refuses a second object with the same keys. */
  readonly isUnique: boolean;
  /** Whether the cloud may still be working on one after Terraform has gone. */
  readonly isSlow?: boolean;
  find(keys: Record<Key, string>, search: Search, planned: AnyMap): Promise<Found[]>;
}

export function kind<const Key extends string>(definition: Kind<Key>): Kind {
  return definition;
}

/** The text at a path such as `vpc_config.0.vpc_id`. */
export function textAt(values: unknown, path: string): string | undefined {
  const steps = path.split(".").map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  const value = valueAt(values, steps);
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** Whether AWS answers with at least one item. `firstItem` is the path of some text in it. */
export async function lists(search: Search, command: string, input: object, firstItem: string): Promise<boolean> {
  return textAt(await search.aws(command, input), firstItem) !== undefined;
}

export type Tags = Readonly<Record<string, string>> | readonly { readonly Key: string; readonly Value: string }[];

function tagMap(tags: Tags): Map<string, string> {
  return new Map(Array.isArray(tags) ? tags.map(({ Key, Value }) => [Key, Value]) : Object.entries(tags));
}

/** Whether an object has all the tags that are wanted. */
export function isTagged(tags: Tags = {}, wanted: unknown): boolean {
  const actual = tagMap(tags);
  return Object.entries(isMap(wanted) ? wanted : {}).every(([key, value]) => actual.get(key) === value);
}

/** Whether it has the planned tags, the provider's default ones among them, and no others. */
export function hasOnlyPlannedTags(tags: Tags = {}, planned: AnyMap): boolean {
  const wanted = planned.tags_all ?? planned.tags ?? {};
  return isTagged(tags, wanted) && tagMap(tags).size === Object.keys(wanted).length;
}

/** Whether a name is the planned one, or one that Terraform would make from the planned prefix. */
export function isNamed(name: string, planned: AnyMap, attribute: string): boolean {
  const prefix = textAt(planned, `${attribute}_prefix`);
  if (prefix === undefined) return name === planned[attribute];
  return name.startsWith(prefix) && /^[0-9a-f]{26}$/.test(name.slice(prefix.length));
}

export function millisecondsOf(time: string | number): number {
  return typeof time === "number" ? time * 1000 : Date.parse(time);
}

export function earliest(times: readonly (string | number)[]): string | number | undefined {
  return times.toSorted((a, b) => millisecondsOf(a) - millisecondsOf(b))[0];
}

/** A few at a time, because each look-up may be a process. */
export async function mapFew<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result[]>,
): Promise<Result[]> {
  const AT_ONCE = 4;
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += AT_ONCE) {
    results.push(...(await Promise.all(items.slice(start, start + AT_ONCE).map(work))).flat());
  }
  return results;
}
