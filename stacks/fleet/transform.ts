// `transform` in a fleet file: where it stands, what its keys mean, and whether the provider has what it sets.
import * as z from "zod";
import { mapAt } from "../../constructs/core/differences";
import { freeMap } from "../../constructs/core/fields";
import { isMap, mapsAt, type AnyMap } from "../../constructs/core/maps";
import { unknownKey } from "../../constructs/core/parse";
import type { Path, Problem } from "../../constructs/core/problem";
import { quote, suggest } from "../../constructs/core/wording";
import { argumentTable, checkArguments, type BlockSchema } from "../../constructs/terraform/transform";

// A stack turns these settings into the functions that a construct takes, so their type says nothing.
const entries = z.record(z.string(), freeMap) as z.ZodType<Record<never, never>, Record<string, AnyMap>>;

export const transformShape = {
  /** Provider arguments to merge into the resources behind these settings: see [transform](../terraform.md#transform). */
  transform: entries.optional(),
};

/** The props of the construct behind each place that takes `transform`. */
function placesIn({ kind, existing }: AnyMap): Record<string, string> {
  const cloud = kind === "eks" ? "Eks" : "Gke";
  const prefix = kind === "eks" ? "Aws" : kind === "gke" ? "Gke" : "";
  return {
    "": kind === "kubernetes" ? "" : `${existing === true ? "Existing" : ""}${cloud}ClusterProps`,
    karpenter: "KarpenterProps",
    "addons.*": `${prefix}AddonProps`,
    argoCd: "ArgoCdProjectProps",
    "workloadRoles.*": kind === "gke" ? "GkeWorkloadRoleProps" : "WorkloadRoleProps",
    "releases.*": "HelmReleaseProps",
    "manifests.*": "ManifestsProps",
    clusterApi: "ClusterApiProps",
  };
}

/** One key of a `transform`. */
export interface TransformEntry {
  readonly path: Path;
  /** The Terraform type that it changes. Absent when the key means nothing. */
  readonly type?: string;
  /** The entry of the construct's own `transform`, unless the key is a Terraform type or address. */
  readonly part?: string;
  /** The one resource that it is for, if not for all. */
  readonly name?: string;
  readonly settings: AnyMap;
}

export interface TransformPlace {
  readonly transform: AnyMap;
  /** The keys that may stand here, without a name. */
  readonly choices: readonly string[];
  readonly entries: readonly TransformEntry[];
}

export function transformsIn(cluster: AnyMap): TransformPlace[] {
  return Object.entries(placesIn(cluster)).flatMap(([place, props]) =>
    mapsAt(cluster, place ? `${place}.transform` : "transform").map(({ path, map: transform }) => {
      const table = argumentTable();
      const parts = table.parts[props] ?? {};
      // Only the cluster's own reaches resources by their Terraform type.
      const choices = [...Object.keys(parts), ...(place ? [] : Object.keys(table.types))];
      const entries = Object.entries(transform).flatMap(([key, settings]): TransformEntry[] => {
        const [, target = "", name] = /^((?:data\.|provider\.)?[^.]*)(?:\.(.+))?$/s.exec(key) ?? [];
        const part = Object.hasOwn(parts, target) ? target : undefined;
        const type = part ? parts[part] : choices.find((choice) => choice === target);
        return isMap(settings) ? [{ path: [...path, key], type, part, name, settings }] : [];
      });
      return { transform, choices, entries };
    }),
  );
}

const CONDITIONS = [{ condition: "string", errorMessage: "string" }] as const;
const META_ARGUMENTS: BlockSchema = {
  dependsOn: "array",
  provider: "string",
  lifecycle: {
    createBeforeDestroy: "boolean",
    preventDestroy: "boolean",
    ignoreChanges: "any",
    replaceTriggeredBy: "array",
    precondition: CONDITIONS,
    postcondition: CONDITIONS,
  },
};

/** The parts whose resources are named by the keys of one setting. Synth judges the names of all others. */
const NAMED_BY: Readonly<Record<string, string>> = {
  nodeGroup: "nodeGroups",
  launchTemplate: "nodeGroups",
  nodePool: "nodePools",
};

/** The problem of an entry for one resource that is not among `names`. */
export function unmatchedEntry({ name, path, part, type }: TransformEntry, names: readonly string[]): Problem[] {
  if (name === undefined || names.includes(name)) return [];
  const message = `This cluster has no ${part ?? type} named ${quote(name)}, so these settings would have no effect.`;
  const fix = suggest(name, names, "Remove the name, or the whole key.");
  return [{ rule: "transform/no-such-resource", severity: "error", path, message, fix }];
}

export function checkTransforms(cluster: AnyMap): Problem[] {
  return transformsIn(cluster).flatMap(({ choices, entries }) =>
    entries.flatMap((entry) => {
      const { path, type, settings, part = "" } = entry;
      if (type === undefined) return unknownKey(String(path.at(-1)), path.slice(0, -1), choices);
      const setting = path.length === 2 ? NAMED_BY[part] : undefined;
      const unmatched = setting ? unmatchedEntry(entry, Object.keys(mapAt(cluster, setting))) : [];
      if (unmatched.length > 0) return unmatched;
      const meta =
        type === "module" ? { dependsOn: "array" as const } : type.startsWith("provider.") ? {} : META_ARGUMENTS;
      return checkArguments({ ...argumentTable().types[type], ...meta, $override: "object" }, settings, path);
    }),
  );
}
