import { createColors } from "picocolors";
import { asJson, asText } from "../../../cli/diff/output";
import { asMarkdown } from "../../../cli/diff/markdown";
import { changesOf, manifests, release, resource } from "../../operations/diff/support";

const everyFormat = (changes) =>
  [JSON.stringify(asJson(changes)), asMarkdown(changes), asText(changes, createColors(false))].join("\n");

describe("secrets", () => {
  const secret = (value) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "a" },
    stringData: { config: value },
  });
  test.each([
    ["a chart value", (value) => release({ db: { password: value } })],
    ["an environment variable", (value) => release({ env: [{ name: "API_TOKEN", value }] })],
    ["a URL", (value) => release({ url: `postgres://app:${value}@db/app` })],
    ["a Secret", (value) => manifests(secret(value))],
    ["a Secret in text", (value) => release({ extra: JSON.stringify(secret(value)) })],
    ["a script", (value) => release({ script: `#!/bin/sh\nexport DB_PASSWORD=${value}\nstart\n` })],
    [
      "encoded user data",
      (value) => resource("aws_launch_template", { user_data: Buffer.from(`TOKEN=${value}\n`).toString("base64") }),
    ],
    [
      "a function's argument",
      (value) => resource("aws_instance", { user_data: `\${trimspace("#!/bin/sh\\ntoken=${value}")}` }),
    ],
    ["set_sensitive", (value) => resource("helm_release", { set_sensitive: [{ name: "a", value }] })],
    ["a kubernetes_secret", (value) => resource("kubernetes_secret", { data: { a: value } })],
    ["a sensitive variable", (value) => ({ variable: { a: { sensitive: true, default: value } } })],
    ["a provider", (value) => ({ provider: { aws: [{ secret_key: value }] } })],
    ["a backend", (value) => ({ terraform: { backend: { s3: { secret_key: value } } } })],
  ])("%s is masked when it changes, comes and goes", (_, holding) => {
    const [before, after] = [holding("hunter1"), holding("hunter2")];
    expect(everyFormat(changesOf(before, after))).toContain("+ (masked)");
    const all = [changesOf(before, after), changesOf({}, after), changesOf(before, {})].map(everyFormat).join();
    expect(all).not.toMatch(/hunter|[0-9a-f]{64}/);
  });
});

describe("Markdown", () => {
  const ODD = '``` </details> <img src=x> | @octocat #1 [a](//example.com) "]\n# Title\r````\u001b[31m\u202e';
  const odd = {
    stack: ODD,
    address: ODD,
    object: ODD,
    path: `${ODD}.${ODD}`,
    before: ODD,
    after: { [ODD]: ODD },
    why: ODD,
    risk: ODD,
    key: ODD,
    effect: "replace",
  };

  /** What is left to be read as Markdown, once fenced blocks and code spans are taken out by CommonMark's rules. */
  const outsideCode = (markdown) =>
    markdown.replace(/^(`{3,})\w+\n[^]*?\n {0,3}\1`*$/gm, "").replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, "");

  test.each([[[]], [[{ key: ODD, file: ODD, line: 1, after: ODD }]]])("users' text stays inside code", (edits) => {
    const markdown = asMarkdown([odd], { edits, notes: [ODD] });
    const outside = outsideCode(markdown);
    expect(outside).not.toMatch(/<img|@octocat|(?<!&)#1|\]\(|^# |`/m);
    expect(outside.match(/<\/details>/g)).toHaveLength(outside.match(/<details>/g).length);
    expect(
      markdown
        .split("\n")
        .find((line) => line.includes("| 1 |"))
        .match(/\|/g),
    ).toHaveLength(8);
  });

  test("no control character reaches a terminal or a comment", () => {
    expect((asMarkdown([odd]) + asText([odd], createColors(false))).replaceAll("\n", "")).not.toMatch(
      /[\p{Cc}\p{Cf}]/u,
    );
  });

  test.each([1, 40, 2000])("2,000 long changes in %i stacks fit in a comment, and the worst are kept", (stacks) => {
    const changes = Array.from({ length: 2000 }, (_, index) => ({
      stack: `stack-${index % stacks}`,
      address: `helm_release.${"é".repeat(90)}${index}`,
      effect: index < 1000 ? "destroy" : "update",
      path: "values",
      before: "ü".repeat(300),
      after: "ö".repeat(300),
      why: "Because. ".repeat(20),
    }));
    const markdown = asMarkdown(changes);
    expect(Buffer.byteLength(markdown)).toBeLessThan(64_000);
    expect(markdown).toContain("1000 to destroy, 1000 to update");
    expect(markdown).toContain("did not fit");
    expect(markdown).not.toContain("@@ update");
  });
});

test("of a long text, only the lines that differ are shown", () => {
  const script = (line) => release({ script: `first\n${line}\nlast\n` });
  expect(asText(changesOf(script("old"), script("new")), createColors(false))).toContain(
    "  values.script\n    - old\n    + new\n",
  );
});

test("text is coloured by effect", () => {
  expect(asText(changesOf(resource("aws_vpc", {}), {}), createColors(true))).toContain("\u001b[31mdestroy");
});
