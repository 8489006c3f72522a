import { formatPath, quote, refusal, type Path } from "../../constructs/core";
import type { Fleet } from "../../stacks/fleet/check";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import { realName } from "../../stacks/fleet/cluster-kind";
import type { FleetInput } from "../../stacks/fleet/input";
import type { IntendedDifference } from "../../stacks/fleet/settings";
import { loadClusters, type Access } from "../live/connect";
import { settingDifferences, inventoryOf, settingsOf, type SettingDifference, type Side } from "./sides";

export interface ParityOptions extends Access {
  /** Compares the running clusters' CRDs, Helm releases and Argo CD Applications, instead of the file. */
  readonly live?: boolean;
  /** With `live`: the first cluster's context. */
  readonly contextA?: string;
  /** With `live`: the second cluster's context. */
  readonly contextB?: string;
}

/** A setting that differs. Secrets are masked, and a value is `undefined` where its cluster lacks the setting. */
export interface ParityDifference {
  readonly path: string;
  readonly a: unknown;
  readonly b: unknown;
  /** The reason that the file gives for it, under `parity.intended`. */
  readonly intended?: string;
}

export interface ParityResult {
  readonly differences: readonly ParityDifference[];
  /** The paths that `parity.intended` declares for exactly these two clusters, and at which they do not differ. */
  readonly staleDeclarations: readonly string[];
}

type Two<Value> = readonly [Value, Value];

/** How two clusters of a fleet differ. It throws a `KeelsonError` for an invalid fleet or a cluster out of reach. */
export async function parity(
  file: string | FleetInput,
  a: string,
  b: string,
  options: ParityOptions = {},
): Promise<ParityResult> {
  const { fleet, clusters } = loadClusters(file, [a, b]);
  const [left, right] = options.live
    ? await inventories(fleet, clusters, options)
    : [settingsOf(clusters[0]), settingsOf(clusters[1])];
  const declared = declaredFor(fleet.settings.parity?.intended ?? [], [a, b]);
  const found = settingDifferences(left, right);
  return {
    differences: found.map((difference) => ({
      ...difference,
      path: formatPath(difference.path),
      intended: declared.find((one) => covers(one, difference.path))?.reason,
    })),
    staleDeclarations: declared.filter((one) => isStale(one, found, options.live === true)).map(({ path }) => path),
  };
}

async function inventories(fleet: Fleet, [a, b]: Two<CheckedCluster>, options: ParityOptions): Promise<Two<Side>> {
  const { connect } = require("../live/connect") as typeof import("../live/connect");
  const first = await connect(a, fleet.names, options, options.contextA);
  const second = await connect(b, fleet.names, options, options.contextB);
  if (first.server === second.server && a !== b) {
    const message = `The contexts of ${quote(a.name)} and ${quote(b.name)} lead to one server, so nothing could differ.`;
    throw refusal("live/same-cluster", message, "Name the right ones with --context-a and --context-b.");
  }
  const [left, right] = await Promise.all([inventoryOf(first.api), inventoryOf(second.api)]);
  return [
    { key: a.name, name: realName(a), settings: left },
    { key: b.name, name: realName(b), settings: right },
  ];
}

/** Only a declaration for exactly these two can be known to be of no use. */
function isStale(declared: IntendedDifference, differences: readonly SettingDifference[], isLive: boolean): boolean {
  if (declared.clusters?.length !== 2 || /^live\b/.test(declared.path) !== isLive) return false;
  return !differences.some(({ path }) => covers(declared, path));
}

/** The declarations that hold between two clusters. */
function declaredFor(all: readonly IntendedDifference[], names: readonly string[]): IntendedDifference[] {
  return all.filter(({ clusters }) => {
    if (clusters === undefined) return true;
    const isListed = (name: string): boolean => clusters.includes(name);
    return clusters.length === 1 ? names.some(isListed) : names.every(isListed);
  });
}

/** Whether a declared path is this path or one of its parents. */
function covers({ path: declared }: IntendedDifference, path: Path): boolean {
  const steps = [...declared.matchAll(/\[("(?:[^"\\]|\\.)*")\]|\[([^\]]*)\]|([^.[]+)/g)].map(
    ([, quoted, index, plain]) => quoted?.slice(1, -1).replace(/\\(.)/g, "$1") ?? index ?? plain ?? "",
  );
  if (steps.length === 0 || steps.length > path.length) return declared === formatPath(path);
  return steps.every((step, index) => {
    const pattern = step.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*");
    return new RegExp(`^${pattern}$`).test(String(path[index]));
  });
}
