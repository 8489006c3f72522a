import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const ROOT = resolve(__dirname, "../../..");
const CACHE = resolve(process.env.KEELSON_E2E_CACHE ?? join(homedir(), ".cache", "keelson-e2e"));
export const PROVIDER_MIRROR = join(CACHE, "providers");

/** The binding pins a google provider that conda-forge lacks. This is the nearest. */
export const GOOGLE_PROVIDER_VERSION = "6.49.2";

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
  "aws=6.25.0",
  "aws=6.28.0",
  "helm=3.1.1",
  "kubernetes=2.38.0",
  "tls=4.3.0",
  "null=3.3.0",
  "cloudinit=2.4.0",
  "random=3.9.0",
  "time=0.14.0",
  `google=${GOOGLE_PROVIDER_VERSION}`,
];

export type Program = keyof typeof PROGRAMS;

const prefixOf = (spec: string) => join(CACHE, spec.replace("=", "-"));
const isInstalled = (spec: string) => fs.existsSync(join(prefixOf(spec), ".installed"));

/** The path of an installed program. `node` is Node 22, whichever version runs the tests. */
export function program(name: Program) {
  return join(prefixOf(PROGRAMS[name][0]!), "bin", name);
}

export function isProgram(name: string): name is Program {
  return Object.hasOwn(PROGRAMS, name);
}

/** Installs these programs, and every Terraform provider, since the examples between them use all. */
export async function installPrograms(names = Object.keys(PROGRAMS) as Program[]) {
  const providers = PROVIDERS.map((provider) => [`terraform-provider-${provider}`]);
  const wanted = [...names.map((name) => PROGRAMS[name]), ...providers];
  if (wanted.every(([spec]) => isInstalled(spec!))) return;

  await withLock(() => {
    for (const specs of wanted) if (!isInstalled(specs[0]!)) install(specs);
  });
}

/** Installs a provider that one test needs, in a mirror of its own so that no other test can pick it. Gives the mirror. */
export async function installProviderApart(provider: string) {
  const spec = `terraform-provider-${provider}`;
  const mirror = join(prefixOf(spec), "mirror");
  await withLock(() => {
    if (!isInstalled(spec)) install([spec], mirror);
  });
  return mirror;
}

function install(specs: string[], mirror = PROVIDER_MIRROR) {
  const prefix = prefixOf(specs[0]!);
  console.error(`Installing ${specs.join(", ")} from conda-forge into ${prefix}`);
  fs.rmSync(prefix, { recursive: true, force: true });
  const options = ["--quiet", "--yes", "--override-channels", "--channel", "conda-forge"];
  const { error, status } = spawnSync(
    "micromamba",
    ["create", ...options, "--root-prefix", join(CACHE, "mamba"), "--prefix", prefix, ...specs],
    { stdio: ["ignore", "inherit", "inherit"] },
  );
  if (error) {
    throw new Error(
      "The end-to-end tests install their programs with micromamba, which is not on the PATH. " +
        "Install it (https://mamba.readthedocs.io) and run them again.",
    );
  }
  if (status !== 0) throw new Error(`micromamba could not install ${specs.join(", ")}; its message is above.`);
  if (specs[0]!.startsWith("terraform-provider-")) addToMirror(prefix, mirror);
  fs.writeFileSync(join(prefix, ".installed"), "");
}

/** Scripts that start the providers, because each Terraform command hashes what it finds here, and aws is 1.2 GB. */
function addToMirror(prefix: string, mirror: string) {
  for (const file of fs.readdirSync(prefix, { recursive: true, encoding: "utf8" })) {
    const path = /registry\.terraform\.io\/(.+\/terraform-provider-[^/]+)$/.exec(file)?.[1];
    if (!path) continue;
    for (const registry of ["registry.terraform.io", "registry.opentofu.org"]) {
      const script = join(mirror, registry, path);
      const provider = fs.realpathSync(join(prefix, file)).replaceAll("'", "'\\''");
      fs.mkdirSync(dirname(script), { recursive: true });
      fs.rmSync(script, { force: true });
      fs.writeFileSync(script, `#!/bin/sh\nexec '${provider}' "$@"\n`, { mode: 0o755 });
    }
  }
}

/** The lock is a symbolic link to its holder's process ID, so that one left by a killed run can be told. */
async function withLock(work: () => void) {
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
    work();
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
