import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run, tempFolder } from "../rig";
import { npx, stacksIn, startProject } from "./project";

/** The checkout's files as they are now, committed in a repository of their own. */
async function repository() {
  const folder = tempFolder("repository");
  const git = (...args) =>
    run("/usr/bin/git", ["-c", "user.name=test", "-c", "user.email=test@example.com", `--git-dir=${folder}`, ...args], {
      cwd: ROOT,
    });
  await git("init", "--bare");
  await git("--work-tree=.", "add", "--all");
  await git("--work-tree=.", "commit", "--message=Everything");
  return `git+file://${folder}`;
}

describe("from a git URL", () => {
  let folder;
  beforeAll(async () => {
    folder = await startProject(await repository(), "gke", { type: "module" });
  });

  test("a GKE project of ES modules synthesizes without the AWS binding", () => {
    expect(stacksIn(folder)).toEqual(["demo-addons", "demo-infra"]);
    expect(existsSync(join(folder, "node_modules/@cdktf/provider-aws"))).toBe(false);
  });

  test("constructs can be imported by name from an ES module", async () => {
    const script =
      'import { GkeCluster, HelmRelease } from "cdktf-keelson"; console.log(typeof GkeCluster, typeof HelmRelease)';
    expect((await run(process.execPath, ["--input-type=module", "-e", script], { cwd: folder })).stdout).toBe(
      "function function\n",
    );
  });

  test("where npm ran no script to build it, the package builds itself", async () => {
    rmSync(join(folder, "node_modules/cdktf-keelson/dist"), { recursive: true });
    expect((await npx(folder, "keelson", "check", "fleet.yaml")).stderr).toContain("0 errors");
    expect((await npx(folder, "keelson", "synth", "--out", "unbuilt")).stdout).toContain("demo-infra");
    expect(existsSync(join(folder, "node_modules/cdktf-keelson/dist/peers"))).toBe(false);
  });
});
