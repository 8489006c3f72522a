import * as z from "zod";
import { mapsAt, type AnyMap } from "../../constructs/core/maps";
import type { UniqueNames } from "../../constructs/core/names";
import { parseSpec } from "../../constructs/core/parse";
import { OWN_RULE_FAILED, type Path, type Problem } from "../../constructs/core/problem";
import {
  applyWaivers,
  isWaived,
  parseAndValidate,
  runRules,
  UNUSED_WAIVER,
  type Waiver,
} from "../../constructs/core/rule";
import { chartSource } from "../../constructs/kubernetes/helm/schema";
import type { Renderer, Unrendered } from "../../constructs/kubernetes/objects/inventory";
import { checkResolved, mayFindMore } from "../../constructs/kubernetes/order/rules";
import { addonClaims } from "../contents/schema";
import { KINDS, resolveFleetCluster, type ClusterSpec, type KindName } from "../kinds";
import { realName, type ClusterKind, type FleetCluster } from "./cluster-kind";
import { fileListsIn, type Included } from "./includes";
import { Intrinsics } from "./intrinsics";
import { awaitsChart, runOwnRules, type LocatedRule } from "./own-rules";
import { locatedInLayers, mergeLayers, origin, type Layer } from "./profiles";
import { clusterRules } from "./rules";
import { coerceUntypedScalars, withRawScalars } from "./scalars";
import { deploymentShape, settingsFor, type FleetSettings } from "./settings";
import type { FleetSource } from "./source";
import { localModules } from "./terraform";
import { checkTransforms } from "./transform";

export type CheckedCluster = FleetCluster<ClusterSpec>;

/** A cluster after its profiles, and before its files and its schema. */
export interface MergedCluster {
  readonly name: string;
  readonly layers: readonly Layer[];
  readonly merged: AnyMap;
  readonly kind: ClusterKind<ClusterSpec>;
  readonly intrinsics: Intrinsics;
}

/** A release or add-on whose chart Keelson could not look into. */
export interface UnrenderedChart {
  readonly cluster: string;
  readonly key: string;
  readonly reason: Unrendered;
}

export interface ClusterResult {
  readonly cluster?: CheckedCluster;
  readonly problems: Problem[];
  readonly unrendered?: readonly UnrenderedChart[];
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
  {
    included,
    settings,
    uniqueNames,
    renderer,
    ownRules,
  }: {
    included: Included;
    settings: FleetSettings;
    uniqueNames: UniqueNames;
    renderer?: Renderer;
    ownRules: readonly LocatedRule[];
  },
): ClusterResult {
  let unrendered: UnrenderedChart[] = [];
  const locate = (problems: readonly Problem[]): Problem[] =>
    locatedInLayers(source, layers, problems, included.locate);
  const clusterWith = (spec: ClusterSpec): CheckedCluster => ({
    name,
    spec,
    fleet: settingsFor(settings, spec),
    folder: source.folder,
    terraformFiles: included.terraformFiles,
    locate,
  });

  const free = coerceUntypedScalars(source, layers, included.settings);
  const { spec, problems } = withRawScalars(source, layers, intrinsics.mark(free.coerced, []), (input) => {
    const reviewed = parseAndValidate(kind.schema(input as AnyMap), input, (parsed) => {
      const given = clusterWith(parsed);
      const { resolved } = resolveFleetCluster(given);
      const { inventory, problems: ofResolved } = checkResolved(
        resolved,
        (problem) => isWaived(problem, parsed.waivers),
        { renderer },
      );
      unrendered = inventory.unseen.flatMap((one) => {
        const reason = inventory.renderings.get(one)?.unrendered;
        return reason ? { cluster: name, key: String(one.key), reason } : [];
      });
      const own = runOwnRules(ownRules, given, inventory);
      const found = [
        ...free.problems,
        ...ofResolved,
        ...(kind.check?.(given) ?? []),
        ...runRules(clusterRules, { ...given, resolved }),
        ...uniqueNames.reserve(name, [...(kind.claims?.(given) ?? []), ...addonClaims(resolved)]),
        ...own.filter(({ rule }) => rule !== OWN_RULE_FAILED),
      ];
      const mayBeUsed = (waiver?: Waiver): boolean =>
        waiver !== undefined && (mayFindMore(inventory, waiver.rule) || awaitsChart(ownRules, waiver, inventory));
      return [
        ...applyWaivers(found, parsed.waivers).filter(
          ({ rule, path }) => rule !== UNUSED_WAIVER.name || !mayBeUsed(parsed.waivers[Number(path[1])]),
        ),
        ...own.filter(({ rule }) => rule === OWN_RULE_FAILED),
      ];
    });
    const { data: ownVersions } = deploymentShape.providerVersions.safeParse((input as AnyMap).providerVersions);
    const { providerVersions } = settingsFor(settings, { providerVersions: ownVersions });
    return { ...reviewed, problems: [...reviewed.problems, ...checkTransforms(input as AnyMap, providerVersions)] };
  });
  const own = included.problems.filter(({ file }) => file === undefined);
  return {
    cluster: clusterWith(spec),
    unrendered,
    problems: [
      ...locate([...parseSpec(kind.name, name).problems, ...intrinsics.problems, ...own, ...problems]),
      ...included.problems.filter(({ file }) => file !== undefined),
    ],
  };
}
