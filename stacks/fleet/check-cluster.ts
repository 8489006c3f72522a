import * as z from "zod";
import { mapsAt, type AnyMap } from "../../constructs/core/maps";
import { parseSpec } from "../../constructs/core/parse";
import type { Path } from "../../constructs/core/path";
import { isError, type Problem } from "../../constructs/core/problem";
import { applyWaivers, review } from "../../constructs/core/review";
import { runRules } from "../../constructs/core/rule";
import { chartSource } from "../../constructs/kubernetes/helm/schema";
import { KINDS, type ClusterSpec, type KindName } from "../kinds";
import type { UniqueNames } from "../../constructs/core/claim";
import { realName, type ClusterKind, type FleetCluster } from "./cluster-kind";
import { Intrinsics } from "./forms";
import { coerceUntypedScalars, withRawScalars } from "./scalars";
import { fileListsIn, type Included } from "./includes";
import { mergeLayers, locatedInLayers, origin, type Layer } from "./profiles";
import type { FleetSource } from "./read/source";
import { clusterRules } from "./rules";
import { settingsFor, type FleetSettings } from "./settings";
import { localModules } from "./terraform";
import { checkTransforms } from "./transform";
import { addonClaims } from "../contents/schema";

export type CheckedCluster = FleetCluster<ClusterSpec>;

/** A cluster after its profiles, and before its files and its schema. */
export interface MergedCluster {
  readonly name: string;
  readonly layers: readonly Layer[];
  readonly merged: AnyMap;
  readonly kind: ClusterKind<ClusterSpec>;
  readonly intrinsics: Intrinsics;
}

const kindSchema = z.looseObject({ kind: z.enum(Object.keys(KINDS) as KindName[]) });

/** Gives problems instead for a cluster of no known kind. */
export function mergeCluster(
  source: FleetSource,
  name: string,
  layers: readonly Layer[],
  { variables }: Pick<FleetSettings, "variables">,
): MergedCluster | Problem[] {
  const merged = mergeLayers(layers);
  const named = parseSpec(kindSchema, merged);
  if (named.problems.length > 0) return locatedInLayers(source, layers, named.problems);
  const kind = KINDS[named.spec.kind]();
  const spelling = (path: Path): string | undefined => source.spelling?.(origin(layers, path));
  return {
    name,
    layers,
    merged,
    kind,
    intrinsics: new Intrinsics({ name: realName({ name, spec: merged }), kind, settings: merged, variables, spelling }),
  };
}

/** The files and folders that a cluster names, each with the key that names it. */
export function pathsIn({ merged, intrinsics }: MergedCluster): { path: Path; source: string }[] {
  const charts = mapsAt(merged, "releases.*").flatMap(({ path, map }) => {
    const source = intrinsics.mark(map.chart, [...path, "chart"]);
    return typeof source === "string" && chartSource(source) === "local" ? [{ path: [...path, "chart"], source }] : [];
  });
  return [
    ...fileListsIn(merged, intrinsics).flatMap(({ at, key, names }) =>
      names.map((source, index) => ({ path: [...at, key, index], source })),
    ),
    ...charts,
    ...localModules({ terraform: intrinsics.mark(merged.terraform, ["terraform"]) }),
  ];
}

export function checkCluster(
  source: FleetSource,
  { name, layers, kind, intrinsics }: MergedCluster,
  { included, settings, uniqueNames }: { included: Included; settings: FleetSettings; uniqueNames: UniqueNames },
): { cluster: CheckedCluster; problems: Problem[] } {
  const locate = (problems: readonly Problem[]): Problem[] =>
    locatedInLayers(source, layers, problems, included.locate);
  const clusterWith = (spec: ClusterSpec): CheckedCluster => ({
    name,
    spec,
    fleet: settingsFor(settings, spec),
    folder: source.folder,
    locate,
  });

  const free = coerceUntypedScalars(source, layers, included.settings);
  const { spec, problems } = withRawScalars(source, layers, intrinsics.mark(free.coerced, []), (input) => {
    const reviewed = review(kind.schema(input as AnyMap), input, (parsed) => {
      const cluster = clusterWith(parsed);
      const shared = uniqueNames.reserve(name, [...(kind.claims?.(cluster) ?? []), ...addonClaims(cluster)]);
      const found = [
        ...free.problems,
        ...kind.check(kind.withImplied?.(cluster) ?? cluster),
        ...runRules(clusterRules, cluster),
        ...shared,
        ...(parsed.production ? runRules(kind.productionRules?.() ?? [], parsed) : []),
      ];
      return applyWaivers([...found, ...checkWorkloads(cluster, found)], parsed.waivers);
    });
    return { ...reviewed, problems: [...reviewed.problems, ...checkTransforms(input as AnyMap)] };
  });
  const own = included.problems.filter(({ file }) => file === undefined);
  return {
    cluster: clusterWith(spec),
    problems: [
      ...locate([...parseSpec(kind.name, name).problems, ...intrinsics.problems, ...own, ...problems]),
      ...included.problems.filter(({ file }) => file !== undefined),
    ],
  };
}

/** A pool that is refused takes no pods, so its workloads would only repeat that mistake. */
function checkWorkloads(cluster: CheckedCluster, found: readonly Problem[]): Problem[] {
  const { manifests, waivers } = cluster.spec;
  if (Object.keys(manifests).length === 0 || applyWaivers(found, waivers).some(isError)) return [];
  const { checkScheduling } =
    require("../../constructs/kubernetes/scheduling/rules") as typeof import("../../constructs/kubernetes/scheduling/rules");
  return checkScheduling({
    manifests,
    capacity: () => (require("../capacity") as typeof import("../capacity")).capacityOf(cluster),
  });
}
