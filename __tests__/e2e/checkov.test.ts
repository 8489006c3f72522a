import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "yaml";
import { EXAMPLES, ROOT, run, synthExample, tempFolder } from "./rig";

const WAIVERS = readFileSync(join(ROOT, ".checkov.yaml"), "utf8");

/** Every example's stacks, without the blocks that hold no resource and that crash checkov's reader of JSON. */
async function collectStacks() {
  const folder = tempFolder("scan");
  for (const example of EXAMPLES) {
    const stacks = await synthExample(example);
    for (const stack of readdirSync(stacks)) {
      const {
        terraform,
        removed,
        moved,
        import: imports,
        ...config
      } = JSON.parse(readFileSync(join(stacks, stack, "cdk.tf.json"), "utf8"));
      const own = join(folder, `${basename(example.name)}-${stack}`);
      mkdirSync(own);
      writeFileSync(join(own, "cdk.tf.json"), JSON.stringify(config, null, 2));
    }
  }
  return folder;
}

test("checkov fails exactly the checks that are waived, on all examples", async () => {
  const args = [
    "--directory",
    await collectStacks(),
    "--framework",
    "terraform_json",
    "--skip-download",
    "--soft-fail",
  ];
  const { stdout } = await run("checkov", [...args, "--output", "json"], { cwd: tempFolder() });
  const { summary, results } = JSON.parse(stdout);
  expect(summary.parsing_errors).toBe(0);
  expect(summary.passed).toBeGreaterThan(100);

  const waived: string[] = parse(WAIVERS)["skip-check"];
  const unwaived = results.failed_checks.filter(({ check_id }) => !waived.includes(check_id));
  expect(
    unwaived.map((check) => `${check.file_path} ${check.resource}: ${check.check_id} ${check.check_name}`),
  ).toEqual([]);
  expect(waived.filter((id) => !results.failed_checks.some(({ check_id }) => check_id === id))).toEqual([]);
});

test("each waiver has its reason above it", () => {
  expect(WAIVERS.match(/^ *#.*\n *- CKV/gm)).toHaveLength(parse(WAIVERS)["skip-check"].length);
});
