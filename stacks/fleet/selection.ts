// Which of a fleet's clusters a command works on.
import { mapAt } from "../../constructs/core/differences";
import type { AnyMap } from "../../constructs/core/maps";
import type { Problem } from "../../constructs/core/problem";
import { matchesWildcards } from "../../constructs/core/wildcards";
import { listOf, quote, suggest } from "../../constructs/core/wording";
import { layersOf } from "./profiles";
import { FIRST_WAVE } from "./settings";

export interface CheckOptions {
  /** The clusters to check, by name or by a pattern with `*` and `?`. Defaults to all. */
  readonly only?: readonly string[];
  /** Leaves out the clusters of every other wave. */
  readonly wave?: number;
}

export function select(
  clusters: AnyMap,
  profiles: AnyMap,
  { only, wave }: CheckOptions,
): { selected: string[]; problems: Problem[] } {
  const names = Object.keys(clusters);
  const matching = (only ?? ["*"]).map((pattern) => ({
    pattern,
    found: Object.hasOwn(clusters, pattern) ? [pattern] : names.filter((name) => matchesWildcards(pattern, name)),
  }));
  const problems = matching
    .filter(({ found }) => only !== undefined && found.length === 0)
    .map(({ pattern }) =>
      refused(`The file has no cluster ${quote(pattern)}.`, suggest(pattern, names, "Add it first.")),
    );
  const named = new Set(matching.flatMap(({ found }) => found));
  const listed = names.filter((name) => named.has(name));
  if (wave === undefined) return { selected: listed, problems };

  const waves = listed.map((name) => {
    const { layers } = layersOf({ at: ["clusters", name], settings: mapAt(clusters, name) }, profiles);
    return Number(layers.findLast(({ settings }) => settings.wave !== undefined)?.settings.wave ?? FIRST_WAVE);
  });
  // A cluster whose wave is malformed is checked, so that it never drops out of every wave unnoticed.
  const selected = listed.filter((_, index) => waves[index] === wave || !Number.isInteger(waves[index]));
  if (selected.length === 0 && listed.length > 0) {
    problems.push(
      refused(`No cluster is in wave ${wave}.`, `Use ${listOf([...new Set(waves)].sort((a, b) => a - b))}.`),
    );
  }
  return { selected, problems };
}

function refused(message: string, fix: string): Problem {
  return { rule: "fleet/unknown-cluster", severity: "error", path: ["clusters"], message, fix };
}
