import * as z from "zod";
import type { AnyMap } from "../../constructs/core/maps";
import type { Problem } from "../../constructs/core/problem";
import { applyWaivers, review } from "../../constructs/core/review";
import type { FleetSettings } from "./settings";
import { parseSpec } from "../../constructs/core/parse";
import type { Claims } from "./claims";
import type { FleetCluster } from "./cluster-kind";
import { settleFreeValues } from "./free-values";
import { KINDS, type ClusterSpec, type KindName } from "../kinds";
import { layersOf, mergeLayers } from "./profiles";
import { located, locatedInLayers } from "./provenance";
import type { FleetSource } from "./read/source";
import { withSpellings } from "./spelling";
import { markVariables } from "./variables";

export type CheckedCluster = FleetCluster<ClusterSpec>;

interface ClusterEntry {
  readonly name: string;
  /** The cluster's own settings, before its profiles. */
  readonly own: AnyMap;
  readonly profiles: AnyMap;
  readonly settings: FleetSettings;
  readonly claims: Claims;
}

const kindSchema = z.looseObject({ kind: z.enum(Object.keys(KINDS) as KindName[]) });

export function checkCluster(
  source: FleetSource,
  { name, own, profiles, settings, claims }: ClusterEntry,
): { cluster?: CheckedCluster; problems: Problem[] } {
  const { layers, problems: broken } = layersOf({ at: ["clusters", name], settings: own }, profiles);
  // Without its profile, a cluster would seem to lack everything that the profile holds.
  if (broken.length > 0) return { problems: located(source, broken) };

  const merged = mergeLayers(layers);
  const named = parseSpec(kindSchema, merged);
  if (named.problems.length > 0) return { problems: locatedInLayers(source, layers, named.problems) };

  const kind = KINDS[named.spec.kind]();
  const free = settleFreeValues(source, layers, merged);
  const variables = markVariables(free.settled, settings.variables);
  const clusterWith = (spec: ClusterSpec): CheckedCluster => ({ name, spec, fleet: settings, folder: source.folder });
  const { spec, problems } = withSpellings(source, layers, variables.marked, (input) =>
    review(kind.schema(input as AnyMap), input, (parsed) => {
      const cluster = clusterWith(parsed);
      const shared = claims.stake(name, kind.claims?.(cluster) ?? []);
      return applyWaivers([...free.problems, ...kind.check(cluster), ...shared], parsed.waivers);
    }),
  );
  const all = [...parseSpec(kind.name, name).problems, ...variables.problems, ...problems];
  return { cluster: clusterWith(spec), problems: locatedInLayers(source, layers, all) };
}
