import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ownSource } from "../../operations/init/package-json";
import { loadFleet } from "../../stacks";
import { keelson } from "../support/cli";
import { scratchFolder, scratchProject, synthStacks } from "../support/synth";

const read = (folder, file) => readFileSync(join(folder, file), "utf8");

test.each([
  ["eks", ["demo-infra", "demo-addons"], "@cdktf/provider-aws"],
  ["eks-existing", ["demo-addons"], "@cdktf/provider-aws"],
  ["eks-auto", ["demo-infra", "demo-addons"], "@cdktf/provider-aws"],
  ["gke-autopilot", ["demo-infra", "demo-addons"], "@cdktf/provider-google"],
  ["gke", ["demo-infra", "demo-addons"], "@cdktf/provider-google"],
])("the %s template has no problem, and needs only its own cloud's binding", async (template, stacks, binding) => {
  const folder = join(scratchFolder(), "new");
  expect((await keelson("init", folder, "--template", template)).status).toBe(0);
  expect(loadFleet(join(folder, "fleet.yaml")).problems).toEqual([]);
  expect(Object.keys(synthStacks(join(folder, "fleet.yaml")))).toEqual(stacks);
  expect(
    Object.keys(JSON.parse(read(folder, "package.json")).devDependencies).filter((name) => /aws|google/.test(name)),
  ).toEqual([binding]);
  expect(readdirSync(join(folder, ".github/workflows"))).not.toEqual([]);
});

test.each([
  [{}, "renovate.json"],
  [{ ".renovaterc.json5": "{}" }, "renovate-keelson.json"],
  [{ "package.json": '{ "renovate": {} }' }, "renovate-keelson.json"],
])("beside %j, its Renovate configuration is %s, and hides none of the project's", async (files, name) => {
  const folder = dirname(scratchProject(files));
  await keelson("init", folder);
  await keelson("init", folder);
  expect(readdirSync(folder).filter((file) => file.startsWith("renovate"))).toEqual([name]);
  expect(read(folder, name)).toContain("oci://quay.io/jetstack/charts/cert-manager");
});

test("what a template has commented out works when it is switched on", async () => {
  const folder = scratchFolder();
  await keelson("init", folder);
  const file = join(folder, "fleet.yaml");
  writeFileSync(file, read(folder, "fleet.yaml").replace(/# ((backend|accountId|addons):| {2}(s3|aws-))/g, "$1"));
  const { fleet, problems } = loadFleet(file);
  expect(problems).toEqual([]);
  expect([fleet!.settings.backend!.s3!.bucket, Object.keys(fleet!.clusters[0]!.spec.addons)]).toEqual([
    "example-state",
    ["aws-ebs-csi-driver", "aws-load-balancer-controller"],
  ]);
});

test("it adds to package.json in its own style, overwrites nothing, and changes nothing the second time", async () => {
  const folder = scratchFolder();
  const own = { name: "mine", scripts: { test: "vitest", synth: "make" }, devDependencies: { cdktf: "0.21.0-mine" } };
  writeFileSync(join(folder, "package.json"), JSON.stringify(own, null, "\t"));
  writeFileSync(join(folder, "main.ts"), "mine");
  await keelson("init", folder);

  const text = read(folder, "package.json");
  expect(text).toMatch(/^\{\n\t"name"/);
  expect(JSON.parse(text)).toMatchObject({
    ...own,
    scripts: { ...own.scripts, "test:fleet": expect.stringContaining("jest") },
  });
  expect(JSON.parse(text).dependencies).not.toHaveProperty("cdktf");
  expect(read(folder, "main.ts")).toBe("mine");
  expect((await keelson("init", folder)).stdout).toMatch(/^(kept .*\n)+$/);
});

test("a project's own Jest configuration stays its only one", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "jest.config.js"), "");
  await keelson("init", folder);
  expect(JSON.parse(read(folder, "package.json"))).not.toHaveProperty("jest");
});

test("flags choose the name, the region and the backend, and a wrong one writes nothing", async () => {
  const folder = scratchFolder();
  expect(await keelson("init", folder, "--region", "europe")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('"europe" is not an AWS region'),
  });
  expect(readdirSync(folder)).toEqual([]);
  await keelson("init", folder, "--name", "007", "--region", "us-east-2", "--backend", "s3", "--state", "acme");
  const { fleet, problems } = loadFleet(join(folder, "fleet.yaml"));
  expect(problems).toEqual([]);
  expect(fleet!.clusters[0]).toMatchObject({ name: "007", spec: { network: { zones: ["us-east-2a", "us-east-2b"] } } });
  expect(fleet!.settings.backend).toEqual({ s3: { bucket: "acme", region: "us-east-2" } });
});

test("after npm init and a tarball from outside, the project has a test script and its own copy", async () => {
  const parent = scratchFolder();
  const folder = join(parent, "clusters");
  mkdirSync(folder);
  writeFileSync(join(parent, "keelson.tgz"), "packed");
  const scripts = { test: 'echo "Error: no test specified" && exit 1' };
  const dependencies = { "cdktf-keelson": "file:../keelson.tgz" };
  writeFileSync(join(folder, "package.json"), JSON.stringify({ scripts, dependencies }));
  await keelson("init", folder);
  expect(JSON.parse(read(folder, "package.json"))).toMatchObject({
    scripts: { test: "jest" },
    jest: { preset: "cdktf-keelson" },
    dependencies: { "cdktf-keelson": "file:vendor/keelson.tgz" },
    devDependencies: { typescript: expect.any(String) },
  });
  expect(read(folder, "vendor/keelson.tgz")).toBe("packed");
  expect(read(folder, ".github/workflows/keelson-review.yml")).toContain("npm ci --omit=dev");
});

test.each([
  ["a fleet file alone", "file:vendor/keelson.tgz", {}, "devDependencies"],
  ["an app of its own", "file:vendor/keelson.tgz", { "main.ts": "new App();" }, "dependencies"],
  ["a git URL, which may come unbuilt", "github:example/keelson#v1", {}, "dependencies"],
])("a review installs cdktf and the bindings only where it runs them: %s", async (_, source, files, section) => {
  const manifest = JSON.stringify({ dependencies: { "cdktf-keelson": source } });
  const folder = dirname(scratchProject({ ...files, "package.json": manifest }));
  await keelson("init", folder);
  const names = Object.keys(JSON.parse(read(folder, "package.json"))[section]);
  expect(names).toEqual(expect.arrayContaining(["cdktf", "constructs", "@cdktf/provider-aws"]));
  expect(read(folder, ".github/workflows/keelson-review.yml")).toContain("npm ci --omit=dev");
});

test("with a broken package.json it writes nothing", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "package.json"), "{");
  expect(await keelson("init", folder)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("package.json  error  file/syntax"),
  });
  expect(readdirSync(folder)).toEqual(["package.json"]);
});

test.each([
  ["git+https://example.com/keelson.git#v1", "git+https://example.com/keelson.git#v1"],
  ["file:../keelson.tgz", "file:../../keelson.tgz"],
  [undefined, "file:../node_modules/cdktf-keelson"],
])("a new project gets Keelson from where this copy came from: %s", (source, expected) => {
  const host = scratchFolder();
  writeFileSync(join(host, "package.json"), JSON.stringify({ dependencies: { "cdktf-keelson": source } }));
  expect(ownSource(join(host, "clusters"), join(host, "node_modules/cdktf-keelson"))).toBe(expected);
});

test("--cdktn makes the fork the project's only library and command line", async () => {
  const folder = scratchFolder();
  expect((await keelson("init", folder, "--cdktn")).stderr).toContain("npx cdktn synth");
  const { devDependencies, overrides, scripts } = JSON.parse(read(folder, "package.json"));
  expect([devDependencies.cdktf, overrides]).toEqual([
    `npm:cdktn@${devDependencies["cdktn-cli"]}`,
    { cdktf: "$cdktf" },
  ]);
  expect(devDependencies).not.toHaveProperty("cdktf-cli");
  const workflows = readdirSync(join(folder, ".github/workflows")).map((name) =>
    read(folder, `.github/workflows/${name}`),
  );
  expect([...Object.values(scripts), ...workflows].join("\n").replace(/#.*/g, "")).not.toMatch(/cdktf (synth|deploy)/);
  expect((await keelson("init", folder, "--cdktn")).stdout).toMatch(/^(kept .*\n)+$/);
});

test("--cdktn refuses a project that has cdktf", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "package.json"), JSON.stringify({ dependencies: { cdktf: "0.21.0" } }));
  expect(await keelson("init", folder, "--cdktn")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("npm uninstall"),
  });
  expect(readdirSync(folder)).toEqual(["package.json"]);
});
