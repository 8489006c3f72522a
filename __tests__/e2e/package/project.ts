// The package as a user gets it: into an empty folder, then init, install and synth.
import { readdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { offlineEnv, ROOT, run, tempFolder } from "../rig";
import { startRegistry } from "./registry";

const NPM = realpathSync(process.env.npm_execpath ?? join(dirname(process.execPath), "npm"));
let env;

beforeAll(async () => {
  env = {
    npm_config_registry: await startRegistry(),
    npm_config_noproxy: "127.0.0.1",
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
  };
});

export const npm = (cwd, ...args) => run(process.execPath, [NPM, ...args], { cwd, env });
/** Runs a line of the manual, with npm and npx on the PATH. */
export async function shell(cwd, line, options = {}) {
  const PATH = `${(await offlineEnv()).PATH}:${dirname(process.execPath)}`;
  return run("/bin/bash", ["-ec", line], { ...options, cwd, env: { ...env, PATH, ...options.env } });
}
export const npx = (cwd, ...args) => npm(cwd, "exec", "--no", "--", ...args);
export const stacksIn = (folder) => readdirSync(join(folder, "cdktf.out/stacks"));

/** The tarball that `npm pack` makes of the checkout. */
export async function pack() {
  const folder = tempFolder("packed");
  await npm(ROOT, "pack", `--pack-destination=${folder}`);
  return join(folder, readdirSync(folder)[0]!);
}

export async function startProject(source, template, manifest = {}) {
  const folder = tempFolder("project");
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  await npm(folder, "install", source);
  await npx(folder, "keelson", "init", "--template", template);
  await npm(folder, "install");
  await npx(folder, "cdktf", "synth");
  return folder;
}
