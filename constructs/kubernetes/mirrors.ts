import * as z from "zod";
import { someText, text } from "../core";

export const chartAddress = text(
  /^(https?|oci):\/\/\S+$/,
  "a chart repository",
  'Start it with "https://" or "oci://".',
);
const imagePrefix = text(
  /^[A-Za-z0-9][A-Za-z0-9.-]*(:\d+)?(\/[a-z0-9._-]+)*$/,
  "an image registry",
  'Write a host with an optional path and no scheme, such as "registry.example.com/ecr".',
);

export const mirrorsSchema = z.strictObject({
  /** Another source for the Karpenter module: a private registry's address, or a git or https source with its own ref. */
  karpenterModule: someText.optional(),
  /** Chart repositories to use instead of others, by the start of the address that each replaces. */
  charts: z.record(chartAddress, chartAddress).optional(),
  /** Image registries to use instead of others, by the start of the name that each replaces. */
  images: z.record(imagePrefix, imagePrefix).optional(),
});
export type Mirrors = z.output<typeof mirrorsSchema>;

/** Redirects a chart address or an image name by the longest prefix that ends at a `/`. */
export function mirrored(address: string, prefixes: Readonly<Record<string, string>> = {}): string {
  const trim = (prefix: string): string => prefix.replace(/\/$/, "");
  const [match] = Object.entries(prefixes)
    .map(([from, to]) => ({ from: trim(from), to: trim(to) }))
    .filter(({ from }) => `${address}/`.startsWith(`${from}/`))
    .sort((a, b) => b.from.length - a.from.length);
  return match === undefined ? address : match.to + address.slice(match.from.length);
}
