// What Google Cloud charges, in dollars.
import { PRICE_REGIONS, PRICES } from "./prices.generated";

/** Dollars for each cluster and hour, from GKE's pricing page. The billing catalogue behind the table lacks it. */
export const GKE_FEE = 0.1;

/** The table also lacks Hyperdisk Balanced. In us-central1 it costs this share of a balanced persistent disk. */
const HYPERDISK_SHARE = 0.8;

/** Dollars for an hour of a machine type, or a GiB-month of a disk type. Without a Spot price, the on-demand price is used. */
export function listPrice(name: string, region: string | undefined, isSpot = false): number | undefined {
  if (name === "hyperdisk-balanced") {
    const balanced = listPrice("pd-balanced", region);
    return balanced && balanced * HYPERDISK_SHARE;
  }
  const [start, column] = [PRICES.indexOf(`\n${name} `) + 1, PRICE_REGIONS.split(" ").indexOf(region ?? "") + 1];
  if (start === 0 || column === 0) return undefined;
  const [list, spot] = PRICES.slice(start, PRICES.indexOf("\n", start)).split(" ")[column]?.split("/") ?? [];
  return Number((isSpot && spot) || list) || undefined;
}
