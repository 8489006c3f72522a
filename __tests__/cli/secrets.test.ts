import { gzipSync } from "node:zlib";
import { keelson } from "../support/cli";
import { scratchFile } from "../support/synth";

const WEB = { chart: "oci://example.com/web", version: "1.0.0" };
const cluster = (release) => ({ kind: "kubernetes", releases: { web: { ...WEB, ...release } } });
const fileOf = (clusters, rest = {}) => scratchFile(JSON.stringify({ version: 1, clusters, ...rest }));
const printed = async (...args) => {
  const { stdout, stderr } = await keelson(...args);
  return stdout + stderr;
};

const values = {
  url: "postgres://app:ab/LEAK1@db/app",
  args: ["--password", "LEAK2"],
  ini: "password = correct horse LEAK3",
  xml: "<password>LEAK4</password>",
  extraDeploy: ["apiVersion: v1\nkind: Secret\nmetadata: {name: z}\nstringData:\n  a: LEAK5\n"],
  joined: { $join: ["postgres://app:", "LEAK6", "@", { $terraform: "terraform.workspace" }] },
  env: [{ name: { $join: ["DB_", "PASSWORD"] }, value: "LEAK8" }],
  clusters: { password: "LEAK7" },
};

test.each(["text", "json"])("parity shows no secret as %s", async (format) => {
  const output = await printed(
    "parity",
    fileOf({ a: cluster({}), b: cluster({ values }) }),
    "a",
    "b",
    "--format",
    format,
  );
  expect(output).toContain("(masked)");
  expect(output).not.toContain("LEAK");
});

test.each(["text", "json", "markdown"])("diff shows no secret as %s", async (format) => {
  const [none, some] = [fileOf({ a: cluster({ values: { keep: 1 } }) }), fileOf({ a: cluster({ values }) })];
  const edited = fileOf({ a: cluster({ values: JSON.parse(JSON.stringify(values).replaceAll("LEAK", "LEAKS")) }) });
  for (const sides of [
    [none, some],
    [some, none],
    [some, edited],
    [fileOf({}), some],
  ]) {
    const output = await printed("diff", ...sides, "--format", format);
    expect(output).toContain("(masked)");
    expect(output).not.toContain("LEAK");
  }
});

describe("secrets in Terraform's own blocks", () => {
  const withBlocks = (tail) => ({
    ...cluster({ transform: { release: { setSensitive: [{ name: "licence", value: `LEAK${tail}` }] } } }),
    terraform: {
      addons: {
        locals: { db_password: `LEAK${tail}` },
        resource: {
          aws_ssm_parameter: { key: { name: "/key", value: `LEAK${tail}` } },
          kubernetes_secret_v1: { db: { metadata: { name: "db" }, data: { name: `LEAK${tail}` } } },
          aws_instance: { box: { user_data_base64: gzipSync(`id ${tail}`).toString("base64") } },
          terraform_data: { copies: { input: ["${local.db_password}", "${aws_ssm_parameter.key.value}"] } },
        },
        output: { key: { sensitive: true, value: `LEAK${tail}` } },
      },
    },
  });
  const [none, some, other] = [cluster({}), withBlocks(1), withBlocks(2)];

  test.each([
    ["added", none, some],
    ["edited", some, other],
    ["removed", some, none],
  ])("are masked alike by parity and diff when %s", async (_, a, b) => {
    const outputs = [
      await printed("parity", fileOf({ a, b }), "a", "b"),
      await printed("diff", fileOf({ a }), fileOf({ a: b })),
      await printed("diff", fileOf({ a }), fileOf({ a: b }), "--format", "json"),
    ];
    for (const output of outputs) {
      expect(output).toContain("aws_ssm_parameter");
      expect(output).not.toMatch(/LEAK|H4sI/);
    }
  });
});

test("check shows no secret that YAML reads as a number", async () => {
  const text = JSON.stringify({ version: 1, clusters: { a: cluster({ values: { password: "PIN" } }) } });
  const output = await printed("check", scratchFile(text.replace('"PIN"', "0765432")));
  expect(output).toContain("file/ambiguous-value");
  expect(output).not.toMatch(/765432|256794/);
});

test.each([
  ["in a list that is malformed", { transform: { release: { repositoryPassword: ["LEAK"] } } }],
  ["inside a long value", { chart: `ftp://ops:LEAK${"a".repeat(100)}@example.com/web` }],
  ["inside a value of the wrong type", { values: "password: LEAK" }],
  ["under a secret key", { values: "x", timeout: { token: "LEAK" } }],
])("check shows no secret %s", async (_, release) => {
  const output = await printed("check", fileOf({ a: cluster(release) }));
  expect(output).toContain("error");
  expect(output).not.toContain("LEAK");
});

describe("users' text is no command to a terminal or a CI runner", () => {
  const ODD = "\u001b[2J\u009b2J\u202e\n::error::x\n  ::stop-commands::y ##[error]z ##vso[task.complete]";
  const COMMAND = /[\u001b\u009b\u202e]|^\s*::|##(vso)?\[/m; // eslint-disable-line no-control-regex
  const odd = cluster({ values: { [ODD.replace("\u009b", "")]: ODD.replace("\u009b", "") } });
  const file = fileOf(
    { a: cluster({}), b: odd, c: cluster({ values: { x: 1 } }) },
    { parity: { intended: [{ path: "releases.web.values.x", reason: ODD }] } },
  );

  test.each([
    ["a", "b", "text"],
    ["a", "b", "json"],
    ["a", "c", "text"],
    ["a", "c", "json"],
  ])("in parity of %s and %s as %s", async (a, b, format) => {
    const output = await printed("parity", file, a, b, "--format", format);
    expect(output).toContain("stop-commands");
    expect(output).not.toMatch(COMMAND);
  });

  test("JSON still holds the text itself", async () => {
    const { stdout } = await keelson("parity", file, "a", "c", "--format", "json");
    expect(JSON.parse(stdout).differences[0].intended).toBe(ODD);
  });

  test("in diff and check", async () => {
    expect(await printed("diff", fileOf({ b: cluster({}) }), fileOf({ b: odd }))).not.toMatch(COMMAND);
    expect(await printed("check", fileOf({ b: cluster({ [ODD]: 1 }) }))).not.toMatch(COMMAND);
  });
});
