// Synth shares its folder with others, and changes it wholly or not at all.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { App, TerraformOutput, TerraformStack } from "cdktf";
import { addClusterStacks, loadFleet, synthFleet } from "../../stacks";
import { knownProblems } from "../../stacks/synth";
import { scratchFile, scratchFolder } from "../support/synth";

const ROOT = join(__dirname, "../..");
const BIN = join(ROOT, "bin/keelson.js");
const S3 = { backend: { s3: { bucket: "state", region: "eu-west-1" } } };

const fleetOf = (names, context = "old", settings = {}) => ({
  version: 1,
  ...settings,
  clusters: Object.fromEntries([...names].map((name) => [name, { kind: "kubernetes", context }])),
});
const rulesOf = ({ problems }) => problems.map(({ rule }) => rule);
const listedIn = (outdir) => Object.keys(JSON.parse(fs.readFileSync(join(outdir, "manifest.json"), "utf8")).stacks);

/** Every file and folder, with each file's text. */
function contentsOf(folder) {
  const read = (path) => fs.statSync(path).isFile() && fs.readFileSync(path, "utf8");
  return Object.fromEntries(
    fs.readdirSync(folder, { recursive: true }).map((name) => [name, read(join(folder, name))]),
  );
}

function synthesized(fleet) {
  const outdir = join(scratchFolder(), "cdktf.out");
  expect(synthFleet(fleet, { outdir }).ok).toBe(true);
  return outdir;
}

function put(file, text) {
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

function otherApp(outdir, name) {
  const app = new App({ outdir, stackTraces: false });
  new TerraformOutput(new TerraformStack(app, name), "theirs", { value: 1 });
  app.synth();
}

/** Makes the calls of `fs[method]` that `isHit` picks fail. */
function failing(method, code, isHit) {
  const real = fs[method];
  let calls = 0;
  jest.spyOn(fs, method).mockImplementation((...args) => {
    if (isHit(calls++, ...args)) throw Object.assign(new Error(`${code}: refused`), { code, syscall: method });
    return real(...args);
  });
}

afterEach(() => void jest.restoreAllMocks());

describe("in a shared folder", () => {
  test.each([
    ["manifest.json", '{"name": "my extension", "version": "1.0"}'],
    ["manifest.json", '{"version": "1", "stacks": {"web": {"owner": "me"}}}'],
    ["manifest.json", "notes"],
    ["stacks/a-addons/assets/logo.svg", "<svg/>"],
  ])("the user's own %s is refused, not overwritten", (name, text) => {
    const outdir = scratchFolder();
    put(join(outdir, name), text);
    const before = contentsOf(outdir);
    expect(rulesOf(synthFleet(fleetOf("a"), { outdir }))).toEqual(["file/foreign-output"]);
    expect(contentsOf(outdir)).toEqual(before);
  });

  test.each(["network", "network-infra"])("another app's stack %s stays, and stays listed", (name) => {
    const outdir = join(scratchFolder(), "cdktf.out");
    otherApp(outdir, name);
    put(join(outdir, `../terraform.${name}.tfstate`), '{"resources": [{}]}');
    const before = contentsOf(join(outdir, "stacks", name));
    expect(synthFleet(fleetOf("a"), { outdir, strict: true })).toEqual({
      ok: true,
      stacks: ["a-addons"],
      problems: [],
    });
    expect(contentsOf(join(outdir, "stacks", name))).toEqual(before);
    expect(listedIn(outdir)).toEqual(["a-addons", name]);
  });

  test("another app's stack of the same name is refused", () => {
    const outdir = scratchFolder();
    otherApp(outdir, "a-addons");
    const before = contentsOf(outdir);
    expect(rulesOf(synthFleet(fleetOf("a"), { outdir }))).toEqual(["file/foreign-output"]);
    expect(contentsOf(outdir)).toEqual(before);
  });

  test("a cluster that an app added with addClusterStacks is rebuilt, but never removed", () => {
    const outdir = scratchFolder();
    const app = new App({ outdir, stackTraces: false });
    for (const cluster of loadFleet(fleetOf("ab")).fleet.clusters) addClusterStacks(app, cluster);
    app.synth();
    expect(synthFleet(fleetOf("a", "new"), { outdir })).toMatchObject({ ok: true, problems: [] });
    expect(listedIn(outdir)).toEqual(["a-addons", "b-addons"]);
  });

  test("output from before stacks were marked is still Keelson's", () => {
    const outdir = synthesized(fleetOf("ab"));
    for (const name of listedIn(outdir)) fs.rmSync(join(outdir, "stacks", name, "keelson.json"));
    expect(synthFleet(fleetOf("a"), { outdir }).ok).toBe(true);
    expect(fs.readdirSync(join(outdir, "stacks"))).toEqual(["a-addons"]);
  });
});

describe("publishing", () => {
  const [before, after] = [fleetOf("abc"), fleetOf("abd", "new")];

  test("that fails at any step leaves the earlier output, and never shows a mix or lists a part", () => {
    const outdir = synthesized(before);
    put(join(outdir, "stacks/a-addons/.terraform.lock.hcl"), "Terraform's");
    const earlier = contentsOf(outdir);
    const isSound = () => {
      const texts = [..."abcd"]
        .map((name) => join(outdir, "stacks", `${name}-addons/cdk.tf.json`))
        .filter((file) => fs.existsSync(file));
      const contexts = new Set(texts.map((file) => /"config_context": "(\w+)"/.exec(fs.readFileSync(file, "utf8"))[1]));
      return contexts.size <= 1 && (texts.length === 3 || !fs.existsSync(join(outdir, "manifest.json")));
    };
    const moments = [];
    let step = 0;
    for (; ; step++) {
      failing("renameSync", "EACCES", (call) => moments.push(isSound()) && call === step);
      const result = synthFleet(after, { outdir });
      jest.restoreAllMocks();
      if (result.ok) break;
      expect(rulesOf(result).at(-1)).toBe("file/unwritable");
      expect(contentsOf(outdir)).toEqual(earlier);
    }
    expect(step).toBeGreaterThan(10);
    expect(moments).not.toContain(false);
    expect(listedIn(outdir)).toEqual(["a-addons", "b-addons", "d-addons"]);
    expect(contentsOf(outdir)["stacks/a-addons/.terraform.lock.hcl"]).toBe("Terraform's");
  });

  test("that cannot be undone leaves no manifest, and the next synth first puts the earlier output back", () => {
    const outdir = synthesized(before);
    const earlier = contentsOf(outdir);
    failing("renameSync", "EROFS", (call) => call >= 8);
    expect(rulesOf(synthFleet(after, { outdir })).at(-1)).toBe("file/half-written");
    expect(fs.existsSync(join(outdir, "manifest.json"))).toBe(false);
    jest.restoreAllMocks();
    expect(synthFleet(before, { outdir, only: ["b"] }).ok).toBe(true);
    expect(contentsOf(outdir)).toEqual(earlier);
  });

  test("a journal moves nothing outside the folder", () => {
    const outdir = synthesized(before);
    put(join(outdir, "../mine"), "mine");
    put(join(outdir, `.keelson-synth-${process.pid}-x/journal.json`), '{"moves": [["taken", "../mine"]]}');
    synthFleet(before, { outdir });
    expect(fs.existsSync(join(outdir, "../mine"))).toBe(true);
  });

  test("on a full disk says so, and leaves the earlier output", () => {
    const outdir = synthesized(before);
    const earlier = contentsOf(outdir);
    failing("writeFileSync", "ENOSPC", (call) => call === 3);
    expect(rulesOf(synthFleet(after, { outdir })).at(-1)).toBe("file/disk-full");
    expect(contentsOf(outdir)).toEqual(earlier);
  });
});

describe("a cluster that has left the file", () => {
  const DEPARTED = ["fleet/departed-stack"];

  test("stops a strict synth", () => {
    const outdir = synthesized(fleetOf("ab"));
    const earlier = contentsOf(outdir);
    expect(synthFleet(fleetOf("a"), { outdir, strict: true })).toMatchObject({
      ok: false,
      problems: [{ rule: DEPARTED[0] }],
    });
    expect(contentsOf(outdir)).toEqual(earlier);
  });

  test("is no problem once its local state is empty, and cannot be forgotten before", () => {
    const outdir = synthesized(fleetOf("ab"));
    const strictWith = (resources) => {
      put(join(outdir, "../terraform.b-addons.tfstate"), JSON.stringify({ resources }));
      return synthFleet(fleetOf("a"), { outdir, strict: true, forget: ["b"] }).ok;
    };
    expect([strictWith([{}]), strictWith([])]).toEqual([false, true]);
  });

  test("with a remote state is warned of until it is forgotten, or comes back", () => {
    const outdir = synthesized(fleetOf("ab", "old", S3));
    const again = (names, options = {}) => rulesOf(synthFleet(fleetOf(names, "old", S3), { outdir, ...options }));
    expect([again("a"), again("a"), again("a", { only: ["a"] })]).toEqual([DEPARTED, DEPARTED, DEPARTED]);
    expect(listedIn(outdir)).toEqual(["a-addons"]);
    expect([again("ab"), again("a")]).toEqual([[], DEPARTED]);
    expect([again("a", { forget: ["b"], strict: true }), again("a")]).toEqual([[], []]);
  });
});

describe("the command", () => {
  beforeAll(() => void execFileSync(process.execPath, [join(ROOT, "bin/built.js")]));
  const many = (count) => Array.from({ length: count }, (_, index) => `c${index}`);
  const start = (fleet, outdir, ...flags) =>
    spawn(process.execPath, [BIN, "synth", scratchFile(JSON.stringify(fleet)), "--out", outdir, ...flags], {
      stdio: "ignore",
    });

  async function untilBuilding(outdir) {
    const isBuilding = (name) => fs.existsSync(join(outdir, name, "fresh/stacks/c1-addons"));
    while (!fs.readdirSync(outdir).some(isBuilding)) await sleep(5);
  }

  test("stops at Ctrl-C, and leaves the earlier output and nothing else", async () => {
    const outdir = synthesized(fleetOf(many(2)));
    const earlier = contentsOf(outdir);
    const child = start(fleetOf(many(900), "new"), outdir);
    await untilBuilding(outdir);
    child.kill("SIGINT");
    expect(await once(child, "exit")).toEqual([130, null]);
    expect(contentsOf(outdir)).toEqual(earlier);
  });

  test("ends at SIGTERM once the output is whole", async () => {
    const outdir = synthesized(fleetOf(many(2)));
    const child = start(fleetOf(many(100), "new"), outdir);
    await untilBuilding(outdir);
    child.kill("SIGTERM");
    expect(await once(child, "exit")).toEqual([null, "SIGTERM"]);
    expect([listedIn(outdir).length, fs.readdirSync(outdir)]).toEqual([100, ["manifest.json", "stacks"]]);
  });

  test.each(["SIGINT", "SIGTERM"])("stops at %s while it waits for another synth", async (signal) => {
    const outdir = scratchFolder();
    fs.mkdirSync(join(outdir, `.keelson-synth-${process.pid}-held`));
    const watcher = fs.watch(outdir);
    const child = start(fleetOf("a"), outdir);
    await once(watcher, "change");
    watcher.close();
    child.kill(signal);
    expect(await once(child, "exit")).toEqual(signal === "SIGINT" ? [130, null] : [null, signal]);
    expect(fs.existsSync(join(outdir, "manifest.json"))).toBe(false);
  });

  test("run twice at once loses neither's stacks", async () => {
    const outdir = scratchFolder();
    await Promise.all([..."ab"].map((name) => once(start(fleetOf("ab"), outdir, "--only", name), "exit")));
    expect(listedIn(outdir)).toEqual(["a-addons", "b-addons"]);
  });

  (fs.existsSync("/dev/full") ? test : test.skip)("says when its result cannot be written (needs /dev/full)", () => {
    const stdio = ["ignore", fs.openSync("/dev/full", "w"), "pipe"];
    const args = [BIN, "check", scratchFile(JSON.stringify(fleetOf("a"))), "--format", "json"];
    const { status, stderr } = spawnSync(process.execPath, args, { stdio, encoding: "utf8" });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^keelson: the result cannot be written: ENOSPC.*\n$/)]);
  });

  test("says that an install is damaged", () => {
    const copy = scratchFolder();
    fs.cpSync(join(ROOT, "bin"), join(copy, "bin"), { recursive: true });
    put(join(copy, "dist/keelson.js"), "function cutShort() {");
    const { status, stderr } = spawnSync(process.execPath, [join(copy, "bin/keelson.js"), "--help"], {
      encoding: "utf8",
    });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^keelson cannot start: .*\n.*install again\.\n$/)]);
  });
});

test.each([
  [{ code: "MODULE_NOT_FOUND", message: "Cannot find module 'yaml'\nRequire stack:" }, "keelson/damaged-install"],
  [{ code: "MODULE_NOT_FOUND", message: "Cannot find module 'cdktf'\nRequire stack:" }, "keelson/missing-binding"],
  [
    { code: "MODULE_NOT_FOUND", message: "Cannot find module '@cdktf/provider-aws/lib/vpc'" },
    "keelson/missing-binding",
  ],
  [
    { code: "ERR_MODULE_NOT_FOUND", message: "Cannot find package '@kubernetes/client-node' imported from /app" },
    "keelson/missing-binding",
  ],
  [{ name: "SyntaxError", stack: "/app/node_modules/cdktf/lib/app.js:7\n" }, "keelson/damaged-install"],
  [new SyntaxError("Unexpected end of JSON input"), undefined],
])("the error %j is %s", (error, rule) => expect(knownProblems(error)?.[0].rule).toBe(rule));

test("HCL and JSON take each other's place in a stack's folder, and a .tf file of the user's is never touched", () => {
  const shop = { kind: "kubernetes", context: "shop", releases: { web: { chart: "oci://example.com/web:1" } } };
  const fleet = { version: 1, clusters: { shop } };
  const outdir = join(scratchFolder(), "cdktf.out");
  const stack = join(outdir, "stacks/shop-addons");
  const terraformFiles = () => fs.readdirSync(stack).filter((file) => /\.tf(\.json)?$/.test(file));
  synthFleet(fleet, { outdir });
  fs.writeFileSync(join(stack, "mine.tf"), "# Mine");
  expect(synthFleet(fleet, { outdir, hcl: true }).ok).toBe(true);
  expect(terraformFiles()).toEqual(expect.arrayContaining(["mine.tf", "providers.tf", "versions.tf", "web.tf"]));
  expect(terraformFiles()).not.toContain("cdk.tf.json");
  expect(fs.readFileSync(join(stack, "web.tf"), "utf8")).toContain('resource "helm_release" "web" {');
  expect(synthFleet(fleet, { outdir }).ok).toBe(true);
  expect(terraformFiles()).toEqual(["cdk.tf.json", "mine.tf"]);

  fs.writeFileSync(join(stack, "web.tf"), "# Mine too");
  expect(rulesOf(synthFleet(fleet, { outdir, hcl: true }))).toEqual(["file/foreign-output"]);
  expect(fs.readFileSync(join(stack, "web.tf"), "utf8")).toBe("# Mine too");
});
