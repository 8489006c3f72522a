// What the built package loads, and what it leaves alone.
import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { buildSync } from "esbuild";
import { synthFleet } from "../stacks";
import { example, scratchFile, scratchFolder } from "./support/synth";

const ROOT = join(__dirname, "..");
const FLEETS = readdirSync(example("")).filter((name) => name.endsWith(".yaml"));
const node = (...args) => spawnSync(process.execPath, args, { cwd: ROOT, encoding: "utf8" });

beforeAll(() => execFileSync(process.execPath, [join(ROOT, "bin/built.js")]));

/** The files that a run of the command line loads. */
function loadedBy(...args) {
  const report = scratchFile(
    'process.on("exit", () => console.log(JSON.stringify(Object.keys(require.cache))));',
    "r.js",
  );
  const { status, stdout, stderr } = node("-r", report, "bin/keelson.js", ...args);
  expect([status, stderr]).toEqual([0, expect.any(String)]);
  return JSON.parse(stdout.trim().split("\n").at(-1)!).join("\n");
}

test("no module imports itself, however far round", () => {
  const entryPoints = ["cli", "constructs", "operations", "stacks"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((file) => file.endsWith(".ts"))
      .map((file) => `import "./${folder}/${file.replaceAll("\\", "/")}";`),
  );
  const { inputs } = buildSync({
    absWorkingDir: ROOT,
    stdin: { contents: entryPoints.join("\n"), resolveDir: ROOT },
    bundle: true,
    packages: "external",
    platform: "node",
    write: false,
    metafile: true,
  }).metafile;
  const cycles = [];
  const done = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) return cycles.push([...trail.slice(trail.indexOf(file)), file].join(" → "));
    if (done.has(file)) return;
    for (const { path, external } of inputs[file].imports) if (!external) visit(path, [...trail, file]);
    done.add(file);
  };
  visit("<stdin>", []);
  expect(done.size).toBeGreaterThan(entryPoints.length);
  expect(cycles).toEqual([]);
});

test.each(FLEETS)("checking %s loads no cdktf", (name) => {
  expect(loadedBy("check", example(name))).not.toMatch(/(node_modules|peers).(cdktf|constructs|@cdktf)\b/);
});

test("a fleet without rules or patterns loads neither esbuild nor a glob library, and one with them no cdktf", () => {
  expect(loadedBy("check", example("eks-production.yaml"))).not.toMatch(/node_modules.(esbuild|tinyglobby)\b/);
  const loaded = loadedBy("check", example("teams/fleet.yaml"));
  expect([/node_modules.esbuild/.test(loaded), /(node_modules|peers).cdktf\b/.test(loaded)]).toEqual([true, false]);
});

test("check builds the stacks of a cluster that names one of Keelson's resources", () => {
  const file = scratchFile("version: 1\nclusters: { lab: { kind: kubernetes, transform: { helm_release.wbe: {} } } }");
  const { status, stdout } = node("bin/keelson.js", "check", file);
  expect([status, stdout]).toEqual([1, expect.stringContaining(":2  error  transform/no-such-resource")]);
});

test("synth loads only the bindings of the fleet's cloud, and none from the project", () => {
  const loaded = loadedBy("synth", example("karpenter-new-cluster.yaml"), "--out", join(scratchFolder(), "out"));
  expect(loaded).toMatch(/provider-aws.lib.eks-cluster/);
  expect(loaded).not.toMatch(/provider-google|provider-tfe|node_modules.(cdktf|constructs|@cdktf)\b/);
});

test.each(FLEETS)("the command's copies of cdktf and the bindings write %s as the project's own do", (name) => {
  const [copied, own] = [join(scratchFolder(), "out"), join(scratchFolder(), "out")];
  const filesIn = (folder) =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => [
        relative(folder, join(parentPath, name)),
        readFileSync(join(parentPath, name), "utf8"),
      ]);
  expect(node("bin/keelson.js", "synth", example(name), "--out", copied).status).toBe(0);
  expect(synthFleet(example(name), { outdir: own }).stacks).not.toEqual([]);
  expect(Object.fromEntries(filesIn(copied))).toEqual(Object.fromEntries(filesIn(own)));
});

// One other character makes V8 keep the whole file at two bytes each. esbuild escapes all but those in a pattern or a tag.
test.each(["check", "capacity", "synth"])("the bundle of %s is ASCII", (name) => {
  expect(readFileSync(join(ROOT, `dist/${name}.js`), "utf8").match(/.{0,40}\P{ASCII}/gu)).toBeNull();
});

test("the notices hold the licence of what is copied", () => {
  const notices = readFileSync(join(ROOT, "dist/NOTICES.txt"), "utf8");
  for (const name of ["zod", "constructs", "@cdktf/provider-aws", "@cdktf/provider-google"])
    expect(notices).toContain(readFileSync(join(ROOT, "node_modules", name, "LICENSE"), "utf8"));
  expect(notices).toMatch(/include cdktf \S+ \(MPL-2.0\)/);
});

describe("cdktf-keelson/register", () => {
  function run(source) {
    const file = join(scratchFolder(), "main.ts");
    writeFileSync(file, source);
    return node("-r", "cdktf-keelson/register", file);
  }

  test("reports an error on line 10 of main.ts at line 10", () => {
    const types = "interface Props {\n  readonly name: string;\n}\n\ntype Name = Props['name'];\n\n// A comment.\n\n\n";
    const { status, stderr } = run(`${types}throw new Error("wrong" as Name);\n`);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/Error: wrong\n.*main\.ts:10:/)]);
  });

  test("leaves Node's compiler and CDKTF's dependencies as they are", () => {
    const { stdout } = run(`
      const { isProxy } = require("node:util/types");
      require(${JSON.stringify(require.resolve("cdktf"))});
      const proxies = Object.values(require.cache).filter((one: any) => isProxy(one.exports));
      console.log(JSON.stringify([proxies.length, String(require("node:module").prototype._compile)]));`);
    const own = node("-p", 'String(require("node:module").prototype._compile)').stdout.trim();
    expect(JSON.parse(stdout)).toEqual([0, own]);
  });
});
