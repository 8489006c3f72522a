import { BlockList } from "node:net";
import { anyCidr, cidr, contains, formatRange, overlaps, parseRange, subrange } from "../../../constructs/core/cidr";

const faultOf = (field, value) =>
  field.safeParse(value).error?.issues.map(({ message, params }) => [message, params.fix])[0];

test.each(["0.0.0.0/0", "10.20.0.0/16", "255.255.255.255/32", "::/0", "2600:1f14:abc::/48", "fd00::1/128"])(
  "%s is read and written as it is",
  (text) => {
    expect(faultOf(anyCidr, text)).toBeUndefined();
    expect(formatRange(parseRange(text))).toBe(text);
  },
);

test.each([
  [cidr, "fd00::/8", "is not an IPv4 range", "10.20.0.0/16"],
  [cidr, "10.20.3.0/16", "does not start at the first address", '"10.20.0.0/16"'],
  [anyCidr, "fd00::/129", "is not an IPv4 or IPv6 range", "::/48"],
  [anyCidr, "2600:1f14::1/48", "does not start at the first address", '"2600:1f14::/48"'],
  [anyCidr, "2600:1F14:0000::/48", "is not in its shortest form", '"2600:1f14::/48"'],
])("mistake %# is refused with its mend", (field, value, message, fix) => {
  expect(faultOf(field, value)).toEqual([expect.stringContaining(message), expect.stringContaining(fix)]);
});

// The examples of cidrsubnet in Terraform's manual.
test.each([
  ["172.16.0.0/12", 4, 2, "172.18.0.0/16"],
  ["10.1.2.0/24", 4, 15, "10.1.2.240/28"],
  ["fd00:fd12:3456:7890::/56", 16, 162, "fd00:fd12:3456:7800:a200::/72"],
])("a part of %s", (text, bits, index, expected) => {
  expect(formatRange(subrange(parseRange(text), bits, index))).toBe(expected);
});

test.each([
  ["ipv4", ["0.0.0.0/0", "10.0.0.0/8", "10.0.0.0/9", "10.128.0.0/9", "10.255.255.255/32", "11.0.0.0/8"]],
  ["ipv6", ["::/0", "fd00::/8", "fd00::/64", "fd00:0:0:1::/64", "fd00::ffff:ffff:ffff:ffff/128", "fe00::/8"]],
] as const)("%s ranges hold each other as Node's BlockList says", (family, ranges) => {
  for (const outer of ranges) {
    const list = new BlockList();
    const [address, prefix] = outer.split("/");
    list.addSubnet(address, Number(prefix), family);
    for (const inner of ranges) {
      const [first, itsPrefix] = inner.split("/");
      const expected = list.check(first, family) && Number(itsPrefix) >= Number(prefix);
      expect([outer, inner, contains(parseRange(outer), parseRange(inner))]).toEqual([outer, inner, expected]);
    }
  }
});

test("ranges of two families never overlap", () => {
  expect(overlaps(parseRange("::/0"), parseRange("0.0.0.0/0"))).toBe(false);
  expect(overlaps(parseRange("10.1.0.0/16"), parseRange("10.0.0.0/8"))).toBe(true);
});
