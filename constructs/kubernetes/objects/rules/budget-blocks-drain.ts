import { count, hasToken, mapAt, mapValues, quote, valueAt, type Rule } from "../../../core";
import { parseSelector, selects } from "../../scheduling/workloads";
import { describeObject, fixIn, Inventory, type ClusterObject, type PodOwner } from "../inventory";

export const budgetBlocksDrain: Rule<Inventory> = {
  name: "manifests/budget-blocks-drain",
  severity: "warning",
  summary: "A PodDisruptionBudget lets no pod of a workload be evicted, so its nodes can never be drained.",
  *check(inventory) {
    const budgets = inventory.ofType("policy/PodDisruptionBudget");
    if (budgets.length === 0) return;
    const workloads = inventory.podOwners().filter(({ type }) => /^apps\/(?!DaemonSet)/.test(type));
    const covered = new Map<PodOwner, ClusterObject>();
    for (const budget of budgets) {
      const spec = mapAt(budget.object, "spec");
      const selector = parseSelector(spec.selector);
      if (selector === undefined) continue;
      const selected = workloads.filter(
        (one) => one.namespace === budget.namespace && selects(selector, mapValues(one.podLabels, String)),
      );
      const [first] = selected;
      if (first === undefined || hasToken([spec, selected.map(({ object }) => valueAt(object, ["spec", "replicas"]))]))
        continue;
      const earlier = selected.map((one) => covered.get(one)).find(Boolean);
      for (const one of selected) covered.set(one, budget);
      const replicas = selected.reduce((sum, one) => sum + (inventory.workloadOf(one)?.replicas ?? NaN), 0);
      const key = (spec.maxUnavailable ?? undefined) === undefined ? "minAvailable" : "maxUnavailable";
      const amount = scaled(spec[key], replicas);
      const isShut = replicas > 0 && (key === "minAvailable" ? amount >= replicas : amount === 0);
      if (!isShut && !earlier) continue;
      const cause = earlier
        ? `covers the same pods as ${quote(earlier.name)}, and Kubernetes evicts no pod that has two budgets`
        : `lets none of the ${count(replicas, "pod")} of ${quote(first.name)} be evicted`;
      yield {
        path: inventory.pathOf(budget, earlier ? [] : ["spec", key]),
        message: `The ${describeObject(budget)} ${cause}. No node of theirs can be drained, so upgrades stall and nothing is consolidated.`,
        fix: fixIn(budget, earlier ? "Remove one of the two." : 'Run more replicas, or use "maxUnavailable: 1".'),
      };
    }
  },
};

/** Kubernetes rounds a percentage up. */
function scaled(amount: unknown, replicas: number): number {
  const percent = /^(\d+)%$/.exec(String(amount))?.[1];
  return percent === undefined ? Number(amount ?? NaN) : Math.ceil((Number(percent) * replicas) / 100);
}
