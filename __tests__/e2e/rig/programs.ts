import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const ROOT = resolve(__dirname, "../../..");
const CACHE = resolve(process.env.KEELSON_E2E_CACHE ?? join(homedir(), ".cache", "keelson-e2e"));
export const PROVIDER_MIRROR = join(CACHE, "providers");

/** The conda-forge packages behind each program. The first names the program's folder in the cache. */
const PROGRAMS = {
  terraform: ["terraform=1.15.5"],
  tofu: ["opentofu=1.11.5"],
  helm: ["kubernetes-helm=4.2.0"],
  kubectl: ["kubernetes-client=1.34.3"],
  "kube-apiserver": ["kubernetes-server=1.34.3"],
  "kube-controller-manager": ["kubernetes-server=1.34.3"],
  "kube-scheduler": ["kubernetes-server=1.34.3"],
  etcd: ["etcd=3.4.16"],
  moto_server: ["moto=5.1.22", "jsonpath-ng"],
  aws: ["awscli=2"],
  openssl: ["openssl=3"],
  checkov: ["checkov=3.2.489"],
  actionlint: ["actionlint=1.7.12"],
  argo: ["argo-cli=4.0.4"],
  grpcurl: ["grpcurl=1.9.3"],
  node: ["nodejs=22"],
};
const PROVIDERS = [
  "aws=6.46.0",
  // What the last release pinned, for the tests that start from its state.
  "aws=6.25.0",
  "helm=3.1.1",
  // For the modules that `migrate` is tried on, some of which allow nothing newer.
  "aws=5.100.0",
  "helm=2.17.0",
  "kubernetes=2.38.0",
  "tls=4.3.0",
  "null=3.3.0",
  "cloudinit=2.4.0",
  "random=3.9.0",
  "time=0.14.0",
  "google=7.33.0",
  // For old states, and for Google's GKE module. The last release pinned 6.50.0, which conda-forge lacks.
  "google=6.49.2",
];

export type Program = keyof typeof PROGRAMS;

const prefixOf = (spec: string) => join(CACHE, spec.replace("=", "-"));
const isInstalled = (spec: string) => fs.existsSync(join(prefixOf(spec), ".installed"));

/** The path of a program, once it is installed. `node` is Node 22, whichever version runs the tests. */
export function program(name: Program) {
  return join(prefixOf(PROGRAMS[name][0]!), "bin", name);
}

export function isProgram(name: string): name is Program {
  return Object.hasOwn(PROGRAMS, name);
}

/** Installs those of these programs that are missing. The rig calls it on the first use of each. */
export function install(...names: Program[]) {
  return installMissing(names.map((name) => PROGRAMS[name]));
}

/** Installs Google's discovery documents, which its Python client carries, and gives their folder. */
export async function installDiscoveryDocuments() {
  const client = "google-api-python-client=2.193.0";
  await installMissing([[client, "--no-deps"]]);
  return join(prefixOf(client), "googleapiclient/discovery_cache/documents");
}

/** Installs providers, given as `aws=6.46.0`. */
export function installProviders(providers = PROVIDERS) {
  return installMissing(providers.map((provider) => [`terraform-provider-${provider}`]));
}

/** Installs the providers that `init` chose in this folder. */
export function installLockedProviders(folder: string) {
  const file = join(folder, ".terraform.lock.hcl");
  const lock = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
  const chosen = [...lock.matchAll(/^provider ".*\/(.+)" \{\s+version += "(.+)"/gm)];
  return installProviders(chosen.map(([, name, version]) => `${name}=${version}`));
}

/**
 * Fills a mirror with scripts that start the providers, installed or not. Each Terraform command hashes what it finds
 * there, and the AWS provider itself is 1.2 GB.
 */
export function writeMirror(mirror = PROVIDER_MIRROR, providers = PROVIDERS) {
  for (const provider of providers) {
    const [name, version] = provider.split("=");
    const platform = `linux_${process.arch.replace("x64", "amd64")}`;
    const path = `hashicorp/${name}/${version}/${platform}/terraform-provider-${name}_v${version}`;
    const target = join(prefixOf(`terraform-provider-${provider}`), "plugins/registry.terraform.io", path);
    for (const registry of ["registry.terraform.io", "registry.opentofu.org"]) {
      const script = join(mirror, registry, path);
      if (fs.existsSync(script)) continue;
      fs.mkdirSync(dirname(script), { recursive: true });
      fs.writeFileSync(script, `#!/bin/sh\nexec '${target.replaceAll("'", "'\\''")}' "$@"\n`, { mode: 0o755 });
    }
  }
  return mirror;
}

async function installMissing(wanted: string[][]) {
  for (const specs of wanted) {
    const isMissing = () => !isInstalled(specs[0]!);
    if (isMissing()) await withLock(() => isMissing() && createEnvironment(specs));
  }
}

async function createEnvironment(specs: string[]) {
  const prefix = prefixOf(specs[0]!);
  process.stderr.write(`Installing ${specs.join(", ")} from conda-forge into ${prefix}\n`);
  fs.rmSync(prefix, { recursive: true, force: true });
  const options = ["--quiet", "--yes", "--override-channels", "--channel", "conda-forge"];
  const child = spawn(
    "micromamba",
    ["create", ...options, "--root-prefix", join(CACHE, "mamba"), "--prefix", prefix, ...specs],
    { stdio: ["ignore", "inherit", "inherit"] },
  );
  const [status] = await once(child, "close").catch(() => {
    throw new Error(
      "The end-to-end tests install their programs with micromamba, which is not on the PATH. " +
        "Install it (https://mamba.readthedocs.io) and run them again.",
    );
  });
  if (status !== 0) throw new Error(`micromamba could not install ${specs.join(", ")}; its message is above.`);
  fs.writeFileSync(join(prefix, ".installed"), "");
}

/** The lock is a symbolic link to its holder's process ID, so that one left by a killed run can be told. */
async function withLock(work: () => unknown) {
  const lock = join(CACHE, "lock");
  fs.mkdirSync(CACHE, { recursive: true });
  for (;;) {
    try {
      fs.symlinkSync(String(process.pid), lock);
      break;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      if (holderIsGone(lock)) fs.rmSync(lock, { force: true });
      await sleep(500);
    }
  }
  try {
    await work();
  } finally {
    fs.unlinkSync(lock);
  }
}

function holderIsGone(lock: string) {
  try {
    process.kill(Number(fs.readlinkSync(lock)), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
