import { fromByteArray, IPv4, IPv6 } from "ipaddr.js";
import * as z from "zod";
import { quote } from "./wording";
import { validated } from "./fields";

export type IpFamily = "ipv4" | "ipv6";

/** An address range as numbers. */
export interface Range {
  readonly family: IpFamily;
  readonly first: bigint;
  /** How many addresses it holds. A power of two, and so exact for IPv6 too. */
  readonly size: number;
  readonly prefix: number;
}

const FAMILIES = {
  ipv4: {
    bits: 32,
    name: "IPv4",
    example: "10.20.0.0/16",
    accepts: (text: string) => IPv4.isValidCIDRFourPartDecimal(text),
  },
  ipv6: { bits: 128, name: "IPv6", example: "2600:1f14:abc::/48", accepts: (text: string) => IPv6.isValidCIDR(text) },
} as const;

/** The private IPv4 ranges of RFC 1918. */
export const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

function rangeField(...families: IpFamily[]): z.ZodString {
  const forms = families.map((family) => FAMILIES[family]);
  return validated(z.string(), (value) => {
    if (!forms.some(({ accepts }) => accepts(value))) {
      return {
        message: `${quote(value)} is not an ${forms.map(({ name }) => name).join(" or ")} range.`,
        fix: `Write one such as ${forms.map(({ example }) => quote(example)).join(" or ")}.`,
      };
    }
    const range = parseRange(value);
    const meant = formatRange(range);
    if (meant === value) return undefined;
    // Clouds report a range in its shortest form, so another spelling would show as a change in every plan.
    const fault =
      addressOf(value) === range.first
        ? "is not in its shortest form"
        : "does not start at the first address of its range";
    return { message: `${quote(value)} ${fault}.`, fix: `Write "${meant}".` };
  });
}

/** An IPv4 range. */
export const cidr = rangeField("ipv4");
/** An IPv4 or an IPv6 range. */
export const anyCidr = rangeField("ipv4", "ipv6");

/** The library's own would try every IPv4 range as IPv6 first, and throwing is slow. */
function parseCIDR(range: string): [IPv4 | IPv6, number] {
  return (ipFamilyOf(range) === "ipv4" ? IPv4 : IPv6).parseCIDR(range);
}

function addressOf(range: string): bigint {
  const [address] = parseCIDR(range);
  return address.toByteArray().reduce((sum, byte) => sum * 256n + BigInt(byte), 0n);
}

export function ipFamilyOf(range: string): IpFamily {
  return range.includes(":") ? "ipv6" : "ipv4";
}

export function parseRange(value: string): Range {
  const family = ipFamilyOf(value);
  const [, prefix] = parseCIDR(value);
  const size = 2 ** (FAMILIES[family].bits - prefix);
  const address = addressOf(value);
  return { family, first: address - (address % BigInt(size)), size, prefix };
}

export function formatRange({ family, first, prefix }: Range): string {
  const hex = first.toString(16).padStart(FAMILIES[family].bits / 4, "0");
  return `${fromByteArray([...Buffer.from(hex, "hex")]).toString()}/${prefix}`;
}

/** One of the equal parts of a range, as Terraform's `cidrsubnet` gives it. No part is smaller than one address. */
export function subrange({ family, first, size, prefix }: Range, newBits: number, index: number): Range {
  const part = Math.floor(size / 2 ** newBits);
  const { bits } = FAMILIES[family];
  return {
    family,
    first: first + BigInt(part) * BigInt(index),
    size: Math.max(part, 1),
    prefix: Math.min(prefix + newBits, bits),
  };
}

export function contains(outer: Range, inner: Range): boolean {
  const offset = inner.first - outer.first;
  return outer.family === inner.family && outer.size >= inner.size && offset >= 0n && offset < BigInt(outer.size);
}

export function overlaps(a: Range, b: Range): boolean {
  return contains(a, b) || contains(b, a);
}

/** The first of some ranges that holds all of another. */
export function rangeHolding(ranges: readonly string[], inner: string): string | undefined {
  return ranges.find((outer) => contains(parseRange(outer), parseRange(inner)));
}
