// The workflows' own scripts, run as a runner would, with stand-ins for the programs that reach a cloud.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { DEPLOY_WORKFLOWS } from "../../operations/init/deploy-workflows";
import { keelson, offlineEnv, Project, ROOT, run, tempFolder } from "./rig";

const [deploy, wave] = Object.values(DEPLOY_WORKFLOWS).map((text) => parse(text));
const SHOP = { name: "shop", stacks: ["shop-infra", "shop-addons"], kubeconfigCommand: ["aws", "eks", "a b"] };

/** Each stand-in records its call, and then runs its script. */
async function runStep(job, name: string, standIns: Record<string, string>, cwd = tempFolder("empty")) {
  const temp = tempFolder("runner");
  mkdirSync(join(temp, "bin"));
  for (const [program, script] of Object.entries(standIns)) {
    const text = `#!/bin/bash\necho "${program} $*" >>"$RUNNER_TEMP/calls"\n${script}`;
    writeFileSync(join(temp, "bin", program), text, { mode: 0o755 });
  }
  const step = job.steps.find((one) => one.name === name);
  const env = {
    ...step.env,
    CLUSTER: JSON.stringify(SHOP, null, 2),
    PATH: `${temp}/bin:${(await offlineEnv()).PATH}`,
    RUNNER_TEMP: temp,
    GITHUB_STEP_SUMMARY: join(temp, "summary"),
    GITHUB_OUTPUT: join(temp, "output"),
  };
  const result = await run("/bin/bash", ["-e", "-c", step.run], { cwd, env, allowFailure: true });
  const read = (file) => (existsSync(join(temp, file)) ? readFileSync(join(temp, file), "utf8") : "");
  return { ...result, summary: read("summary"), outputs: read("output"), calls: read("calls").trim().split("\n") };
}

test("actionlint accepts what init writes, and holds the one workflow to the other's inputs", async () => {
  const cwd = tempFolder("project");
  await keelson(["init"], { cwd });
  await run("/usr/bin/env", ["git", "init"], { cwd });
  expect(await run("actionlint", [], { cwd, allowFailure: true })).toMatchObject({ status: 0, stdout: "" });

  const file = join(cwd, ".github/workflows/keelson-deploy.yml");
  writeFileSync(file, readFileSync(file, "utf8").replace("      wave:", "      wafe:"));
  expect((await run("actionlint", [], { cwd, allowFailure: true })).stdout).toContain('input "wave" is required');
});

test("each wave needs the one before it, and only the apply runs in the environment that is approved", () => {
  const turns = Object.keys(deploy.jobs).slice(1);
  expect(turns).toHaveLength(deploy.jobs.waves.steps.at(-1).env.TURNS);
  turns.forEach((name, index) => {
    expect(deploy.jobs[name].needs).toContain(turns[index - 1] ?? "waves");
    expect(deploy.jobs[name].with.wave).toContain(`[${index}]`);
  });
  // One of these in a condition would run a job after a failure.
  expect(JSON.stringify([deploy, wave])).not.toMatch(/always\(|failure\(|cancelled\(|continue-on-error/);
  const { plan, apply } = wave.jobs;
  expect([apply.needs, plan.environment]).toEqual(["plan", `${apply.environment}-plan`]);
});

describe("listing the waves", () => {
  const backend = { s3: { bucket: "state", region: "eu-west-1" } };
  const list = async (fleet) => {
    const { folder } = await new Project().synth({ version: 1, ...fleet });
    const npx = `shift; exec "${process.execPath}" "${ROOT}/bin/keelson.js" "$@"`;
    return runStep(deploy.jobs.waves, "List the waves", { npx }, folder);
  };

  test("gives them in order, with how to reach each cluster", async () => {
    const assumeRole = "arn:aws:iam::111122223333:role/deploy";
    const prod = { kind: "eks", existing: true, name: "shop", region: "eu-west-1", kubernetesVersion: "1.36" };
    const clusters = { prod: { ...prod, assumeRole, wave: 10 }, lab: { kind: "kubernetes", wave: 2 } };
    const waves = JSON.parse((await list({ backend, clusters })).outputs.replace("waves=", ""));
    expect(waves).toMatchObject([
      { number: 2, clusters: [{ name: "lab", stacks: ["lab-addons"], kubeconfigCommand: null }] },
      { number: 10, clusters: [{ name: "prod", region: "eu-west-1" }] },
    ]);
    expect(waves[1].clusters[0].kubeconfigCommand.join(" ")).toBe(
      `aws eks update-kubeconfig --name shop --alias prod --region eu-west-1 --role-arn ${assumeRole}`,
    );
  });

  test("refuses local state, and more waves than there are jobs", async () => {
    const local = await list({ clusters: { a: { kind: "kubernetes" }, b: { kind: "kubernetes", backend } } });
    expect(local).toMatchObject({ status: 1, outputs: "", stdout: expect.stringContaining("Set a backend") });
    const clusters = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`c${n}`, { kind: "kubernetes", wave: n }]));
    expect(await list({ backend, clusters })).toMatchObject({ status: 1, stdout: expect.stringContaining("than 5") });
  });
});

test.each([
  [0, 2, 0, "- shop-infra: no changes\n- shop-addons: changes"],
  [2, 1, 0, "- shop-addons: NO PLAN"],
  [0, 1, 1, "- shop-infra: no changes"],
  [1, 0, 1, ""],
])("when the two plans exit with %d and %d, the step exits with %d", async (infra, addons, status, summary) => {
  const terraform = `case "$*" in *"infra plan"*) exit ${infra} ;; *"addons plan"*) exit ${addons} ;; esac`;
  expect(await runStep(wave.jobs.plan, "Plan", { terraform })).toMatchObject({
    status,
    summary: expect.stringContaining(summary),
  });
});

test("the apply names the cluster's own stacks, and does not start after a recovery that failed", async () => {
  expect((await runStep(wave.jobs.apply, "Apply", { npx: "" })).calls).toEqual([
    "npx keelson recover shop-infra shop-addons",
    "npx cdktf deploy shop-infra shop-addons --skip-synth --auto-approve",
  ]);
  expect(await runStep(wave.jobs.apply, "Apply", { npx: "exit 1" })).toMatchObject({ status: 1, calls: { length: 1 } });
});

test("verify connects first, tries again, and fails the job in the end", async () => {
  const verify = (npx) => runStep(wave.jobs.apply, "Verify", { aws: "[ $# = 2 ]", sleep: "", npx });
  const check = "npx keelson verify fleet.yaml shop";
  expect(await verify('grep -q "sleep 30" "$RUNNER_TEMP/calls"')).toMatchObject({
    status: 0,
    calls: ["aws eks a b", "sleep 0", check, "sleep 30", check],
  });
  expect((await verify("exit 1")).status).toBe(1);
});
