import { mapLeaves, MASK, maskSecrets, mapValues, isMap, unlessEmpty, type AnyMap } from "../constructs/core";
import type { FleetInput } from "../stacks/fleet/input";
import { asWritten } from "../stacks/fleet/intrinsics";
import { loadClusters } from "./live/connect";

/** One cluster with its profiles, files and defaults applied, and its secrets masked. */
export interface ShownCluster {
  /** Its key in the fleet. */
  readonly name: string;
  readonly spec: AnyMap;
  /** A fleet of this cluster alone, with the settings and the variables that it uses. */
  readonly fleet: AnyMap;
  /** How many values hold `(masked)` in the place of a secret. */
  readonly masked: number;
}

/** Resolves one cluster of a fleet, offline. Throws `KeelsonError` if it has an error. */
export function show(input: string | FleetInput, name: string): ShownCluster {
  const { fleet, clusters } = loadClusters(input, [name]);
  const { version, backend, providerVersions, mirrors, variables } = fleet.settings;
  const cluster = withForms(clusters[0].spec);
  const words = new Set(JSON.stringify(cluster).match(/(?<=\$variable":"|\bvar\.)[\w-]+/g));
  const used = Object.fromEntries(Object.entries(variables).filter(([key]) => words.has(key)));
  const whole = withForms({
    version,
    backend,
    providerVersions: unlessEmpty(providerVersions),
    mirrors: unlessEmpty(mirrors),
    clusters: { [name]: cluster },
  }) as AnyMap;
  const { clusters: shown, ...settings } = maskSecrets(whole) as { clusters: Record<string, AnyMap> };
  // Only a variable's default is masked, by the variable's name. `check` already refuses a default for a sensitive
  // variable.
  const declared = mapValues(used, (one, key) => ({
    ...one,
    ...(one.default !== undefined && { default: maskSecrets(one.default, [key]) }),
  }));
  let masked = 0;
  mapLeaves([shown, settings, declared], (leaf) => (masked += Number(String(leaf).includes(MASK))));
  return {
    name,
    spec: shown[name] ?? {},
    fleet: { ...settings, ...(unlessEmpty(declared) && { variables: declared }), clusters: shown },
    masked,
  };
}

/** Checked settings as a file would write them. */
function withForms(value: unknown): unknown {
  const form = asWritten(value);
  if (form !== undefined) return form;
  if (Array.isArray(value)) return value.map(withForms);
  if (!isMap(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, withForms(item)]])),
  );
}
