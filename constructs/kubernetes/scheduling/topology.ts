// Counts pods by zone, node or any other label, for topology spread, pod affinity and anti-affinity.
import { getOrInsert, groupBy } from "../../core";
import { counts, type TopologyRule, type Workload } from "./workloads";

/** The number of pods for each value of a label. */
type Counts = Map<string, number>;

/** The rules that count the same pods over the same label. */
interface Group {
  readonly rule: TopologyRule;
  readonly selected: Counts;
  /**
   * Counts the pods that have this rule as a required anti-affinity. It works both ways, so the selected pods must
   * avoid those too.
   */
  readonly owners: Counts;
  isRepellent: boolean;
}

/** What one rule asks of the node of a workload's next pod. */
export interface Constraint {
  readonly key: string;
  /** Whether a node that it refuses stays refused. */
  readonly isLasting: boolean;
  /** Filters the values that a node could have for the label. */
  allowed(values: readonly string[]): readonly string[];
}

export class Topology {
  private readonly groupOf = new Map<TopologyRule, Group>();
  private readonly selecting = new Map<Workload, Group[]>();

  constructor(workloads: readonly Workload[]) {
    const groups = new Map<string, Group>();
    for (const rule of workloads.flatMap(({ topology = [] }) => topology)) {
      const id = JSON.stringify([rule.key, rule.selector, rule.namespaces]);
      const group = getOrInsert(groups, id, () => ({
        rule,
        selected: new Map(),
        owners: new Map(),
        isRepellent: false,
      }));
      group.isRepellent ||= repels(rule);
      this.groupOf.set(rule, group);
    }
    if (groups.size === 0) return;
    // Nearly every selector starts with one exact label. Indexing by it avoids testing every rule against every
    // workload.
    const byLabel = groupBy([...groups.values()], ({ rule: { selector } }) =>
      selector[0]?.operator === "In" && selector[0].values.length === 1
        ? `${selector[0].key}=${selector[0].values}`
        : "",
    );
    for (const workload of workloads) {
      const labels = ["", ...Object.entries(workload.podLabels).map((pair) => pair.join("="))];
      const near = labels.flatMap((label) => byLabel.get(label) ?? []);
      this.selecting.set(
        workload,
        near.filter(({ rule }) => counts(rule, workload)),
      );
    }
  }

  /** `domainsOf` returns the domains among which a spread takes its minimum count. */
  constraints(
    workload: Workload,
    rules: readonly TopologyRule[],
    domainsOf: (rule: TopologyRule) => readonly string[],
  ): Constraint[] {
    const selecting = this.selecting.get(workload) ?? [];
    const without = (key: string, taken: Counts): Constraint => ({
      key,
      isLasting: true,
      allowed: (values) => values.filter((value) => !taken.has(value)),
    });
    const own = rules.map((rule): Constraint => {
      const group = this.groupOf.get(rule) as Group;
      const [{ key }, { selected }, isOwn] = [rule, group, selecting.includes(group)];
      if (rule.type === "anti-affinity") return without(key, selected);
      if (rule.type === "spread") return spread(rule, selected, isOwn, domainsOf(rule));
      // The first pod of a group with affinity to itself may go anywhere.
      const allowed: Constraint["allowed"] = (values) =>
        selected.size === 0 && isOwn ? values.slice(0, 1) : values.filter((value) => selected.has(value));
      return { key, isLasting: true, allowed };
    });
    const others = selecting
      .filter(({ isRepellent }) => isRepellent)
      .map(({ rule, owners }) => without(rule.key, owners));
    return [...own, ...others];
  }

  /** Counts a placed pod. `valueOf` fixes and returns the value that its node has for a label, if any. */
  record(workload: Workload, valueOf: (key: string) => string | undefined): void {
    const add = (to: Counts, key: string): void => {
      const value = valueOf(key);
      if (value !== undefined) to.set(value, (to.get(value) ?? 0) + 1);
    };
    for (const { rule, selected } of this.selecting.get(workload) ?? []) add(selected, rule.key);
    for (const rule of workload.topology ?? [])
      if (repels(rule)) add((this.groupOf.get(rule) as Group).owners, rule.key);
  }
}

function repels({ type, isRequired }: TopologyRule): boolean {
  return type === "anti-affinity" && isRequired;
}

function spread(rule: TopologyRule, selected: Counts, isOwn: boolean, domains: readonly string[]): Constraint {
  const countOf = (value: string): number => selected.get(value) ?? 0;
  const least = (): number =>
    domains.length < rule.minDomains || selected.size < domains.length
      ? 0
      : domains.reduce((lowest, value) => Math.min(lowest, countOf(value)), Infinity);
  return {
    key: rule.key,
    isLasting: domains.length === 0,
    allowed(values) {
      const emptiest = values.reduce((best, value) => (countOf(value) < countOf(best) ? value : best), values[0] ?? "");
      const skew = countOf(emptiest) + Number(isOwn);
      return values.length > 0 && (skew <= rule.maxSkew || skew - least() <= rule.maxSkew) ? [emptiest] : [];
    },
  };
}
