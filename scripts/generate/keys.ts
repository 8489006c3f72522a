// The fleet file's keys: zod gives their types and defaults, and their doc comments give the text.
import { isDeepStrictEqual } from "node:util";
import type ts from "typescript";
import * as z from "zod";
import { alternativesOf, checker, commentOf, inputTypeOf, ROOT } from "./types";

export interface JsonSchema {
  type?: string | string[];
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  required?: string[];
  [keyword: string]: unknown;
}

/** Keys whose comment is missing, or states another default than the schema's. */
export const faults: string[] = [];

function documented(file: string, name: string): JsonSchema {
  const schema = (require(`${ROOT}/${file}`) as Record<string, z.ZodType>)[name] as z.ZodType;
  const { $schema, ...json } = z.toJSONSchema(schema, { io: "input", target: "draft-7" }) as JsonSchema;
  // Through JSON, because zod shares one object among the places that use a schema.
  const copy = JSON.parse(JSON.stringify(json)) as JsonSchema;
  describe(copy, [inputTypeOf(file, name)], name);
  return copy;
}

function describe(schema: JsonSchema, unions: readonly ts.Type[], path: string): void {
  const all = unions.flatMap(alternativesOf);
  // Alternatives may give one key different meanings, so each is read from the type with its own keys.
  const keys = Object.keys(schema.properties ?? {});
  const alike = all.filter(
    (type) => type.getProperties().length === keys.length && keys.every((key) => type.getProperty(key)),
  );
  const types = keys.length > 0 && alike.length > 0 ? alike : all;
  for (const option of optionsOf(schema)) describe(option, types, path);
  if (schema.items)
    describe(
      schema.items,
      types.flatMap((type) => type.getNumberIndexType() ?? []),
      `${path}[]`,
    );
  if (typeof schema.additionalProperties === "object") {
    describe(
      schema.additionalProperties,
      types.flatMap((type) => type.getStringIndexType() ?? []),
      `${path}.*`,
    );
  }
  for (const [key, property] of Object.entries(schema.properties ?? {})) {
    const symbols = types.flatMap((type) => type.getProperty(key) ?? []);
    const { text, stated } = symbols.map(commentOf).find((comment) => comment.text) ?? { text: "" };
    property.description ??= text;
    if (!property.description) faults.push(`${path}.${key} has no doc comment.`);
    if ("default" in property && !states(stated, property.default)) {
      faults.push(`${path}.${key} defaults to ${JSON.stringify(property.default)}, and its comment says ${stated}.`);
    }
    describe(
      property,
      symbols.map((symbol) => checker.getTypeOfSymbol(symbol)),
      `${path}.${key}`,
    );
  }
}

function states(stated: string | undefined, actual: unknown): boolean {
  // An empty map or list goes without saying.
  if (stated === undefined) return typeof actual === "object" && Object.keys(actual ?? {}).length === 0;
  try {
    return isDeepStrictEqual(JSON.parse(stated), actual);
  } catch {
    return false;
  }
}

export function optionsOf(schema: JsonSchema): JsonSchema[] {
  return schema.anyOf ?? schema.oneOf ?? [];
}

export const SETTINGS = documented("stacks/fleet/settings.ts", "fleetSettingsSchema");
export const CLUSTERS = {
  eks: documented("stacks/eks/schema.ts", "newEksClusterSchema"),
  existingEks: documented("stacks/eks/schema.ts", "existingEksClusterSchema"),
  gke: documented("stacks/gke/schema.ts", "newGkeClusterSchema"),
  existingGke: documented("stacks/gke/schema.ts", "existingGkeClusterSchema"),
  kubernetes: documented("stacks/kubernetes/schema.ts", "kubernetesClusterSchema"),
};

/** The keys that are used up before a cluster meets its schema. */
export const STRUCTURE = {
  clusters: "The clusters, by their real names.",
  profiles: "Shared settings by name, for `extends`. A profile takes any key of a cluster.",
  extends: "The profile, or profiles, to start from. Later ones win.",
};
