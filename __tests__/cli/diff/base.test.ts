import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { diff as diffFleets } from "../../../operations";
import { keelson } from "../../support/cli";
import { scratchFolder } from "../../support/synth";

const WEB = { chart: "oci://example.com/web", version: "1.0.0" };
const fleet = (releases) => JSON.stringify({ version: 1, clusters: { dev: { kind: "kubernetes", releases } } });
const chart = (version) => `apiVersion: v2\nname: web\nversion: ${version}\n`;

function repository(files) {
  const root = scratchFolder();
  const settings = [
    "user.name=Test",
    "user.email=test@example.com",
    "commit.gpgsign=false",
    "protocol.file.allow=always",
  ];
  const git = (...args) =>
    execFileSync("git", [...settings.flatMap((one) => ["-c", one]), ...args], { cwd: root, stdio: "pipe" });
  const write = (more) => {
    for (const [name, content] of Object.entries(more)) {
      const path = join(root, name);
      mkdirSync(dirname(path), { recursive: true });
      rmSync(path, { force: true });
      if (typeof content?.link === "string") symlinkSync(content.link, path);
      else if (content !== undefined) writeFileSync(path, content);
    }
  };
  const commit = (more = {}) => {
    write(more);
    git("add", ".");
    git("commit", "--quiet", "-m", "Edit");
  };
  const diff = async (path = "fleet.yaml") => {
    const { status, stdout, stderr } = await keelson("diff", "--base", "HEAD", join(root, path), "--format", "json");
    const changes = stdout && JSON.parse(stdout).changes;
    return {
      status,
      stderr,
      changes,
      summary: changes && changes.map((one) => `${one.effect} ${one.address} ${one.path}`.trim()),
    };
  };
  git("init", "--quiet");
  commit(files);
  return { root, git, write, commit, diff };
}

describe("a fleet in several files", () => {
  const team = (name, version = "1.0.0") =>
    `clusters:\n  ${name}:\n    kind: kubernetes\n    releases:\n      web: { chart: oci://a.example/web, version: ${version}, valuesFiles: [values/web.yaml] }\n`;
  const files = {
    "fleet.yaml": "version: 1\ninclude: [teams/*.yaml]\n",
    "teams/a.yaml": team("a"),
    "teams/b.yaml": team("b"),
    "teams/values/web.yaml": "replicas: 1",
  };

  test("is compared with the files that the commit had, and each edit has its own file", async () => {
    const { root, write } = repository(files);
    write({ "teams/a.yaml": team("a", "1.1.0"), "teams/b.yaml": undefined });
    const { edits } = diffFleets({ ref: "HEAD" }, join(root, "fleet.yaml"));
    expect(edits.map(({ key, file, line }) => [key, file, line]).sort()).toEqual([
      ["clusters.a.releases.web.version", join(root, "teams/a.yaml"), 5],
      ["clusters.b", join(root, "teams/b.yaml"), undefined],
    ]);
  });

  test("sees a team's values change, and no change when a cluster moves to another file", async () => {
    const { write, diff } = repository(files);
    const moved = team("b").replace("values/", "teams/values/");
    write({ "fleet.yaml": files["fleet.yaml"] + moved, "teams/b.yaml": undefined });
    expect(await diff()).toMatchObject({ status: 0, changes: [] });
    write({ "teams/values/web.yaml": "replicas: 2" });
    expect((await diff()).changes.map(({ stack }) => stack)).toEqual(["a-addons", "b-addons"]);
  });
});

describe("a project's own rules", () => {
  const files = {
    "fleet.yaml": "version: 1\nrules: [./policy.ts]\nclusters: { lab: { kind: kubernetes, wave: 2 } }\n",
    "lib/last.ts": "export const LAST = 2;",
    "policy.ts": `import { LAST } from "./lib/last";
      export default [{ name: "acme/wave", severity: "error", summary: "",
        check: ({ spec }) => (spec.wave > LAST ? [{ path: ["wave"], message: "Too late.", fix: "" }] : []) }];`,
  };

  test("are a risk when a file that they import changes, or they are taken out", async () => {
    const { root, write, diff } = repository(files);
    expect(await diff()).toMatchObject({ status: 0, changes: [] });
    write({ "lib/last.ts": "export const LAST = 3;" });
    expect((await diff()).changes).toMatchObject([{ key: "rules", risk: expect.stringContaining("lib/last.ts") }]);
    const strict = (...more) => keelson("diff", "--base", "HEAD", join(root, "fleet.yaml"), "--strict", ...more);
    expect([(await strict()).status, (await strict("--acknowledge", "fleet:rules")).status]).toEqual([3, 0]);
    write({ "fleet.yaml": files["fleet.yaml"].replace("rules: [./policy.ts]\n", "") });
    expect((await diff()).changes).toMatchObject([{ before: ["policy.ts"], after: [], risk: expect.any(String) }]);
  });

  test("judge the new side, and not the old", async () => {
    const { write, commit, diff } = repository(files);
    write({ "fleet.yaml": files["fleet.yaml"].replace("2", "3") });
    expect(await diff()).toMatchObject({ status: 1, stderr: expect.stringContaining("acme/wave") });
    commit();
    write(files);
    expect(await diff()).toMatchObject({ status: 0, summary: ["update wave"] });
  });
});

describe("a fleet file", () => {
  test("that was renamed is compared with its old self", async () => {
    const { write, diff } = repository({ "fleet.yaml": fleet({ web: WEB, api: WEB }) });
    write({ "fleet.yaml": undefined, "envs/all.yaml": fleet({ web: WEB }) });
    expect(await diff("envs/all.yaml")).toMatchObject({ status: 3, summary: ["destroy helm_release.api"] });
  });

  test.each([
    ["fleet.yaml", "a/fleet.yaml", "b/fleet.yaml", "fleet.yaml"],
    ["current", "a", "b", "current/fleet.yaml"],
  ])("behind the link %s is the one that the base pointed at", async (name, from, to, path) => {
    const { write, diff } = repository({
      "a/fleet.yaml": fleet({ web: WEB }),
      "b/fleet.yaml": fleet({}),
      [name]: { link: from },
    });
    write({ [name]: { link: to } });
    expect((await diff(path)).summary).toEqual(["destroy helm_release.web"]);
  });

  test("in UTF-16 is read, with its chart", async () => {
    const text = Buffer.from(`\ufeff${fleet({ web: { chart: "./web" } })}`, "utf16le");
    const { write, diff } = repository({ "fleet.yaml": text, "web/Chart.yaml": chart("1.0.0") });
    expect(await diff()).toMatchObject({ status: 0, summary: [] });
    write({ "web/Chart.yaml": chart("1.0.1") });
    expect((await diff()).changes).toMatchObject([
      { path: "chart", why: expect.stringContaining("differs in Chart.yaml") },
    ]);
  });
});

test("values files, manifests and plain Terraform are read at the base", async () => {
  const valuesFiles = [{ $join: ["values/", { $cluster: "name" }, ".yaml"] }];
  const dev = {
    kind: "kubernetes",
    releases: { web: { ...WEB, valuesFiles } },
    manifests: { all: { files: ["objects"] } },
  };
  const fleetWith = (bucket) =>
    JSON.stringify({
      version: 1,
      clusters: { dev: { ...dev, terraform: { addons: { resource: { aws_s3_bucket: { logs: { bucket } } } } } } },
    });
  const object = (a) => JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data: { a } });
  const { write, diff } = repository({
    "fleet.yaml": fleetWith("a"),
    "values/dev.yaml": "a: 1",
    "objects/a.json": object("1"),
  });
  expect(await diff()).toMatchObject({ status: 0, summary: [] });
  write({ "values/dev.yaml": "a: 2", "objects/a.json": object("2") });
  expect((await diff()).summary).toEqual([
    expect.stringContaining("helm_release.all"),
    expect.stringContaining("helm_release.web"),
  ]);
  write({ "fleet.yaml": fleetWith("b") });
  expect((await diff()).changes).toContainEqual(
    expect.objectContaining({ address: "aws_s3_bucket.logs", effect: "replace" }),
  );
});

describe("a chart", () => {
  const local = fleet({ web: { chart: "./web" } });

  test("behind a link is taken from the base", async () => {
    const { write, diff } = repository({
      "fleet.yaml": local,
      web: { link: "charts/web" },
      "charts/web/Chart.yaml": chart("1.0.0"),
    });
    expect(await diff()).toMatchObject({ status: 0, summary: [] });
    write({ "charts/web/Chart.yaml": chart("1.0.1") });
    expect((await diff()).summary).toEqual(["update helm_release.web chart"]);
  });

  test("in a submodule is taken from the commit that the base pins", async () => {
    const upstream = repository({ "Chart.yaml": chart("1.0.0") });
    const { git, commit, write, diff } = repository({ "fleet.yaml": local });
    git("submodule", "add", upstream.root, "web");
    commit();
    expect(await diff()).toMatchObject({ status: 0, summary: [] });
    write({ "web/Chart.yaml": chart("1.0.1") });
    expect((await diff()).summary).toEqual(["update helm_release.web chart"]);
  });

  test("has its ignored files on both sides", async () => {
    const { diff } = repository({
      "fleet.yaml": local,
      ".gitignore": "charts/",
      "web/Chart.yaml": chart("1.0.0"),
      "web/charts/a/Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.0\n",
    });
    expect(await diff()).toMatchObject({ status: 0, summary: [] });
  });
});

describe("a base that fails its check", () => {
  const unpinned = fleet({ web: { chart: "./missing" }, api: WEB });

  test.each(["version: [", fleet({ web: { ...WEB, chrat: 1 } }), unpinned])(
    "gives way to the last commit that passes: %s",
    async (broken) => {
      const { commit, write, diff } = repository({ "fleet.yaml": fleet({ web: WEB }) });
      commit({ "fleet.yaml": broken });
      write({ "fleet.yaml": fleet({ web: { ...WEB, version: "2.0.0" } }) });
      expect(await diff()).toMatchObject({
        status: 0,
        summary: ["update helm_release.web version"],
        stderr: expect.stringContaining("the last commit that can"),
      });
    },
  );

  test("is compared as it is, if only rules fail and no commit passes", async () => {
    const { write, diff } = repository({
      "fleet.yaml": fleet({ web: { ...WEB, adopt: true, atomic: true }, api: WEB }),
    });
    write({ "fleet.yaml": fleet({ web: WEB }) });
    expect(await diff()).toMatchObject({
      summary: expect.arrayContaining(["destroy helm_release.api"]),
      stderr: expect.stringContaining("errors were ignored"),
    });
  });

  test("is otherwise said to be unknown", async () => {
    const { write, diff } = repository({ "fleet.yaml": "version: [" });
    write({ "fleet.yaml": fleet({ web: WEB }) });
    expect(await diff()).toMatchObject({
      status: 0,
      changes: [{ risk: expect.stringContaining("unknown") }, { effect: "create" }],
    });
  });
});

describe("a project", () => {
  /** An app without CDKTF's start-up time, which writes one stack as CDKTF would. */
  const app = (name, stack = "site") => `
    const { mkdirSync, writeFileSync } = require("node:fs");
    const folder = process.env.CDKTF_OUTDIR + "/stacks/${stack}";
    mkdirSync(folder, { recursive: true });
    writeFileSync(folder + "/cdk.tf.json", JSON.stringify({ resource: { aws_sqs_queue: { main: { name: ${name}, tags: { here: __dirname } } } } }));`;
  const PROJECT = { "cdktf.json": JSON.stringify({ app: "node main.js" }), ".gitignore": "node_modules" };
  const REPLACED = ["replace aws_sqs_queue.main name"];

  test("with no fleet file has its app run on each side, also after its folder has moved", async () => {
    const { root, write, diff } = repository({
      "infra/cdktf.json": PROJECT["cdktf.json"],
      "infra/main.js": app('"a"'),
    });
    expect(await diff("infra")).toMatchObject({ status: 0, summary: [] });
    write({ "infra/main.js": app('"b"') });
    expect(await diff("infra")).toMatchObject({ status: 3, summary: REPLACED });
    renameSync(join(root, "infra"), join(root, "deploy"));
    expect((await diff("deploy")).summary).toContain(REPLACED[0]);
  });

  test("is compared when its fleet file is named", async () => {
    const { write, diff } = repository({ ...PROJECT, "main.js": app('"a"', "dev-addons"), "fleet.yaml": fleet({}) });
    write({ "main.js": app('"b"', "dev-addons") });
    expect((await diff()).summary).toEqual(REPLACED);
  });

  test("does not hide a named fleet file that its app leaves out", async () => {
    const { write, diff } = repository({ ...PROJECT, "main.js": app('"a"'), "fleet.yaml": fleet({ web: WEB }) });
    write({ "fleet.yaml": fleet({}) });
    expect((await diff()).summary).toEqual(["destroy helm_release.web"]);
  });

  test("takes a workspace's package from the base, and others from the checkout", async () => {
    const { write, diff } = repository({
      ...PROJECT,
      "main.js": app('require("names") + require("other")'),
      "packages/names/index.js": 'module.exports = "a";',
      "node_modules/names": { link: "../packages/names" },
      "node_modules/other/index.js": 'module.exports = "-queue";',
    });
    write({ "packages/names/index.js": 'module.exports = "b";' });
    expect((await diff(".")).changes).toMatchObject([{ before: "a-queue", after: "b-queue" }]);
  });

  test("follows a main.ts that turns to another fleet file", async () => {
    const main = (file) => `import { runFleet } from "cdktf-keelson/fleet";\n\nrunFleet("${file}");\n`;
    const { write, diff } = repository({
      "cdktf.json": JSON.stringify({ app: "node -r cdktf-keelson/register main.ts" }),
      "main.ts": main("fleet.yaml"),
      "fleet.yaml": fleet({ web: WEB }),
      "other.yaml": fleet({}),
    });
    write({ "main.ts": main("other.yaml") });
    for (const path of [".", "fleet.yaml"]) expect((await diff(path)).summary).toEqual(["destroy helm_release.web"]);
  });

  test("whose app fails is an error, with what the app said", async () => {
    const { write, diff } = repository({ ...PROJECT, "main.js": app('"a"') });
    write({ "main.js": 'throw new Error("No region.");' });
    expect(await diff(".")).toMatchObject({ status: 1, stderr: expect.stringContaining("No region.") });
  });
});

describe("files outside the repository", () => {
  const outside = scratchFolder();
  writeFileSync(join(outside, "private.yaml"), "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: leak }\n");
  writeFileSync(join(outside, "Chart.yaml"), chart("1.0.0"));
  const [folder, file] = [`../${basename(outside)}`, join(outside, "private.yaml")];
  const cluster = (settings) => JSON.stringify({ version: 1, clusters: { dev: { kind: "kubernetes", ...settings } } });
  const values = (name) => ({ releases: { web: { ...WEB, valuesFiles: [name] } } });
  const module = (source) => ({ terraform: { addons: { module: { own: { source } } } } });
  const local = { releases: { web: { chart: "./web" } } };

  test.each([
    ["a values file", values(`${folder}/private.yaml`), {}],
    ["an absolute path", values(file), {}],
    ["a link", values("values.yaml"), { "values.yaml": { link: file } }],
    ["git's own files", values(".git/config"), {}],
    ["a link among manifests", { manifests: { own: { files: ["k8s"] } } }, { "k8s/a.yaml": { link: file } }],
    ["a chart", { releases: { web: { chart: folder } } }, {}],
    ["a link in a chart", local, { "web/Chart.yaml": chart("1.0.0"), "web/files": { link: outside } }],
    ["a module", module(folder), {}],
    ["a link in a module", module("./own"), { "own/main.tf": { link: file } }],
  ])("%s is refused, and is not shown from either side", async (_, settings, files) => {
    const { write, commit, diff } = repository({ "fleet.yaml": fleet({ web: WEB }) });
    write({ ...files, "fleet.yaml": cluster(settings) });
    const added = await diff();
    expect(added).toMatchObject({ status: 1, stderr: expect.stringContaining("file/outside-repository") });
    commit();
    write({ "fleet.yaml": fleet({ web: WEB }) });
    expect(JSON.stringify([added, await diff()])).not.toContain("leak");
  });

  test("a folder beside the fleet file's is inside", async () => {
    const { write, diff } = repository({
      "envs/fleet.yaml": cluster(values("../common/a.yaml")),
      "common/a.yaml": "a: 1",
    });
    write({ "common/a.yaml": "a: 2" });
    expect((await diff("envs/fleet.yaml")).summary).toEqual(["update helm_release.web values.a"]);
  });

  test("a module is copied without its state, variables and history", async () => {
    const kept = { "own/main.tf": "", "own/policies/a.json": "{}" };
    const { root, write, diff } = repository({ "fleet.yaml": cluster(module("./own")), ...kept });
    const names = [
      "terraform.tfstate",
      "terraform.tfstate.backup",
      "a.auto.tfvars",
      "a.tfvars.json",
      ".git/config",
      ".env",
      ".terraformrc",
    ];
    write(Object.fromEntries([...names, "terraform.tfstate.d/a/b"].map((name) => [`own/${name}`, "x"])));
    write({ "own/.terraform/providers": { link: outside } });
    await keelson("synth", join(root, "fleet.yaml"), "--out", join(root, "out"));
    const copied = readdirSync(join(root, "out/stacks/dev-addons/assets/module-own"), {
      recursive: true,
      withFileTypes: true,
    });
    expect(
      copied
        .filter((one) => one.isFile())
        .map(({ name }) => name)
        .sort(),
    ).toEqual(["a.json", "main.tf"]);
    expect((await diff()).summary).toEqual([]);
  });
});
