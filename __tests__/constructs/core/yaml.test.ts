import { parseAppliedYaml, parseYamlDocuments } from "../../../constructs/core/yaml";

const read = (text) => parseYamlDocuments(text, "a.yaml", "kubernetes");

test.each([
  ["a:\n  b: [\n    1,\n    2\n  ]\n  c: 3", { a: { b: [1, 2], c: 3 } }],
  ["a:\n- b: {\n  c: [\n1\n]\n}\n- d", { a: [{ b: { c: [1] } }, "d"] }],
  ["a:\n  b: [one\ntwo]", { a: { b: ["one two"] } }],
  ["a:\n  b: \"one\ntwo\"\n  c: 'one\n\n  two'", { a: { b: "one two", c: "one\ntwo" } }],
  ["a: [\n]\nb: |\n  c: [\n  ]\n", { a: [], b: "c: [\n]\n" }],
])("inside brackets and quotes the indentation is free, as in go-yaml: %j", (text, data) => {
  expect(read(text).map((document) => document.data)).toEqual([data]);
});

test("many such documents are read, each value with its own line", () => {
  const documents = read("a: [\n  1\n]\nb: 2\n---\n".repeat(3000));
  expect([documents.length, documents.at(-1).locate(["b"]).line]).toEqual([3000, 14_999]);
});

test.each([
  ["a: [1,\nb: 2\nc: 3\nd: 4\n", 2],
  ['a: "one\nb: 2\nc: 3\n', 2],
  ["a: [\n]\nb: 2\n c: 3\n", 4],
])("a mistake is reported where it starts: %j", (text, line) => {
  expect(() => read(text)).toThrow(`a.yaml:${line}  error  file/syntax`);
});

test("text that was applied is read as go-yaml read it", () => {
  expect(parseAppliedYaml("a: 1\na: 0644\nb: 2026-01-01\nc: 1:30\nd: on")).toEqual([
    { a: 420, b: "2026-01-01", c: "1:30", d: true },
  ]);
  expect(parseAppliedYaml("a: [")).toEqual([]);
});
