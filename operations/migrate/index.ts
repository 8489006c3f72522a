// `keelson migrate`: from another configuration's state to a fleet file that takes its clusters over.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  createFile,
  KeelsonError,
  mapAt,
  quote,
  refusal,
  some,
  type AnyMap,
  type Problem,
} from "../../constructs/core";
import { withoutDefaults } from "../../constructs/terraform/migration";
import { checkFleet } from "../../stacks/fleet/check";
import { parseFleet } from "../../stacks/fleet/source";
import { printFleet } from "../fleet-printer";
import { callsOf, Inventory, isData } from "./draft";
import { reconcile, type Addition, type Move, type Reconciled } from "./reconcile";
import { handOver } from "./removed";
import { reportOf } from "./report";
import { declarationOf, Secrets, withMasks, type SecretVariable } from "./secrets";
import { readState } from "./state";

const COMMENTS: Readonly<Record<string, string>> = {
  transform: " What these resources have today, and no key says.",
  imports: " The objects to take over. Delete this once both stacks are applied.",
};

/** A resource that Keelson does not take over. */
export interface UnmigratedResource {
  readonly address: string;
  /** Why not, for one that belongs to a cluster. */
  readonly why?: string;
  /** Its address once `removed.tf` is applied, where that is another. */
  readonly newAddress?: string;
}

export interface MigrateResult {
  readonly clusters: readonly string[];
  readonly moves: readonly Move[];
  readonly additions: readonly Addition[];
  /** What the old configuration goes on managing. */
  readonly stays: readonly UnmigratedResource[];
  /** What neither configuration manages afterwards. */
  readonly unmanaged: readonly UnmigratedResource[];
  /** The blocks to delete from the old configuration. */
  readonly removedBlocks: readonly string[];
  readonly variables: readonly SecretVariable[];
  readonly notes: readonly string[];
  /** What `keelson check` says of the fleet file. */
  readonly problems: readonly Problem[];
}

const FILES = ["fleet.yaml", "removed.tf", "report.md"] as const;

/**
 * Reads a state, offline, and writes `fleet.yaml`, `removed.tf` and `report.md` into `out`. It overwrites nothing.
 * `editable` names the module calls, such as `module.platform`, from whose source single blocks can be deleted.
 */
export function migrate(stateFile: string, out: string, editable: readonly string[] = []): MigrateResult {
  const [fleetFile = "", ...paths] = FILES.map((name) => join(out, name));
  const present = [fleetFile, ...paths].find((path) => existsSync(path));
  if (present !== undefined)
    throw refusal(
      "migrate/output-exists",
      "This file exists, and may hold your edits.",
      "Delete it, or name another folder.",
      { file: present },
    );

  const state = readState(stateFile);
  const calls = [...new Set(state.resources.flatMap(({ module }) => callsOf(module)))];
  const unknown = editable.find((call) => !calls.includes(call));
  if (unknown !== undefined) {
    const fix = calls.length > 0 ? `Name one of its calls, without keys: ${some(calls)}.` : "Leave --editable out.";
    throw refusal("migrate/unknown-module", `This state has no module ${quote(unknown)}.`, fix, { file: stateFile });
  }
  const secrets = new Secrets(state);
  const inventory = new Inventory(
    state.resources.map((resource) => secrets.hide(resource)),
    editable,
  );
  const reconciled = reconcileAll(inventory);
  if (reconciled.length === 0) throw nothingToMove(inventory, stateFile);

  const clusters = Object.fromEntries(
    reconciled.map(({ draft }) => [draft.name, secrets.declare(inOrder(draft.settings), "fleet.yaml", draft.name)]),
  );
  const variables = Object.fromEntries(secrets.variables.map(({ name, type }) => [name, declarationOf(type)]));
  const fleet = printFleet(withoutDefaults({ version: 1, variables, clusters }), COMMENTS);

  const moves = new Map(reconciled.flatMap((one) => [...one.moves]));
  // A release that Keelson replaces with one of another name has no counterpart, and must still be let go.
  const absorbed = reconciled.flatMap(({ draft }) =>
    draft.taken.filter((one) => one.type === "helm_release" && !moves.has(one)),
  );
  const gone = new Set([...moves.keys(), ...absorbed, ...reconciled.flatMap(({ draft }) => draft.forgotten)]);
  const handover = handOver(inventory, gone, secrets);
  const rest = inventory.resources.filter((one) => !isData(one) && !gone.has(one) && !handover.dropped.has(one));
  const unmigrated = (resource: (typeof rest)[number]): UnmigratedResource => {
    const why = inventory.left.get(resource);
    return { address: resource.address, why: why && withMasks(why), newAddress: handover.rehomed.get(resource) };
  };
  const result: MigrateResult = {
    clusters: Object.keys(clusters),
    moves: [...moves.values()],
    additions: reconciled.flatMap(({ additions }) => additions),
    stays: rest.filter((one) => !handover.unmanaged.has(one)).map(unmigrated),
    unmanaged: [...handover.unmanaged].map(unmigrated),
    removedBlocks: handover.blocks,
    variables: secrets.variables,
    notes: [
      ...reconciled.flatMap(({ draft }) => draft.notes.map(withMasks)),
      ...absorbed.map(
        ({ address }) =>
          `Another release takes over the objects of ${address}. Never uninstall it: delete only its record.`,
      ),
    ],
    problems: checkFleet(parseFleet(fleet, fleetFile)).problems,
  };
  writeAll(out, [fleet, handover.text, reportOf(result)]);
  return result;
}

/** Each attempt leaves at least one more resource behind, so this ends. */
function reconcileAll(inventory: Inventory): Reconciled[] {
  for (;;) {
    const reconciled = inventory.drafts().map(reconcile);
    const refused = reconciled.flatMap((one) => [...one.refused]);
    if (refused.length === 0) return reconciled;
    for (const [resource, why] of refused) inventory.left.set(resource, why);
  }
}

function nothingToMove({ clusters, left }: Inventory, file: string): KeelsonError {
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
function inOrder({ waivers, transform, imports, ...settings }: AnyMap): AnyMap {
  return { ...settings, ...withoutDefaults({ waivers, transform, imports: mapAt(imports) }) };
}

function writeAll(out: string, texts: readonly string[]): void {
  const written: string[] = [];
  try {
    for (const [index, name] of FILES.entries()) {
      if (!createFile(join(out, name), texts[index] ?? "")) throw new Error(`${name} exists`);
      written.push(join(out, name));
    }
  } catch (error) {
    for (const path of written) rmSync(path, { force: true });
    const message = `The output cannot be written: ${(error as Error).message}`;
    throw refusal("file/unwritable", message, "Choose a folder that you can write to.", { file: out });
  }
}
