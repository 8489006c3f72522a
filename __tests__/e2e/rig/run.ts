import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { SOURCE_SUFFIX } from "../../../constructs/kubernetes/helm/chart-store";
import { execute, type RunOptions } from "./execute";
import { internet } from "./internet";
import { install, installLockedProviders, program, PROVIDER_MIRROR, ROOT } from "./programs";
import { tempFolder } from "./resources";
import { sourcePath } from "./sources";

let shared: Promise<Record<string, string>> | undefined;

/** An environment with nothing of the user's in it: an empty home, made-up credentials and no way out of loopback. */
export function offlineEnv() {
  return (shared ??= makeEnv());
}

async function makeEnv() {
  const home = tempFolder("home");
  const bin = join(home, "bin");
  mkdirSync(bin);
  // A link leads nowhere until something has installed its program.
  for (const name of ["terraform", "helm", "kubectl", "aws", "grpcurl"] as const) {
    symlinkSync(program(name), join(bin, name));
  }
  symlinkSync(process.execPath, join(bin, "node"));
  const cliConfig = join(home, "terraform.rc");
  writeFileSync(cliConfig, `provider_installation {\n  filesystem_mirror { path = "${PROVIDER_MIRROR}" }\n}\n`);

  return {
    ...(await internet()).env,
    HOME: home,
    TMPDIR: home,
    PATH: `${bin}:/usr/bin:/bin`,
    LANG: "C.UTF-8",
    NO_COLOR: "1",
    // Terraform spends a fifth of its time collecting garbage while it reads the AWS provider's schema.
    GOGC: "300",
    // Keys for a Unix socket to the provider cost a fifth of a second, and each command starts each provider several times.
    TF_DISABLE_PLUGIN_TLS: "1",
    TF_CLI_CONFIG_FILE: cliConfig,
    TF_IN_AUTOMATION: "1",
    TF_INPUT: "0",
    CHECKPOINT_DISABLE: "1",
    DISABLE_VERSION_CHECK: "1",
    AWS_ACCESS_KEY_ID: "testing",
    AWS_SECRET_ACCESS_KEY: "testing",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_MAX_ATTEMPTS: "2",
    // With a token, Google's libraries do not look for a metadata server.
    GOOGLE_OAUTH_ACCESS_TOKEN: "testing",
  };
}

/** Runs one of the rig's programs by name, or any other by path, offline. Throws with the output if it fails. */
export async function run(command: string, args: string[], options: RunOptions = {}) {
  const result = await execute(command, args, { ...options, env: { ...(await offlineEnv()), ...options.env } });
  if (["terraform", "tofu"].includes(command) && args[0] === "init") await installLockedProviders(options.cwd!);
  return result;
}

/** Runs the built command line. */
export function keelson(args: string[], options?: RunOptions) {
  return run(process.execPath, [join(ROOT, "bin/keelson.js"), ...args], options);
}

/** Has `checkFleet` render the charts of KEELSON_SOURCES in this process, with the rig's Helm and a cache of its own. */
export async function renderInProcess() {
  await install("helm");
  process.env.PATH = [dirname(program("helm")), process.env.PATH].join(delimiter);
  // Without the notes of where `pull` found them, the charts answer for any address, as they do in the rig's registry.
  const store = (process.env.KEELSON_CHARTS = tempFolder("charts"));
  for (const name of readdirSync(sourcePath("charts")).filter((one) => !one.endsWith(SOURCE_SUFFIX))) {
    symlinkSync(sourcePath(`charts/${name}`), join(store, name));
  }
  process.env.XDG_CACHE_HOME = tempFolder("cache");
}
