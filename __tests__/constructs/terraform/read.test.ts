import { configurationOf } from "../../../constructs/terraform/read/configuration";
import { StackReader } from "../../../constructs/terraform/read/stack";
import { admits, hasUnknown, isUnknown, knownParts, shown, unknown } from "../../../constructs/terraform/read/unknown";

const JSON_OF_STACK = {
  variable: { tag: { default: "one" } },
  locals: { values: { role: "${aws_iam_role.node.name}", arn: "${aws_iam_role.node.arn}" } },
  resource: { aws_iam_role: { node: { name: "Node" } } },
};
const read = (template, options = {}) => new StackReader(configurationOf(JSON_OF_STACK), options).value(template);

test("an expression is unknown, and the text around it is not", () => {
  expect(knownParts(read('a-${replace(aws_iam_role.node.arn, "}", "${y}")}-b') as string)).toEqual(["a-", "-b"]);
});

test("an encoded structure is read as itself, with the attributes that the stack states", () => {
  expect(shown(read("${jsonencode(local.values)}"))).toEqual({ role: "Node", arn: "${aws_iam_role.node.arn}" });
});

test("a variable counts as its default only on request", () => {
  expect(isUnknown(read("${var.tag}"))).toBe(true);
  expect(read("${var.tag}", { usesDefaults: true })).toBe("one");
});

test("text that holds a mark is still known", () => {
  expect(hasUnknown(read(unknown("x")))).toBe(false);
  expect(admits(read(unknown("x")) as string, unknown("x"))).toBe(true);
});

test.each([
  [unknown(), ["anything"], true],
  [`${unknown()}/Node`, "arn:aws:iam::1:role/Node", true],
  [`${unknown()}/Node`, "arn:aws:iam::1:role/Node2", false],
  ["a.c", "abc", false],
])("%j admits %j: %s", (expected, value, result) => expect(admits(expected, value)).toBe(result));
