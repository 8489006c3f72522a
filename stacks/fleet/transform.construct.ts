import { getOrInsert, groupBy, isMap, mapAt, quote, suggest, type AnyMap, type Problem } from "../../constructs/core";
import type { FleetCluster } from "./cluster-kind";
import type { Binder } from "./intrinsics.construct";
import { transformsIn, type TransformEntry, type TransformPlace } from "./transform";

const bySpec = new WeakMap<AnyMap, ClusterTransforms>();

/** Applies the `transform` settings of one cluster, in all of its stacks. */
export class ClusterTransforms {
  private readonly places: ReadonlyMap<object, TransformPlace>;
  private readonly entries: readonly TransformEntry[];
  /** The names of the resources that each entry was offered. */
  private readonly offered = new Map<TransformEntry, Set<string>>();

  static of({ spec }: FleetCluster<unknown>): ClusterTransforms {
    return getOrInsert(bySpec, spec as AnyMap, () => new ClusterTransforms(spec as AnyMap));
  }

  private constructor(spec: AnyMap) {
    const places = transformsIn(spec);
    this.places = new Map(places.map((place) => [place.transform, place]));
    this.entries = places.flatMap(({ entries }) => entries);
  }

  /** A construct's `transform` prop, if these settings are a `transform`. */
  propFor(settings: object, binder: Binder): AnyMap | undefined {
    const entries = this.places.get(settings)?.entries.filter(({ part }) => part !== undefined);
    if (entries === undefined) return undefined;
    const change = (group: TransformEntry[]) => (config: AnyMap, key: string) => this.apply(group, config, key, binder);
    return Object.fromEntries(
      [...groupBy(entries, ({ part }) => String(part))].map(([part, group]) => [part, change(group)]),
    );
  }

  /** Applies the entries that name a Terraform type or address. */
  byAddress(config: AnyMap, type: string, name: string, binder: Binder): AnyMap {
    const entries = this.entries.filter((entry) => entry.part === undefined && entry.type === type);
    return this.apply(entries, config, name, binder);
  }

  /** Entries for one resource that the cluster does not have. */
  unmatched(): Problem[] {
    return this.entries.flatMap((entry): Problem[] => {
      const { name, path, part, type } = entry;
      const names = [...(this.offered.get(entry) ?? [])].filter(Boolean);
      if (name === undefined || names.includes(name)) return [];
      const message = `This cluster has no ${part ?? type} named ${quote(name)}, so these settings would have no effect.`;
      const fix = suggest(name, names, "Remove the name, or the whole key.");
      return [{ rule: "transform/no-such-resource", severity: "error", path, message, fix }];
    });
  }

  private apply(entries: readonly TransformEntry[], config: AnyMap, name: string, binder: Binder): AnyMap {
    for (const entry of entries) this.offered.set(entry, (this.offered.get(entry) ?? new Set<string>()).add(name));
    const general = entries.filter((entry) => entry.name === undefined);
    return [...general, ...entries.filter((entry) => entry.name === name)].reduce(
      (changed, { settings, path }) => withSettings(changed, binder.bindCode(settings, path)),
      config,
    );
  }
}

function withSettings(config: AnyMap, { dependsOn, provider, ...settings }: AnyMap): AnyMap {
  const changed = merge(config, settings);
  // Added to, because Keelson's own entries hold the order of apply and destroy.
  if (Array.isArray(dependsOn))
    changed.dependsOn = [...((config.dependsOn ?? []) as unknown[]), ...dependsOn.map((fqn: unknown) => ({ fqn }))];
  // And these keep an autoscaled size, or stop a harmful plan.
  for (const [key, added] of Object.entries(mapAt(settings, "lifecycle"))) {
    const own = mapAt(config, "lifecycle")[key];
    if (Array.isArray(own) && Array.isArray(added)) mapAt(changed, "lifecycle")[key] = [...new Set([...own, ...added])];
  }
  if (typeof provider === "string") changed.provider = { fqn: provider, alias: provider.split(".")[1] };
  return changed;
}

/** Maps merge, anything else replaces, and a null removes. */
function merge(base: AnyMap, over: AnyMap): AnyMap {
  const merged = { ...base };
  for (const [key, value] of Object.entries(over)) {
    const earlier = base[key];
    merged[key] = isMap(value) ? merge(isMap(earlier) ? earlier : {}, value) : (value ?? undefined);
  }
  return merged;
}
