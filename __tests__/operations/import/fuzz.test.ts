import fc from "fast-check";
import { parse, stringify } from "yaml";
import { withValue } from "../../../constructs/core/maps";
import { importPaths } from "../../../operations/import";
import { SourceNode } from "../../../operations/import/source-node";
import { printFleet } from "../../../operations/fleet-printer";
import { parseYamlDocuments } from "../../../constructs/core/yaml";
import { errorsOf, helmfile, nodeClass, pool, write } from "./support";

const runs = { seed: Number(process.env.KEELSON_SEED ?? 1), numRuns: Number(process.env.KEELSON_RUNS ?? 100) };
const version = "v1beta1";
const values = {
  replicas: 1,
  settings: { clusterName: "a", aws: { isolatedVPC: true } },
  controller: { image: { tag: "1.9.0" } },
};
const DOCUMENTS = [
  pool("a", { version, node: { kubelet: { maxPods: 1 } }, disruption: { expireAfter: "1h" } }),
  { kind: "List", items: [pool("b", { node: { requirements: [{ key: "a", operator: "In", values: ["b"] }] } })] },
  nodeClass({ version, role: "a", metadataOptions: {} }),
  helmfile({ values: [values], set: [{ name: "a.b[0]", value: 1 }] }, { repositories: [{ name: "a", url: "b" }] }),
];

/** Any input gives a block that the schema accepts, or an error; and never an exception. */
async function survives(content) {
  const { yaml: block, problems } = await importPaths([write("fuzz.yaml", content)], new Map());
  expect(problems.some(({ severity }) => severity === "error")).toBe(block === undefined);
  expect(problems.filter(({ rule }) => rule === "keelson/rule-failed")).toEqual([]);
  if (block) expect(errorsOf(block).filter(({ rule }) => /^(schema|file)\//.test(rule))).toEqual([]);
  expect(Object.keys(Object.prototype)).toEqual([]);
}

test("a value of any type in any place", async () => {
  const paths = [...new SourceNode({ data: DOCUMENTS, folder: "." }).walk()].map(({ path }) => path).slice(1);
  const odd = fc.constantFrom(
    null,
    [],
    {},
    [null],
    [[]],
    "",
    "__proto__",
    "__proto__.a",
    "constructor",
    "length",
    "${A}",
    0,
    true,
    { toString: 1 },
  );
  const change = fc.tuple(fc.constantFrom(...paths), fc.oneof(odd, odd, fc.jsonValue({ maxDepth: 2 })));
  const property = fc.asyncProperty(fc.array(change, { minLength: 1, maxLength: 2 }), async (changes) => {
    const documents = changes.reduce((all, [path, value]) => withValue(all, path, value), DOCUMENTS);
    await survives(documents.map((one) => JSON.stringify(one)).join("\n---\n"));
  });
  await fc.assert(property, runs);
});

test("damaged text and stray bytes", async () => {
  const text = Buffer.from(DOCUMENTS.map((one) => stringify(one)).join("---\n"));
  const signs = fc.constantFrom(
    "\n",
    ": ",
    "- ",
    "&a ",
    "*a",
    "<<: ",
    "{{",
    "${A}",
    "!!binary ",
    "\t",
    "'",
    "---\n",
    "",
  );
  const insertion = fc.oneof(
    signs.map((sign) => Buffer.from(sign)),
    fc.uint8Array({ maxLength: 4 }),
  );
  const property = fc.asyncProperty(fc.nat(text.length), fc.nat(20), insertion, (at, cut, inserted) =>
    survives(Buffer.concat([text.subarray(0, at), inserted, text.subarray(at + cut)])),
  );
  await fc.assert(property, runs);
});

test("any text is printed so that it reads back the same, also when indented", () => {
  const unit = fc.constantFrom(
    "\n",
    " ",
    "\t",
    "\r",
    "#",
    ": ",
    "yes",
    "0o7",
    "1e3",
    "010",
    "~",
    "<<",
    "---",
    "é",
    "\u2028",
    "\u0085",
    "\x7f",
    "\ufeff",
    "\\",
    '"',
    "=",
    "a",
  );
  const property = fc.property(fc.string({ unit, maxLength: 5 }), fc.string({ unit, maxLength: 8 }), (key, text) => {
    const block = { values: { [key]: text }, tolerations: [{ value: text }] };
    const printed = `a:\n${printFleet({ karpenter: block }).replace(/^(?=[^\n])/gm, (_, at, all) => (at === 0 || all[at - 1] === "\n" ? "  " : ""))}`;
    expect(parseYamlDocuments(printed, "a.yaml", "fleet")[0]?.data).toEqual({ a: { karpenter: block } });
    expect(parse(printed, { version: "1.1" })).toEqual({ a: { karpenter: block } });
  });
  fc.assert(property, runs);
});
