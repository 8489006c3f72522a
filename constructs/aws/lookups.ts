// What the look-ups of `keelson recover` share on AWS.
import { isMap, type AnyMap } from "../core";
import { attributeText, type Search } from "../terraform/recovery";

/** The two calls that spell their filters in the singular. */
const WITH_ONE_FILTER = ["NatGateways", "FlowLogs"];

/** One of EC2's lists, named as in its answer: `RouteTables` calls `describe-route-tables`. */
export async function describe<Item>(search: Search, list: string, filters: Record<string, string>): Promise<Item[]> {
  const command = `ec2 describe${list.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  const conditions = Object.entries(filters).map(([Name, value]) => ({ Name, Values: [value] }));
  const input = { [WITH_ONE_FILTER.includes(list) ? "Filter" : "Filters"]: conditions };
  return (await search.aws<Record<string, Item[]>>(command, input))[list] ?? [];
}

/** Whether AWS answers with at least one item. `firstItem` is the path of some text in it. */
export async function lists(search: Search, command: string, input: object, firstItem: string): Promise<boolean> {
  return attributeText(await search.aws(command, input), firstItem) !== undefined;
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
