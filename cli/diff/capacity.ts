import { groupBy } from "../../constructs/core/maps";
import { some } from "../../constructs/core/wording";
import type { DiffResult } from "../../operations/diff";

export const CAPACITY_TITLE = "Capacity and cost";

/** One line for each thing that changes, with the clusters that it changes in. Lost workloads come first. */
export function capacityLines({ capacity, lostWorkloads }: Pick<DiffResult, "capacity" | "lostWorkloads">): string[] {
  const entries = [
    ...lostWorkloads.map(({ cluster, kind, namespace, name, schedulable, why }) => ({
      cluster,
      text: `${kind} ${namespace}/${name} ${schedulable === false ? "would" : "may"} no longer run. ${why}`,
    })),
    ...capacity.map(({ cluster, subject, summary }) => ({ cluster, text: `${subject}: ${summary}` })),
  ];
  return [...groupBy(entries, ({ text }) => text)].map(
    ([text, all]) => `${some(all.map(({ cluster }) => cluster))}: ${text}`,
  );
}
