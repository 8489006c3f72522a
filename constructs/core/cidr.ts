import { IPv4 } from "ipaddr.js";
import * as z from "zod";
import { quote } from "./wording";
import { validated } from "./fields";

/** An IPv4 range as numbers: its first address, how many it holds, and its prefix length. */
export interface Range {
  readonly first: number;
  readonly size: number;
  readonly prefix: number;
}

export const cidr = validated(z.string(), (value) => {
  if (!IPv4.isValidCIDRFourPartDecimal(value)) {
    return { message: `${quote(value)} is not an IPv4 range.`, fix: 'Write one such as "10.20.0.0/16".' };
  }
  const meant = formatRange(parseRange(value));
  return meant === value
    ? undefined
    : { message: `${quote(value)} does not start at the first address of its range.`, fix: `Write "${meant}".` };
});

export function parseRange(value: string): Range {
  const [, prefix] = IPv4.parseCIDR(value);
  const first = IPv4.networkAddressFromCIDR(value).octets.reduce((sum, octet) => sum * 256 + octet, 0);
  return { first, size: 2 ** (32 - prefix), prefix };
}

export function formatRange({ first, prefix }: Pick<Range, "first" | "prefix">): string {
  return `${IPv4.parse(String(first)).toString()}/${prefix}`;
}

export function overlaps(a: Range, b: Range): boolean {
  return a.first < b.first + b.size && b.first < a.first + a.size;
}

export function contains(outer: Range, inner: Range): boolean {
  return outer.first <= inner.first && inner.first + inner.size <= outer.first + outer.size;
}
