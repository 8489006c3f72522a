// Applies NodeOverlays to a pool's instance types.
import { groupBy } from "../../core";
import { resourcesOf } from "../../kubernetes/quantity";
import { meets } from "../../kubernetes/scheduling/labels";
import type { Machine, NodeProvider, Offer } from "../../kubernetes/scheduling/nodes";
import type { NodeOverlaySpec } from "../node-overlays/schema";
import { CAPACITY_TYPE, normalizeLabel, ZONE } from "./requirements";

/** Of the overlays that set a resource or a price, the one with the highest weight wins. Huge pages are subtracted from memory. */
export function overlaid({ machines, label }: NodeProvider, overlays: readonly NodeOverlaySpec[]): Machine[] {
  const heaviestFirst = overlays
    .toSorted((a, b) => (b.weight ?? 0) - (a.weight ?? 0))
    .map((overlay) => ({
      ...overlay,
      tests: groupBy(
        overlay.requirements.map((one) => ({ ...one, values: one.values ?? [] })),
        ({ key }) => normalizeLabel(key),
      ),
    }));
  return machines.map((machine) => {
    const matching = heaviestFirst.filter(({ tests }) =>
      [...tests].every(([key, all]) => {
        const own = label(key);
        return "of" in own ? meets(all, own.of(machine)) : own.meets(all) !== false;
      }),
    );
    if (matching.length === 0) return machine;
    const added = resourcesOf(
      Object.fromEntries(matching.toReversed().flatMap((one) => Object.entries(one.capacity ?? {}))),
    );
    const pages = Object.entries(added).reduce(
      (sum, [name, size]) => sum + (name.startsWith("hugepages-") ? size : 0),
      0,
    );
    const assumedPrice = ({ zone, capacityType, price }: Offer): number | undefined => {
      const { price: fixed, priceAdjustment: change } =
        matching.find(
          (one) =>
            (one.price ?? one.priceAdjustment) !== undefined &&
            meets(one.tests.get(ZONE) ?? [], zone) &&
            meets(one.tests.get(CAPACITY_TYPE) ?? [], capacityType),
        ) ?? {};
      if (change === undefined || price === undefined) return fixed === undefined ? price : Number(fixed);
      return price + parseFloat(change) * (change.endsWith("%") ? price / 100 : 1);
    };
    const { capacity, allocatable } = machine;
    return {
      ...machine,
      capacity: { ...capacity, ...added },
      allocatable: { ...allocatable, ...added, memory: Math.max(0, (allocatable.memory ?? 0) - pages) },
      assumedPrice,
    };
  });
}
