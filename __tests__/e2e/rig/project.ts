import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import type { RunOptions } from "./execute";
import { ROOT } from "./programs";
import { tempFolder } from "./resources";
import { keelson, run } from "./run";
import { Terraform, type TerraformOptions } from "./terraform";

/** A user's project in a temporary folder: a fleet file, its output in `cdktf.out`, and local state. */
export class Project {
  readonly folder = tempFolder("project");
  readonly fleetFile = join(this.folder, "fleet.yaml");
  readonly out = join(this.folder, "cdktf.out");
  private readonly stacks = new Map<string, Terraform>();

  constructor(private readonly options: TerraformOptions = {}) {
    const app = `node ${JSON.stringify(join(ROOT, "bin/keelson.js"))} synth fleet.yaml --out cdktf.out`;
    const config = { language: "typescript", app, projectId: "keelson-tests", sendCrashReports: false };
    writeFileSync(join(this.folder, "cdktf.json"), JSON.stringify(config));
  }

  /** Writes the fleet file, from text or data, and synthesizes it. Call it again to edit the fleet. */
  async synth(fleet: string | object) {
    writeFileSync(this.fleetFile, typeof fleet === "string" ? fleet : stringify(fleet));
    await keelson(["synth", "fleet.yaml", "--out", "cdktf.out"], { cwd: this.folder });
    return this;
  }

  get stackNames() {
    return readdirSync(join(this.out, "stacks"));
  }

  stack(name: string) {
    if (!this.stacks.has(name)) this.stacks.set(name, new Terraform(join(this.out, "stacks", name), this.options));
    return this.stacks.get(name)!;
  }

  deploy(options?: RunOptions) {
    return this.cdktf(["deploy", "*", "--auto-approve", "--terraform-parallelism=30"], options);
  }

  /** `keelson recover`, with what it prints as JSON. */
  async recover(args: string[] = [], options: RunOptions = {}) {
    for (const name of this.stackNames) await this.stack(name).init();
    const settings = { ...options, cwd: this.folder, env: { ...this.options.env, ...options.env } };
    const result = await keelson(["recover", ...args, "--format", "json"], settings);
    return { ...result, ...JSON.parse(result.stdout) };
  }

  /** Runs the Terraform commands that a message prints, as its reader would. */
  async runCommandsIn(message: string) {
    for (const line of message.match(/^ +terraform .*/gm) ?? [])
      await run("sh", ["-c", line], { cwd: this.folder, env: this.options.env });
  }

  destroy(options?: RunOptions) {
    return this.cdktf(["destroy", "*", "--auto-approve", "--terraform-parallelism=30"], options);
  }

  /** Runs `deploy`, `destroy`, `diff` or `output` on what was last synthesized. */
  async cdktf(args: string[], options: RunOptions = {}) {
    // Without a lock file cdktf runs `terraform providers lock`, which ignores mirrors.
    for (const name of this.stackNames) await this.stack(name).init();
    const cli = require.resolve("cdktf-cli/bundle/bin/cdktf");
    const env = { CI: "1", ...this.options.env, ...options.env };
    return run(process.execPath, [cli, ...args, "--skip-synth", "--no-color"], { ...options, cwd: this.folder, env });
  }
}
