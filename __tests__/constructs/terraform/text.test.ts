import { TerraformLocal, TerraformVariable } from "cdktf";
import { exactJson } from "../../../constructs/terraform/exact-json";
import { encode, plainText } from "../../../constructs/terraform/text.construct";
import { synthStack, testStack } from "../../support/synth";

function written(build) {
  const stack = testStack();
  new TerraformLocal(stack, "value", encode(build(new TerraformVariable(stack, "v", {}))));
  return synthStack(stack).locals.value;
}

test.each([
  ["${HOSTNAME}", "$${HOSTNAME}"],
  ["%{http_code}", "%%{http_code}"],
  ["$${a}", '${"$"}$${a}'],
  ["costs 5$ or 100%", "costs 5$ or 100%"],
  ['"quoted"\\\n', '"quoted"\\\n'],
  ["${TfToken[TOKEN.999999]}", '$${TfToken${"["}TOKEN.999999]}'],
])("%j is written as %j, as a value and as a key", (text, expected) => {
  expect(written(() => ({ [text]: text }))).toEqual({ [expected]: expected });
});

test("a token stays one after a dollar sign, and inside what looks like an expression", () => {
  expect(written((v) => `$${v.stringValue}`)).toBe('${"$"}${var.v}');
  expect(written((v) => `\${a ${v.stringValue}}`)).toBe("$${a ${var.v}}");
});

test("list and number tokens are left to Terraform", () => {
  expect(written((v) => ({ list: v.listValue, number: v.numberValue }))).toEqual({
    list: "${var.v}",
    number: "${var.v}",
  });
});

test("plain text that spells a real token stays text", () => {
  expect(written((v) => plainText(v.stringValue))).toMatch(/^\$\$\{TfToken\$\{"\["\}TOKEN\.\d+\]\}$/);
});

test("null, {} and [] are kept", () => {
  expect(written(() => ({ a: null, b: {}, c: [], d: [null] }))).toEqual({ a: null, b: {}, c: [], d: [null] });
});

test("chart values take the long way only for text that Terraform would normalize", () => {
  expect(exactJson({ a: "é 日本語" }).toText("x")).toBe("jsonencode(x)");
  const { value, toText } = exactJson({ a: "e\u0301", b: "@U" });
  expect(value).toEqual({ a: "e@UU00000301", b: "@U" });
  expect(toText("x")).toBe('replace(jsonencode(x), "@UU", "\\\\U")');
});

test("a character that the Helm provider fails on is refused at synth", () => {
  expect(() => exactJson({ a: ["b\u007f"] })).toThrow(/control character U\+007F/);
});
