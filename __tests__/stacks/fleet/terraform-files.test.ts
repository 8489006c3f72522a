// The .tf files that a fleet, or an app, names.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { App, TerraformStack } from "cdktf";
import { stringify } from "yaml";
import { TerraformFile } from "../../../constructs/exports/common";
import { parseTerraform } from "../../../constructs/terraform/hcl/parse";
import { readSynthesized } from "../../../constructs/terraform/read/folder";
import { show } from "../../../operations/show";
import { synthFleet } from "../../../stacks";
import { localPathsOf } from "../../../stacks/fleet/check";
import { readFleetFile } from "../../../stacks/fleet/source";
import { checkBeforeSynth } from "../../../stacks/synth";
import { fleetOf } from "../../support/check";
import { scratchProject } from "../../support/synth";

const NOTE = `# Why this is here, beside a.b.
resource "terraform_data" "note" {
  input = "\${var.team}"
}
`;
const MOVED = "moved {\n  from = terraform_data.old\n  to   = terraform_data.note\n}\n";
const fleet = (more = {}, files = ["tf"]) =>
  stringify(
    fleetOf(
      { kind: "kubernetes", terraform: { addons: { files } }, ...more },
      { variables: { team: { default: "a" } } },
    ),
  );
const stackIn = (out) => readSynthesized(out, { rules: { notSynthesized: "a", notTerraform: "b" } })[0];

function synthesized(file, options = {}) {
  const outdir = join(dirname(file), "out");
  expect(synthFleet(file, { outdir, ...options }).problems.filter(({ severity }) => severity === "error")).toEqual([]);
  const path = (name) => join(outdir, "stacks/shop-addons", name);
  return { outdir, read: (name) => (existsSync(path(name)) ? readFileSync(path(name), "utf8") : undefined) };
}

test("Terraform gets each block once, on its own line, and Keelson's readers get them all", () => {
  const { outdir, read } = synthesized(scratchProject({ "fleet.yaml": fleet(), "tf/a_override.tf": MOVED + NOTE }));
  expect(read("carried-a-override.tf")).toBe(`\n\n\n\n${NOTE}`);
  const json = JSON.parse(read("cdk.tf.json"));
  expect(json.resource?.terraform_data?.note).toBeUndefined();
  expect(json.moved).toEqual([{ from: "terraform_data.old", to: "terraform_data.note" }]);
  expect(json.variable.team.default).toBe("a");
  expect(stackIn(outdir).json.resource["terraform_data"].note).toEqual({ input: "${var.team}" });
});

test("the copy stays with --hcl, and goes with the key or when the cluster is retired", () => {
  const file = scratchProject({ "fleet.yaml": fleet(), "tf/a.tf": NOTE });
  const { read } = synthesized(file, { hcl: true });
  expect([read("carried-a.tf"), read("main.tf")]).toEqual([NOTE, undefined]);
  for (const more of [{ terraform: undefined }, { retired: true }]) {
    writeFileSync(file, fleet());
    expect(synthesized(file).read("carried-a.tf")).toBe(NOTE);
    writeFileSync(file, fleet(more));
    expect(synthesized(file).read("carried-a.tf")).toBeUndefined();
  }
});

test("an included file's paths start at its folder, and show prints the blocks", () => {
  const file = scratchProject({
    "fleet.yaml": "version: 1\ninclude: [team/shop.yaml]",
    "team/shop.yaml": fleet({}, ["a.tf"]),
    "team/a.tf": NOTE,
  });
  expect(localPathsOf(readFleetFile(file), "shop")).toEqual(["./team/a.tf"]);
  expect(show(file, "shop").spec.terraform).toEqual({
    addons: { resource: { terraform_data: { note: { input: "${var.team}" } } } },
  });
});

test.each([
  ['resource "a_b" "c" {\n  x = 1\n', "1 file/syntax"],
  ['resource "a_b" "c" {\n  x = "open\n}', "2 file/syntax"],
  ['resource "a_b" "c" {\n  x = [1, (2]\n}', "2 file/syntax"],
  ['resource "a_b" "c" {\n  x: 1\n}', "2 file/syntax"],
  ['resource "a_b" "c" {\n  x = \'a\'\n}', "2 file/syntax"],
  ['resource "a_b" "c" {\n  x = <<EOT\n}', "2 file/syntax"],
  ['resource "a_b" "c" {\n  x = <<EOT \nEOT\n}', "2 file/syntax"],
  ['resource "a_b" "c" {\n  x = 1\n  x = 2\n}', "3 file/syntax"],
  ['\nresource "a_b" {}', "2 file/syntax"],
  ["x = 1", "1 file/syntax"],
  [`locals {\n  x = ${"[".repeat(9999)}`, "2 file/syntax"],
  ['\nvariable "x" {}', "2 schema/unknown-key"],
  ['terraform {\n  backend "s3" {}\n}', "2 schema/unknown-key"],
  ['\nresource "terraform_data" "note" {}', "2 include/defined-twice"],
  ['module "a" {\n  source = "./a"\n}', "2 terraform/local-path"],
  ['locals {\n  a = file("${path.module}/a.json")\n}', "2 terraform/local-path"],
  ['resource "a_b" "c" {\n  d {\n    e = aws_vpc.gone.id\n  }\n}', "3 terraform/unknown-reference"],
  ['\nprovider "helm" {}', "2 terraform/address-taken"],
])("%.60j is refused at its line", (text, place) => {
  const file = scratchProject({ "fleet.yaml": fleet(), "tf/a.tf": NOTE, "tf/b.tf": text });
  const { problems } = checkBeforeSynth(file);
  expect(problems.map((one) => `${relative(dirname(file), one.file)}:${one.line} ${one.rule}`)).toEqual([
    `tf/b.tf:${place}`,
  ]);
});

test("a removed block's provisioner keeps its keyword", () => {
  const text = 'removed {\n  from = a_b.c\n  provisioner "local-exec" {\n    when = destroy\n  }\n}';
  expect(parseTerraform(text, "a.tf").json.removed).toEqual([
    { from: "a_b.c", provisioner: { "local-exec": [{ when: "destroy" }] } },
  ]);
});

test("text that looks like a reference is none", () => {
  const text = 'locals {\n  a = "%{ if var.team == "a.b" }c.d%{ endif }"\n  b = lower(<<X\ne.f\nX\n  ) # g.h\n}';
  expect(checkBeforeSynth(scratchProject({ "fleet.yaml": fleet(), "tf/a.tf": text })).problems).toEqual([]);
});

test("a file reads as Terraform's JSON would say it", () => {
  const text = String.raw`
    resource a_b "c" { /* } */
      provider   = aws.west
      depends_on = [a_b.d] // x.y
      text       = "a\n\"$${"{"}b} ${"$"}{join("\n", x.y)} #"
      big        = 12345678901234567890
      share      = 0.50 /* a *//* it's */
      accent     = "${"\\\\u0041 \\u00e9"}"
      map = {
        (x.y) = "z"
        "a/b" = [1, true] # it's
        c     = a_b.d.id
      }
      script = <<-EOT
        a.b "c"
          \d
      EOT
      rule { port = 1 }
      rule {}
      lifecycle { ignore_changes = [tags["a"]] }
    }`;
  expect(parseTerraform(text.replaceAll("\n", "\r\n"), "a.tf").json.resource["a_b"].c).toEqual({
    provider: "aws.west",
    depends_on: ["a_b.d"],
    text: 'a\n"${b} ${join("\\n", x.y)} #',
    big: "${12345678901234567890}",
    share: 0.5,
    accent: "\\u0041 é",
    map: { "${x.y}": "z", "a/b": [1, true], c: "${a_b.d.id}" },
    script: 'a.b "c"\n  \\d\n',
    rule: [{ port: 1 }, {}],
    lifecycle: { ignore_changes: ['tags["a"]'] },
  });
});

test("an app adds one with TerraformFile", () => {
  const folder = dirname(scratchProject({ "fleet.yaml": "", "a.tf": `${NOTE}variable "team" {}\n${MOVED}` }));
  const app = new App({ outdir: join(folder, "out") });
  new TerraformFile(new TerraformStack(app, "shop"), "a", { path: join(folder, "a.tf") });
  app.synth();
  const stack = stackIn(join(folder, "out"));
  expect(readFileSync(join(stack.folder, "carried-a.tf"), "utf8")).toContain(`${NOTE}variable "team" {}`);
  expect(stack.json).toMatchObject({
    resource: { terraform_data: { note: { input: "${var.team}" } } },
    moved: [{ to: "terraform_data.note" }],
  });
});
