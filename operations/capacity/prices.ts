// A region's own prices and offerings: from AWS, through its command line, or from a file that was saved earlier.
import { statSync } from "node:fs";
import * as z from "zod";
import { partitionOf } from "../../constructs/aws/names";
import type { Prices, RegionPrices } from "../../constructs/aws/prices";
import { attempt, groupBy, KeelsonError, parseSpec, refusal, replaceFile, valueAt } from "../../constructs/core";
import { readFleetFile } from "../../stacks/fleet/source";

const price = z.number().nonnegative();
const fileSchema = z.strictObject({
  regions: z.record(
    z.string(),
    z.strictObject({
      date: z.string(),
      zones: z.record(z.string(), z.array(z.string())),
      onDemand: z.record(z.string(), price).optional(),
      spot: z.record(z.string(), z.record(z.string(), price)).optional(),
    }),
  ),
});

export function readPrices(file: string): Prices {
  const { data, locate } = readFleetFile(file);
  const { spec, problems } = parseSpec(fileSchema, data);
  if (problems.length === 0) return spec.regions;
  throw new KeelsonError(
    problems.slice(0, 5).map((problem) => ({ ...problem, file, line: locate?.(problem.path).line })),
  );
}

/** It replaces only prices that were saved before, and keeps those of other regions. */
export function savePrices(file: string, regions: Prices): void {
  const stats = statSync(file, { throwIfNoEntry: false });
  const isNew = stats === undefined || (stats.isFile() && stats.size === 0);
  const earlier = isNew ? {} : stats.isFile() && attempt(() => readPrices(file)).result;
  if (earlier) return replaceFile(file, `${JSON.stringify({ regions: { ...earlier, ...regions } })}\n`);
  const message = "This is not a file of saved prices, and saving them here would overwrite it.";
  throw refusal("file/foreign-output", message, 'Name a new file, such as "prices.json".', { file });
}

/** Asks AWS as whoever the AWS CLI is logged in as. A zone's name means another place in another account. */
export async function fetchPrices(regions: readonly string[]): Promise<Prices> {
  const fetched: Record<string, RegionPrices> = {};
  for (const region of regions) {
    // The other partitions have no price list in dollars.
    const isPriced = partitionOf(region) === "aws";
    const [zones, onDemand, spot] = await Promise.all([
      offeredZones(region),
      isPriced ? onDemandPrices(region) : undefined,
      isPriced ? spotPrices(region) : undefined,
    ]);
    fetched[region] = { date: new Date().toISOString().slice(0, 10), zones, onDemand, spot };
  }
  return fetched;
}

async function offeredZones(region: string): Promise<RegionPrices["zones"]> {
  type Offering = { InstanceType: string; Location: string };
  const input = { LocationType: "availability-zone" };
  const offerings = await list<Offering>(
    region,
    "ec2 describe-instance-type-offerings",
    input,
    "InstanceTypeOfferings",
  );
  const byType = groupBy(offerings, ({ InstanceType }) => InstanceType);
  return Object.fromEntries([...byType].map(([type, all]) => [type, all.map(({ Location }) => Location).sort()]));
}

async function spotPrices(region: string): Promise<RegionPrices["spot"]> {
  type Entry = Record<"InstanceType" | "AvailabilityZone" | "SpotPrice" | "Timestamp", string>;
  const input = { ProductDescriptions: ["Linux/UNIX", "Linux/UNIX (Amazon VPC)"], StartTime: new Date().toISOString() };
  const history = await list<Entry>(region, "ec2 describe-spot-price-history", input, "SpotPriceHistory");
  const oldestFirst = history.toSorted((a, b) => Date.parse(a.Timestamp) - Date.parse(b.Timestamp));
  return Object.fromEntries(
    [...groupBy(oldestFirst, ({ InstanceType }) => InstanceType)].map(([type, all]) => [
      type,
      Object.fromEntries(all.map(({ AvailabilityZone, SpotPrice }) => [AvailabilityZone, Number(SpotPrice)])),
    ]),
  );
}

/** The filters are Karpenter's. Bare metal is listed apart, and only as dedicated. */
async function onDemandPrices(region: string): Promise<RegionPrices["onDemand"]> {
  const shared = {
    regionCode: region,
    operatingSystem: "Linux",
    preInstalledSw: "NA",
    capacitystatus: "Used",
    marketoption: "OnDemand",
  };
  const kinds = [
    { tenancy: "Shared", productFamily: "Compute Instance" },
    { tenancy: "Dedicated", productFamily: "Compute Instance (bare metal)" },
  ];
  const lists = await Promise.all(
    kinds.map((kind) => {
      const Filters = Object.entries({ ...shared, ...kind }).map(([Field, Value]) => ({
        Type: "TERM_MATCH",
        Field,
        Value,
      }));
      // The price list is served in few regions, and covers all.
      return list<string>("us-east-1", "pricing get-products", { ServiceCode: "AmazonEC2", Filters }, "PriceList");
    }),
  );
  const first = (map: unknown): unknown => Object.values(map ?? {})[0];
  const entries = lists.flat().flatMap((text) => {
    const product: unknown = JSON.parse(text);
    const dimension = first(valueAt(first(valueAt(product, ["terms", "OnDemand"])), ["priceDimensions"]));
    const dollars = Number(valueAt(dimension, ["pricePerUnit", "USD"]));
    return dollars > 0 ? [[String(valueAt(product, ["product", "attributes", "instanceType"])), dollars] as const] : [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** One list of an answer. The command line fetches every page. */
async function list<Item>(region: string, command: string, input: object, key: string): Promise<Item[]> {
  const { awsCli } = require("../live/program") as typeof import("../live/program");
  const answer = await awsCli({ region }, { area: "capacity", to: "read prices" })<Record<string, Item[]>>(
    command,
    input,
  );
  return answer[key] ?? [];
}
