import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { parse } from "yaml";
import { KeelsonError } from "../../../constructs/core/problem";
import { RULE_FAILED } from "../../../constructs/core/rule";
import { checkFleet, loadFleet } from "../../../stacks/fleet/check";
import { LIMITS } from "../../../constructs/core/files";
import { parseFleet } from "../../../stacks/fleet/source";
import { problemsOf } from "../../support/check";
import { example, scratchFile, scratchFolder, synthStacks } from "../../support/synth";

const CLEAN = `version: 1
clusters:
  shop:
    kind: eks
    existing: true
    region: eu-west-1
    kubernetesVersion: "1.30"
    tags: { CostCenter: "0042", Owner: "Zoë", Billable: "true" }
    releases:
      web:
        chart: oci://example.com/web
        version: "1.10"
        wait: false
        values:
          image: { tag: "2.10" }
          account: "012345678901"
          podAnnotations: { port: "9090" }
          script: |
            one
            two
    manifests:
      config:
        objects:
          - { apiVersion: v1, kind: ConfigMap, metadata: { name: a, labels: { tier: "1" } }, data: { port: "80" } }
`;

const utf16 = (text) => Buffer.from(text, "utf16le");
const refusalOf = (content) => loadFleet(scratchFile(content)).problems;

describe("a file as people save it gives the same stacks as the clean one", () => {
  const expected = synthStacks(scratchFile(CLEAN));

  test.each([
    ["JSON", JSON.stringify(parse(CLEAN), null, "\t")],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["a byte-order mark", `\ufeff${CLEAN}`],
    ["UTF-16 LE", utf16(`\ufeff${CLEAN}`)],
    ["UTF-16 BE", utf16(`\ufeff${CLEAN}`).swap16()],
    ["UTF-16 with no mark", utf16(CLEAN)],
    ["document markers", `%YAML 1.2\n---\n${CLEAN}...\n---\n# nothing\n`],
    ["no quotes", CLEAN.replaceAll('"', "")],
    ["a quoted format version", CLEAN.replace("version: 1", 'version: "1"')],
    ["yes for true", CLEAN.replace("existing: true", "existing: yes")],
    ["no for false", CLEAN.replace("wait: false", "wait: no")],
    [
      "anchors and merge keys",
      `x-a: &a { kind: eks, region: us-east-1 }\nx-b: &b { kind: gke, existing: true }\n${CLEAN.replace("kind: eks\n    existing: true", "<<: [*a, *b]")}`,
    ],
    [
      "an unquoted version in a profile",
      `profiles: { p: { kubernetesVersion: 1.30 } }\n${CLEAN.replace('kubernetesVersion: "1.30"', "extends: p")}`,
    ],
  ])("%s", (_, content) => {
    expect(synthStacks(scratchFile(content))).toEqual(expected);
  });

  test("a path with spaces and other scripts", () => {
    expect(synthStacks(scratchFile(CLEAN, "私の fleet (1).yaml"), `${scratchFolder()}/вывод здесь/out`)).toEqual(
      expected,
    );
  });
});

describe("an unquoted chart value", () => {
  const problemsWith = (value) =>
    problemsOf(
      `version: 1\nclusters:\n  a:\n    kind: kubernetes\n    releases:\n      a:\n        chart: oci://a/b:1\n        values: { key: ${value} }\n`,
    );

  test.each([
    ["0644", "file/ambiguous-value", /420 if it is octal.*644.*"0644"/],
    ["no", "file/ambiguous-value", /false, or "no"/],
    ["12345678901234567890", "file/ambiguous-value", /in quotes/],
    [".inf", "file/ambiguous-value", /in quotes/],
    ["1.30", "file/trailing-zero", /1\.3 .*"1\.30"/],
  ])("%s has two readings, and the message gives both", (value, rule, fix) => {
    expect(problemsWith(value)).toMatchObject([{ rule, line: 8, fix: expect.stringMatching(fix) }]);
  });

  test.each(["0", "0.50", "1.0", "420", "true", '"no"', '"0644"', "!!str 0644", "2026-01-01"])(
    "%s has one",
    (value) => {
      expect(problemsWith(value)).toEqual([]);
    },
  );
});

test("a requirement's values are text, and no chart's values", () => {
  const text = readFileSync(example("karpenter-new-cluster.yaml"), "utf8");
  const requirement =
    "requirements:\n                - { key: example.com/tier, operator: In, values: [007, no, 1.10] }";
  const { fleet, problems } = checkFleet(parseFleet(text.replace("requirements:", requirement), "a.yaml"));
  expect(problems).toEqual([]);
  expect(fleet!.clusters[0]!.spec.karpenter.nodePools.spot.template.spec.requirements[0].values).toEqual([
    "007",
    "no",
    "1.10",
  ]);
});

const laughs = Array.from({ length: 12 }, (_, level) => `l${level + 1}: &l${level + 1} [${`*l${level},`.repeat(9)}]`);
const deepAliases = Array.from({ length: 100 }, (_, level) => `l${level + 1}: &l${level + 1} [*l${level}]`);

test.each([
  ["a duplicate key", "a: 1\nb: 2\na: 3\n", "file/duplicate-key", 3, /already set on line 1/],
  ["__proto__", "a:\n  __proto__: { b: 1 }\n", "file/forbidden-key", 2, /Rename/],
  ["a tab", "a:\n\tb: 1\n", "file/syntax", 2, /not tabs/],
  ["a no-break space", "version:\u00a01\n\nclusters:\n", "file/syntax", 3, /no-break/],
  ["a Markdown fence", "```yaml\na: 1\n```\n", "file/syntax", 1, /backticks/],
  ["a merge conflict", "a: 1\n<<<<<<< HEAD\nb: 2\n", "file/syntax", 3, /conflict markers/],
  ["an unknown alias", "a: *b\n", "file/syntax", 1, /&b/],
  ["an alias inside its own anchor", "a: &a [*a]\n", "file/syntax", 1, /&a/],
  ["a custom tag", "a: !Ref b\n", "file/syntax", 1, /!Ref/],
  ["a template", "a: {{ b }}\n", "file/syntax", 1, /in quotes/],
  ["two documents", "a: 1\n---\nb: 2\n", "file/several-documents", 3, /one/],
  ["Latin-1", Buffer.from("a: 1\nb: Zoë\n", "latin1"), "file/encoding", 2, /UTF-8/],
  ["nothing", "# soon\n", "file/not-a-fleet", 1, /version: 1/],
  ["too many bytes", `a: ${"x".repeat(LIMITS.bytes)}`, "file/too-large", undefined, /4 MiB/],
  ["too many entries", `[${"1,".repeat(LIMITS.marks)}]`, "file/too-large", undefined, /entries/],
  ["deep nesting", "[".repeat(100_000), "file/too-large", 1, /64 levels/],
  ["deep nesting through aliases", ["l0: &l0 x", ...deepAliases].join("\n"), "file/too-large", 66, /64 levels/],
  ["an alias bomb", ["l0: &l0 x", ...laughs].join("\n"), "file/too-large", 8, /values/],
  [
    "a long text many times",
    `a: &a ${"x".repeat(1_000_000)}\nb: [${"*a,".repeat(40)}]`,
    "file/too-large",
    2,
    /characters/,
  ],
])("%s is refused with its line and cause", (_, content, rule, line, text) => {
  const problems = refusalOf(content);
  expect(problems.map((problem) => [problem.rule, problem.line])).toEqual([[rule, line]]);
  expect(`${problems[0]!.message} ${problems[0]!.fix}`).toMatch(text);
});

test("a missing file and a folder are refused", () => {
  expect([...loadFleet("nowhere.yaml").problems, ...loadFleet(scratchFolder()).problems]).toMatchObject([
    { rule: "file/unreadable", message: "There is no such file." },
    { rule: "file/unreadable", message: "This is a folder." },
  ]);
});

describe("fuzzing", () => {
  const examples = readdirSync(example(""))
    .filter((name) => name.endsWith(".yaml"))
    .map((name) => readFileSync(example(name), "utf8"));
  const options = { seed: 7, numRuns: Number(process.env.KEELSON_FUZZ_RUNS ?? 300) };

  function expectNoCrash(check) {
    try {
      const unclear = check().problems.filter(({ rule, message, fix }) => rule === RULE_FAILED || !message || !fix);
      expect(unclear).toEqual([]);
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
    }
  }

  test("the reader agrees with a second YAML library on every example", () => {
    expect(examples.map((text) => parseFleet(text, "a.yaml").data)).toEqual(
      examples.map((text) => parse(text, { merge: true })),
    );
  });

  test("no damage to an example's text gives a stack trace", () => {
    const junk = fc.oneof(
      fc.string({ unit: "binary", maxLength: 3 }),
      fc.constantFrom(..."[]{}:,-?&*!|>'\"#%\n\t", "<<: ", "---\n", "- "),
    );
    const damage = fc.array(fc.tuple(fc.nat(), fc.nat(12), junk), { minLength: 1, maxLength: 3 });
    const property = fc.property(fc.constantFrom(...examples), damage, (text, edits) => {
      const damaged = edits.reduce(
        (soFar, [at, cut, put]) => soFar.slice(0, at % soFar.length) + put + soFar.slice((at % soFar.length) + cut),
        text,
      );
      expectNoCrash(() => checkFleet(parseFleet(Buffer.from(damaged), "a.yaml")));
    });
    fc.assert(property, options);
  });

  test("no value in the wrong place gives a stack trace", () => {
    const places = (value) =>
      typeof value === "object" && value
        ? Object.keys(value).flatMap((key) => [[value, key], ...places(value[key])])
        : [];
    const stranger = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom("", "constructor", -1, 1e21, [null], { $variable: [] }, { toString: 1 }, [{ toString: 1 }]),
    );
    const property = fc.property(fc.constantFrom(...examples), fc.nat(), stranger, (text, index, value) => {
      const data = parse(text);
      const all = places(data);
      const [parent, key] = all[index % all.length];
      parent[key] = value;
      expectNoCrash(() => checkFleet(parseFleet(JSON.stringify(data), "a.json")));
    });
    fc.assert(property, options);
  });
});

test("selectors and class parameters are text, and a chart's own `values` list is left alone", () => {
  const { fleet } = loadFleet(
    scratchFile(`version: 1
clusters:
  shop:
    kind: kubernetes
    manifests:
      all:
        objects:
          - { apiVersion: v1, kind: Service, metadata: { name: a }, spec: { selector: { tier: 1 }, ports: [{ port: 80 }] } }
          - { apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: { name: a }, parameters: { iops: 3000, encrypted: true } }
          - { apiVersion: example.com/v1, kind: App, metadata: { name: a }, spec: { matchExpressions: [{ values: [true] }], values: [1] } }
`),
  );
  expect(fleet!.clusters[0]!.spec.manifests.all!.objects).toMatchObject([
    { spec: { selector: { tier: "1" }, ports: [{ port: 80 }] } },
    { parameters: { iops: "3000", encrypted: "true" } },
    { spec: { matchExpressions: [{ values: ["true"] }], values: [1] } },
  ]);
});
