// What `keelson migrate` writes to .tf files plans no change, and is destroyed after the cluster.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { awsInventory, keelson, Project, run, startAws, tempFolder } from "./rig";

test("all that is around a cluster is imported as it is, and a destroy leaves nothing", async () => {
  const aws = await startAws();
  const empty = await awsInventory(aws, "us-east-1");
  const env = { ...aws.env, TF_VAR_licence_value: "correct-horse-battery" };
  const old = tempFolder("old");
  cpSync(join(__dirname, "migrate/surroundings"), old, { recursive: true });
  await run("terraform", ["init"], { cwd: old, env });
  await run("terraform", ["apply", "-auto-approve", "-no-color", "-parallelism=30"], { cwd: old, env });

  const project = new Project({ env });
  const state = join(old, "terraform.tfstate");
  const { stays } = JSON.parse((await keelson(["migrate", state, "--out", project.folder, "--format", "json"])).stdout);
  expect(stays).toEqual([]);
  const main = join(project.folder, "shop/infra/main.tf");
  expect(readFileSync(main, "utf8")).not.toContain("correct-horse");
  writeFileSync(main, readFileSync(main, "utf8").replaceAll("prevent_destroy = true", ""));

  const infra = (await project.synth(readFileSync(project.fleetFile, "utf8"))).stack("shop-infra");
  const { file, changes } = await infra.plan();
  const touched = changes.filter(({ address, change }) => !/\.cluster/.test(address) && change.actions[0] !== "no-op");
  expect(touched.map(({ address, change }) => [address, change.before, change.after])).toEqual([]);
  await infra.run(["apply", "-no-color", "-parallelism=30", file]);
  rmSync(join(project.folder, "shop/infra/imports.tf"));
  await project.synth(readFileSync(project.fleetFile, "utf8"));
  expect(await infra.drift()).toBe("");

  const first = aws.calls.length;
  await infra.run(["destroy", "-auto-approve", "-no-color", "-parallelism=30"]);
  const calls = aws.calls.slice(first).map(({ action }) => action);
  const network = calls.findIndex((action) => /^(Delete|Disassociate|Revoke)(Route|Subnet|Security|Vpc)/.test(action));
  expect(calls.slice(0, network)).toContainEqual(expect.stringMatching(/^DELETE \/clusters\/shop$/));
  expect(await awsInventory(aws, "us-east-1")).toEqual(empty);
});
