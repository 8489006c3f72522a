// The steps that report.md prints, from `keelson migrate` to two empty plans.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { byPosition, differences, fieldOf, isSame, isWithin } from "../../../constructs/core/differences";
import type { MigrateResult } from "../../../operations/migrate";
import { keelson, Project } from "../rig";
import { idsIn, type OldConfiguration } from "./old-configuration";

/** What a stack's plan does and the report does not say. */
function surprisesIn({ resource_changes: planned = [] }, stack: string, { moves, additions, unread }: MigrateResult) {
  return planned
    .filter(({ mode }) => mode === "managed")
    .flatMap(({ address, type, change: { actions, importing, before, after } }) => {
      const move = moves.find((one) => one.stack === stack && one.to === address);
      if (actions.join() === "create") {
        // Helm finds a release by its name, and a terraform_data exists in the state alone.
        const block = address.replace(/\[".*"\]$/, "");
        const isAddition = additions.some((one) => one.stack === stack && [address, block].includes(one.address));
        return isAddition || (move && type === "helm_release") || type === "terraform_data" ? [] : `create ${address}`;
      }
      if (!move || !importing || actions.includes("delete")) return `${actions} ${address}`;
      const split = (pair) => (isSame(pair.before ?? null, pair.after ?? null) ? [] : byPosition(pair));
      const named = [...move.changes, ...(unread[type] ?? [])];
      return differences(before, after, split)
        .filter(({ steps }) => !named.some((field) => isWithin(fieldOf(steps).replace(/^tags_all/, "tags"), field)))
        .map(({ steps, before, after }) => `${address} ${fieldOf(steps)}: ${JSON.stringify([before, after])}`);
    });
}

/** Follows the steps, and fails unless every ID stays, both plans end empty and the old state does too. */
export async function takeOver(old: OldConfiguration, env: NodeJS.ProcessEnv) {
  const project = new Project({ env });
  const oldIds = idsIn(readFileSync(old.stateFile, "utf8"));
  const { stdout } = await keelson(["migrate", old.stateFile, "--out", project.folder, "--format", "json"]);
  const result: MigrateResult = JSON.parse(stdout);
  expect([result.stays, result.unmanaged]).toEqual([[], []]);
  const fleet = readFileSync(project.fleetFile, "utf8");
  await project.synth(fleet);
  await old.rehearse(join(project.folder, "removed.tf"));

  const stacks = project.stackNames.sort().reverse();
  for (const name of stacks) {
    const stack = project.stack(name);
    const { file, json } = await stack.plan();
    expect(surprisesIn(json, name, result)).toEqual([]);
    await stack.run(["apply", "-no-color", "-parallelism=30", file]);

    const state = (await stack.run(["state", "pull"])).stdout;
    // A manifest has no ID. It goes into a release, and keeps its UID.
    const moves = result.moves.filter(({ stack, from }) => stack === name && oldIds[from] !== undefined);
    expect(idsIn(state)).toMatchObject(Object.fromEntries(moves.map(({ from, to }) => [to, oldIds[from]])));
  }
  await old.letGo();

  for (const role of ["infra", "addons"])
    rmSync(join(project.folder, result.clusters[0]!, role, "imports.tf"), { force: true });
  await project.synth(fleet.replace(/\[\S+imports\.tf\]/g, "[]"));
  for (const name of stacks) expect(await project.stack(name).drift()).toBe("");

  const accounted = [...result.moves.map(({ from }) => from), ...result.dropped.map(({ address }) => address)];
  return {
    result,
    project,
    /** What the old state held and no stack does, other than helpers such as a `time_sleep`. */
    forgotten: Object.keys(oldIds).filter((address) => !accounted.includes(address)),
    async destroy() {
      for (const name of stacks.toReversed()) await project.stack(name).destroy();
    },
  };
}
