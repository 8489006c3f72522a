// What AWS charges. The built-in figures are list prices in us-east-1, in dollars an hour.
import type { Offer } from "../kubernetes/scheduling/nodes";
import type { InstanceType } from "./instance-types";

/** From the pricing pages of Amazon EKS and Amazon VPC. A test cannot check them, so they carry a date. */
export const LIST_PRICES = {
  date: "2026-04",
  controlPlane: 0.1,
  /** On top of `controlPlane`. */
  extendedSupport: 0.5,
  natGateway: 0.045,
  publicAddress: 0.005,
  /** For each zone. A gateway endpoint is free. */
  interfaceEndpoint: 0.01,
} as const;

/** What one region offers, and at what price in dollars an hour. Each map is keyed by instance type. */
export interface RegionPrices {
  /** The day on which they were read. */
  readonly date: string;
  /** The zones that offer each type. */
  readonly zones: Readonly<Record<string, readonly string[]>>;
  /** On-demand prices for Linux. Without them, the built-in ones count. */
  readonly onDemand?: Readonly<Record<string, number>>;
  /** Spot prices by zone. Without them, Spot counts at the on-demand price. */
  readonly spot?: Readonly<Record<string, Readonly<Record<string, number>>>>;
}

/** Prices by region, in place of the built-in ones. */
export type Prices = Readonly<Record<string, RegionPrices>>;

export function onDemandPriceOf({ name, onDemandPrice }: InstanceType, prices?: RegionPrices): number | undefined {
  return prices?.onDemand ? prices.onDemand[name] : onDemandPrice;
}

/** Where and how a region sells an instance type, cheapest first. */
export function offersOf(type: InstanceType, prices: RegionPrices): Offer[] {
  const price = onDemandPriceOf(type, prices);
  return (prices.zones[type.name] ?? [])
    .flatMap((zone): Offer[] => {
      const spot = prices.spot ? prices.spot[type.name]?.[zone] : price;
      return [
        { zone, capacityType: "on-demand", price },
        { zone, capacityType: "reserved", price },
        ...(prices.spot && spot === undefined ? [] : [{ zone, capacityType: "spot", price: spot }]),
      ];
    })
    .sort((a, b) => (a.price ?? Number.MAX_VALUE) - (b.price ?? Number.MAX_VALUE));
}
