// CDKTF is archived and goes on as cdktn. With an npm alias, `cdktf` resolves to the fork; a hook does the same here.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run, tempFolder } from "../rig";
import { EXAMPLES } from "../rig/examples";

const HOOK = `const Module = require("node:module");
const resolve = Module._resolveFilename;
Module._resolveFilename = (name, ...rest) => resolve(name.replace(/^cdktf(?=$|\\/)/, process.env.LIBRARY), ...rest);`;

async function synth({ file }, LIBRARY) {
  const folder = tempFolder("cdktn");
  writeFileSync(join(folder, "hook.js"), HOOK);
  const work = file.endsWith(".ts")
    ? ["-r", "cdktf-keelson/register", file]
    : ["-e", `require("cdktf-keelson/fleet").runFleet(${JSON.stringify(file)})`];
  await run(process.execPath, ["-r", join(folder, "hook.js"), ...work], {
    cwd: ROOT,
    env: { LIBRARY, CDKTF_OUTDIR: join(folder, "out") },
  });

  const stacks = join(folder, "out/stacks");
  const paths = readdirSync(stacks, { recursive: true }).filter((path) => /\.(json|yaml)$/.test(path as string));
  const versions = new Set();
  const read = (path) => {
    const text = readFileSync(join(stacks, path), "utf8");
    if (!path.endsWith("cdk.tf.json")) return text;
    versions.add(JSON.parse(text)["//"].metadata.version);
    return JSON.parse(text, (key, value) => (key === "//" ? undefined : value));
  };
  return { files: Object.fromEntries(paths.map((path) => [path, read(path)])), versions: [...versions] };
}

test.each(EXAMPLES)("$name gives the same Terraform under cdktn", async (example) => {
  const [original, fork] = await Promise.all([synth(example, "cdktf"), synth(example, "cdktn")]);
  expect([original.versions, fork.versions]).toEqual([["0.21.0"], ["0.24.0"]]);
  expect(fork.files).toEqual(original.files);
});
