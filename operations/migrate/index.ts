// `keelson migrate`: from other configurations' states to a fleet file that takes their clusters over.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createFile, KeelsonError, quote, refusal, some, type AnyMap, type Problem } from "../../constructs/core";
import { withoutDefaults } from "../../constructs/terraform/migration";
import { loadFleet } from "../../stacks/fleet/check";
import { printFleet } from "../fleet-printer";
import { GENERATED_SECRET, HELPER, unreadArguments } from "./carried-types";
import { carry } from "./carry";
import { callsOf, StateInventory, isData } from "./draft";
import { Links } from "./links";
import { ownersOf } from "./owners";
import { reconcile, waiversBeside, type Addition, type Move, type Reconciled } from "./reconcile";
import { handOver } from "./removed";
import { reportOf } from "./report";
import { declarationOf, Secrets, withMasks, type SecretVariable } from "./secrets";
import { readStates } from "./state";

const COMMENTS: Readonly<Record<string, string>> = {
  transform: " What these resources have today, and no key says.",
};
const FLEET = "fleet.yaml";

/** A resource that Keelson does not take over. */
export interface UnmigratedResource {
  /** The name of its state, if there are several. */
  readonly state: string;
  readonly address: string;
  readonly why?: string;
  /** Its address once `removed.tf` is applied, where that is another. */
  readonly newAddress?: string;
}

/** How one old configuration lets go. */
export interface Removal {
  readonly state: string;
  /** The file to add to it. */
  readonly file: string;
  /** The blocks to delete from it. */
  readonly blocks: readonly string[];
  /** Whether its state then holds nothing. */
  readonly isEmptied: boolean;
}

export interface MigrateResult {
  readonly clusters: readonly string[];
  readonly moves: readonly Move[];
  readonly additions: readonly Addition[];
  /** By type, the arguments that an import cannot read. The first plan may show them as changes. */
  readonly unread: Readonly<Record<string, readonly string[]>>;
  /** What the old configurations go on managing. */
  readonly stays: readonly UnmigratedResource[];
  /** What no configuration manages afterwards. */
  readonly unmanaged: readonly UnmigratedResource[];
  /** What stands for no object, such as a `time_sleep`, and is forgotten. */
  readonly dropped: readonly UnmigratedResource[];
  readonly removals: readonly Removal[];
  readonly variables: readonly SecretVariable[];
  readonly notes: readonly string[];
  /** What `keelson check` says of the fleet file. */
  readonly problems: readonly Problem[];
}

export interface MigrateOptions {
  /** The module calls, such as `module.platform`, from whose source single blocks can be deleted. */
  readonly editable?: readonly string[];
  /** Whether the VPC, with its subnets, routes and NAT, stays with the old configuration. @default false */
  readonly leaveNetwork?: boolean;
}

/** Reads states, offline, and writes into `out` a fleet file with its .tf files, `removed.tf` and `report.md`. It overwrites nothing. */
export function migrate(
  states: string | readonly string[],
  out: string,
  { editable = [], leaveNetwork = false }: MigrateOptions = {},
): MigrateResult {
  const [stateFiles, fleetFile] = [[states].flat(), join(out, FLEET)];
  refuseExisting(out, [FLEET]);
  const state = readStates(stateFiles);
  const calls = [...new Set(state.resources.flatMap(({ module }) => callsOf(module)))];
  const unknown = editable.find((call) => !calls.includes(call));
  if (unknown !== undefined) {
    const fix = calls.length > 0 ? `Name one of its calls, without keys: ${some(calls)}.` : "Leave --editable out.";
    throw refusal("migrate/unknown-module", `This state has no module ${quote(unknown)}.`, fix, {
      file: stateFiles[0],
    });
  }
  const secrets = new Secrets(state);
  const inventory = new StateInventory(
    state.resources.map((resource) => secrets.hide(resource)),
    editable,
  );
  const reconciled = reconcileAll(inventory);
  if (reconciled.length === 0) throw nothingToMove(inventory, stateFiles[0]);

  const drafts = reconciled.map(({ draft }) => draft);
  const keyed = new Map(reconciled.flatMap((one) => [...one.moves]));
  // A release that Keelson replaces with one of another name has no counterpart, and must still be let go.
  const absorbed = drafts.flatMap(({ taken }) => taken.filter((one) => one.type === "helm_release" && !keyed.has(one)));
  const gone = new Set([...keyed.keys(), ...absorbed, ...drafts.flatMap(({ forgotten }) => forgotten)]);
  const managed = inventory.resources.filter((one) => !isData(one));
  const objects = managed.filter(({ type }) => !HELPER.test(type));
  const links = new Links(objects, (a, b) => inventory.areRelated(a, b));
  const rest = objects.filter((one) => !gone.has(one));
  const owners = ownersOf(rest, drafts, { inventory, links, leaveNetwork });
  const carried = reconciled.map((one) => {
    const own = rest.filter((resource) => owners.get(resource) === one.draft);
    for (const resource of own) gone.add(resource);
    const { settings, ...written } = carry(one, own, links, secrets);
    return { name: one.draft.key, ...written, settings: { ...settings, waivers: waiversBeside(one.draft, own) } };
  });

  const clusters = Object.fromEntries(
    carried.map(({ name, settings }) => [name, secrets.declare(inOrder(settings), FLEET, name)]),
  );
  const variables = Object.fromEntries(secrets.variables.map(({ name, type }) => [name, declarationOf(type)]));
  const files = new Map([
    [FLEET, printFleet(withoutDefaults({ version: 1, variables, clusters }), COMMENTS)],
    ...carried.flatMap((one) => [...one.files]),
  ]);
  const handovers = state.names.map((name) => {
    const file = name === "" ? "removed.tf" : `removed-${name}.tf`;
    const own = managed.filter((one) => one.state === name);
    const handover = handOver(own, gone, { inventory, secrets, file });
    if (handover.blocks.length > 0) files.set(file, handover.text);
    const lost = new Set([...handover.dropped, ...handover.unmanaged]);
    return { ...handover, state: name, file, stays: own.filter((one) => !gone.has(one) && !lost.has(one)) };
  });
  const unmigrated = (kind: "stays" | "unmanaged" | "dropped"): UnmigratedResource[] =>
    handovers.flatMap((handover) =>
      handover[kind].map((one) => {
        const why = owners.get(one);
        const reason = typeof why === "string" ? withMasks(why) : undefined;
        return { state: one.state, address: one.address, why: reason, newAddress: handover.rehomed.get(one) };
      }),
    );

  const result: Omit<MigrateResult, "problems"> = {
    clusters: Object.keys(clusters),
    moves: [...keyed.values(), ...carried.flatMap(({ moves }) => moves)],
    additions: reconciled.flatMap(({ additions }) => additions),
    unread: Object.fromEntries(
      [...gone].filter(({ type }) => type !== "helm_release").map((one) => [one.type, unreadArguments(one)]),
    ),
    stays: unmigrated("stays"),
    unmanaged: unmigrated("unmanaged"),
    dropped: unmigrated("dropped"),
    removals: handovers
      .filter(({ blocks }) => blocks.length > 0)
      .map(({ state: name, file, blocks, stays }) => ({ state: name, file, blocks, isEmptied: stays.length === 0 })),
    variables: secrets.variables,
    notes: [
      ...drafts.flatMap(({ notes }) => notes),
      ...absorbed.map(
        ({ address }) =>
          `Another release takes over the objects of ${address}. Never uninstall it: delete only its record.`,
      ),
      ...rest
        .filter((one) => gone.has(one) && inventory.left.has(one))
        .map((one) => `${one.address} is in a .tf file, and has no key. ${inventory.left.get(one)}`),
      ...handovers
        .flatMap(({ dropped }) => dropped.filter(({ type }) => GENERATED_SECRET.test(type)))
        .map(({ address }) => `Only your copy of the state will hold the secret of ${address}. Store it first.`),
    ].map(withMasks),
  };
  writeAll(out, files.set("report.md", reportOf(result)));
  return { ...result, problems: loadFleet(fleetFile).problems };
}

/** Each attempt leaves at least one more resource behind, so this ends. */
function reconcileAll(inventory: StateInventory): Reconciled[] {
  for (;;) {
    const reconciled = inventory.drafts().map(reconcile);
    const refused = reconciled.flatMap((one) => [...one.refused]);
    if (refused.length === 0) return reconciled;
    for (const [resource, why] of refused) inventory.left.set(resource, why);
  }
}

function nothingToMove({ clusters, left }: StateInventory, file?: string): KeelsonError {
  const problems = clusters.flatMap((cluster): Problem[] => {
    const why = left.get(cluster);
    const fix = 'Change that in the old configuration and apply it, or describe the cluster with "existing: true".';
    const message = withMasks(`${cluster.address} cannot move. ${why}`);
    return why ? [{ rule: "migrate/cannot-move", severity: "error", path: [], message, fix, file }] : [];
  });
  if (problems.length > 0) return new KeelsonError(problems);
  const message = "This state holds no EKS or GKE cluster, and nothing on one that it looks up.";
  return refusal("migrate/no-cluster", message, "Name the state, and the workspace, that made the cluster.", { file });
}

/** The mechanics go last, below what people read. */
function inOrder({ waivers, terraform, transform, ...settings }: AnyMap): AnyMap {
  return { ...settings, ...withoutDefaults({ terraform, waivers, transform }) };
}

function refuseExisting(out: string, names: Iterable<string>): void {
  const file = [...names].map((name) => join(out, name)).find((path) => existsSync(path));
  if (file === undefined) return;
  const fix = "Delete it, or name another folder.";
  throw refusal("migrate/output-exists", "This file exists, and may hold your edits.", fix, { file });
}

function writeAll(out: string, files: ReadonlyMap<string, string>): void {
  refuseExisting(out, files.keys());
  const written: string[] = [];
  try {
    for (const [name, text] of files) {
      if (!createFile(join(out, name), text)) throw new Error(`${name} exists`);
      written.push(join(out, name));
    }
  } catch (error) {
    for (const path of written) rmSync(path, { force: true });
    const message = `The output cannot be written: ${(error as Error).message}`;
    throw refusal("file/unwritable", message, "Choose a folder that you can write to.", { file: out });
  }
}
