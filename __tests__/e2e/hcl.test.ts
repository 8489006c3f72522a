// `synth --hcl`, against the real Terraform.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { App, TerraformStack } from "cdktf";
import { hclFiles } from "../../constructs/terraform/hcl/files";
import { encode, resolved } from "../../constructs/terraform/text.construct";
import { awkwardTexts } from "../support/awkward-text";
import { EXAMPLES, keelson, Project, readExample, ROOT, run, synthExample, tempFolder } from "./rig";
import { validateTogether, validation } from "./validate/stacks";

const terraform = (cwd, ...args) => run("terraform", [...args, "-no-color"], { cwd });

test("awkward text means the same in HCL as in JSON, and the files are formatted", async () => {
  const lines = [
    "#!/bin/sh\necho ${HOME} %{x}\n\n  exit 0\n",
    "a\n  b",
    "  a\n  b\n",
    "a\n \nb\n",
    "EOT\n EOTT\n",
    "a\r\nb\n",
    "a\n\n\n",
    "a$\nb%\n",
  ];
  const texts = [...awkwardTexts(300), ...lines];
  const pairs = texts.map((text, index) => `${text}\n${texts.at(-index)}\n`);
  const value = {
    texts,
    pairs,
    keys: Object.fromEntries(texts.map((text) => [text, text])),
    for: { null: [{}, [], null, 1.5] },
  };
  const stack = {
    variable: { plain: { default: texts, description: "Holds ${this}." } },
    output: {
      all: { value: resolved(new TerraformStack(new App(), "text"), encode(value)) },
      plain: { value: "${var.plain}" },
      code: { value: ["${<<E\nx:  y\nE\n}", "a ${<<E\n b\nE\n} c", "${1 # one\n}"] },
      last: { value: ['key:\n${"pem\\n"}', 'a\nb\n${""}'] },
    },
  };
  const [json, hcl] = [tempFolder("json"), tempFolder("hcl")];
  writeFileSync(join(json, "main.tf.json"), JSON.stringify(stack));
  for (const [file, text] of hclFiles(stack)) writeFileSync(join(hcl, file), text);
  expect(readdirSync(hcl).sort()).toEqual(["outputs.tf", "variables.tf"]);
  const outputs = [];
  for (const folder of [json, hcl]) {
    await terraform(folder, "apply", "-auto-approve");
    outputs.push(JSON.parse((await terraform(folder, "output", "-json")).stdout));
  }
  expect(outputs[1]).toEqual(outputs[0]);
  expect(outputs[1].all.value.texts.slice(-lines.length)).toEqual(lines);
  await terraform(hcl, "fmt", "-check", "-diff");
});

test("what may be a block of a type without a schema stays JSON", () => {
  const filesOf = (labels) => [
    ...hclFiles({ resource: { google_monitoring_metric_descriptor: { a: { labels } } } }).keys(),
  ];
  expect(filesOf([{ key: "shop" }])).toEqual(["unconverted.tf.json"]);
  expect(filesOf({ key: "shop" })).toEqual(["main.tf"]);
});

test("every example's files are formatted", async () => {
  const out = tempFolder("hcl");
  for (const { name, file } of EXAMPLES.filter((one) => one.file.endsWith(".yaml"))) {
    const folder = join(out, name.replace(/\W/g, "-"));
    mkdirSync(folder);
    await keelson(["synth", file, "--hcl", "--out", folder]);
  }
  expect(readdirSync(out, { recursive: true }).filter((file) => /\.tf\.json$/.test(String(file)))).toEqual([]);
  await terraform(out, "fmt", "-check", "-diff", "-recursive");
});

validation("Terraform validates every example's files", async () => {
  expect(await validateTogether("terraform", { asHcl: true })).toEqual([]);
});

test("cdktf synth --hcl writes the same files", async () => {
  const project = await new Project().synth(readExample("gke-pools.yaml"));
  const [cli, folder] = [require.resolve("cdktf-cli/bundle/bin/cdktf"), join(project.out, "stacks/analytics-infra")];
  const expected = hclFiles(project.stack("analytics-infra").config);
  await run(process.execPath, [cli, "synth", "--hcl"], { cwd: project.folder, env: { CI: "1" } });
  expect(readdirSync(folder)).not.toContain("cdk.tf.json");
  for (const [file, text] of expected) expect(readFileSync(join(folder, file), "utf8")).toBe(text);
});

test("cdktf synth --hcl writes an app of constructs as it would a fleet", async () => {
  const [file, folder] = [join(ROOT, "examples/constructs.ts"), tempFolder("app")];
  const app = [process.execPath, require.resolve("tsx/cli"), file].map((word) => JSON.stringify(word)).join(" ");
  writeFileSync(join(folder, "cdktf.json"), JSON.stringify({ language: "typescript", app, sendCrashReports: false }));
  const cli = require.resolve("cdktf-cli/bundle/bin/cdktf");
  await run(process.execPath, [cli, "synth", "--hcl"], { cwd: folder, env: { CI: "1" } });
  const asJson = await synthExample({ file });
  for (const stack of ["blog", "analytics"]) {
    const { terraform: _, ...blocks } = JSON.parse(readFileSync(join(asJson, stack, "cdk.tf.json"), "utf8"));
    const [expected, written] = [hclFiles(blocks), join(folder, "cdktf.out/stacks", stack)];
    const names = readdirSync(written).filter((name) => /\.tf(\.json)?$/.test(name));
    expect(names).toEqual([...expected.keys(), "versions.tf"].sort());
    for (const [name, text] of expected) expect(readFileSync(join(written, name), "utf8")).toBe(text);
  }
  await terraform(folder, "fmt", "-check", "-diff", "-recursive");
});
