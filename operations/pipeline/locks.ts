// Terraform's dependency lock files, kept in the repository. Stacks that ask for the same providers share one.
import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { groupBy, listOf, mapAt, mapsAt, quote, refusal, replaceFile } from "../../constructs/core";
import { terraform } from "../recover/backend";
import type { Stack } from "../recover/state";

const LOCKS = "provider-locks";
const LOCK_FILE = ".terraform.lock.hcl";
const OURS = /-[0-9a-f]{8}\.hcl$/;

/** Nothing for a stack that needs no provider. */
function lockPath({ json }: Stack): string | undefined {
  const providers = Object.entries(mapAt(json, "terraform", "required_providers")).sort(([a], [b]) => (a < b ? -1 : 1));
  // A module may bring providers of its own. A local one's source holds a hash, which any edit changes.
  const modules = mapsAt(json, "module.*")
    .map(({ path, map }) => (String(map.source).startsWith(".") ? path : [map.source, map.version]).join())
    .sort();
  if (providers.length + modules.length === 0) return undefined;
  const key = createHash("sha256")
    .update(JSON.stringify([providers, modules]))
    .digest("hex");
  return join(LOCKS, `${providers.map(([name]) => name).join("-") || "modules"}-${key.slice(0, 8)}.hcl`);
}

export function lockOf(stack: Stack): string {
  const file = lockPath(stack);
  if (file === undefined) return "";
  if (existsSync(file)) return readFileSync(file, "utf8");
  throw refusal(
    "pipeline/not-locked",
    `The providers of ${quote(stack.name)} are not locked, so a plan and its apply could use different versions.`,
    `Run "npx keelson pipeline lock", and commit the folder ${LOCKS}.`,
    { file },
  );
}

export interface LockChange {
  readonly action: "wrote" | "kept" | "removed";
  readonly path: string;
}

/** Writes the locks that are missing, or with `upgrade` all, and removes those that no stack uses. */
export async function writeLocks(stacks: readonly Stack[], upgrade = false): Promise<LockChange[]> {
  const changes: LockChange[] = [];
  for (const [path, [stack]] of groupBy(stacks, lockPath)) {
    if (path === undefined) continue;
    const isKept = existsSync(path) && !upgrade;
    if (!isKept) replaceFile(path, await selectProviders(stack));
    changes.push({ action: isKept ? "kept" : "wrote", path });
  }
  const unused = (existsSync(LOCKS) ? readdirSync(LOCKS) : [])
    .filter((name) => OURS.test(name) && !changes.some(({ path }) => basename(path) === name))
    .map((name): LockChange => ({ action: "removed", path: join(LOCKS, name) }));
  for (const { path } of unused) rmSync(path);
  return [...changes, ...unused];
}

/** `init` honours mirrors, which `providers lock` does not, and records the registry's checksums of every platform. */
async function selectProviders({ folder }: Stack): Promise<string> {
  const data = mkdtempSync(join(tmpdir(), "keelson-lock-"));
  try {
    await terraform(["init", "-no-color", "-backend=false", "-upgrade"], { cwd: folder, env: { TF_DATA_DIR: data } });
    return selectedIn(folder);
  } finally {
    rmSync(data, { recursive: true, force: true });
  }
}

/** Not with `-lockfile=readonly`: Terraform must add this platform's checksum of the unpacked provider to its copy. */
export async function initLocked(stack: Stack, signal?: AbortSignal): Promise<void> {
  const lock = lockOf(stack);
  writeFileSync(join(stack.folder, LOCK_FILE), lock);
  await terraform(["init", "-no-color"], { cwd: stack.folder, signal });
  const added = providersIn(selectedIn(stack.folder)).filter((name) => !providersIn(lock).includes(name));
  if (added.length === 0) return;
  // A provider that only the state needs, to destroy what has left the stack, cannot be in a lock file. It is no error.
  const listed = await terraform(["providers", "-no-color"], { cwd: stack.folder, signal });
  const [configured = ""] = listed.split("Providers required by state:");
  const unlocked = added.filter((name) => configured.includes(`provider[${name}]`));
  if (unlocked.length === 0) return;
  throw refusal(
    "pipeline/not-locked",
    `${quote(stack.name)} needs ${listOf(unlocked, "and")}, which its lock lacks.`,
    `Run "npx keelson pipeline lock --upgrade", and commit the folder ${LOCKS}.`,
    { file: lockPath(stack) },
  );
}

function selectedIn(folder: string): string {
  return existsSync(join(folder, LOCK_FILE)) ? readFileSync(join(folder, LOCK_FILE), "utf8") : "";
}

function providersIn(lock: string): string[] {
  return lock.match(/(?<=^provider ")[^"]+/gm) ?? [];
}
