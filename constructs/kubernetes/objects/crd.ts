// Reads a CustomResourceDefinition, and validates objects against its schema as the API server would.
import {
  getOrInsert,
  isMap,
  isToken,
  listOf,
  mapAt,
  nearest,
  quote,
  valueAt,
  type AnyMap,
  type Finding,
  type Path,
} from "../../core";
import type { KubernetesObject } from "../fields";

export interface Definition {
  readonly group: string;
  readonly kind: string;
  readonly hasNamespace: boolean;
  /** The API versions that are served, each with a reader of its schema, which may be slow. A chart's summary has no schemas. */
  readonly served: ReadonlyMap<string, () => unknown>;
}

export function definitionIn(object: KubernetesObject): Definition | undefined {
  if (object.kind !== "CustomResourceDefinition") return undefined;
  const { group, names, scope, versions } = mapAt(object, "spec");
  const kind = valueAt(names, ["kind"]);
  if (typeof group !== "string" || typeof kind !== "string") return undefined;
  const served = (Array.isArray(versions) ? versions : [])
    .filter((version) => isMap(version) && version.served !== false)
    .map(({ name, schema }) => [`${group}/${name}`, () => valueAt(schema, ["openAPIV3Schema"])] as const);
  return { group, kind, hasNamespace: scope !== "Cluster", served: new Map(served) };
}

export interface SchemaFault extends Finding {
  /** Whether the API server would drop the field, and take the object. */
  readonly isDropped?: boolean;
  readonly isMissing?: boolean;
}

const OF_EVERY_OBJECT = ["apiVersion", "kind", "metadata"];
const TYPES: Readonly<Record<string, [noun: string, test: (value: unknown) => boolean]>> = {
  string: ["text", (value) => typeof value === "string"],
  integer: ["a whole number", Number.isInteger],
  number: ["a number", (value) => typeof value === "number"],
  boolean: ["true or false", (value) => typeof value === "boolean"],
  array: ["a list", Array.isArray],
  object: ["a map", isMap],
};

/**
 * Validates a value against a CRD's schema. It skips CEL rules, formats and choices among schemas, which are left to
 * the server.
 */
export function* schemaFaults(value: unknown, schema: unknown, path: Path = []): Iterable<SchemaFault> {
  // The server drops a null before it validates.
  if (!isMap(schema) || value === null || value === undefined || isToken(value)) return;
  const [noun, isOfType] = TYPES[String(schema.type)] ?? [];
  if (isOfType?.(value) === false) {
    const fix = noun === "text" && typeof value !== "object" ? "Put it in quotes." : `Write ${noun}.`;
    yield { path, message: `is not ${noun}`, fix };
  } else if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* schemaFaults(item, schema.items, [...path, index]);
  } else if (isMap(value)) {
    yield* fieldFaults(value, schema, path);
  } else if (Array.isArray(schema.enum) && !schema.enum.includes(value)) {
    yield { path, message: `cannot be ${quote(value)}`, fix: `Use ${listOf(schema.enum)}.` };
  } else if (typeof value === "string" && typeof schema.pattern === "string" && !mayMatch(schema.pattern, value)) {
    yield { path, message: `cannot be ${quote(value)}`, fix: `Write text that matches ${schema.pattern}.` };
  } else if (typeof value === "number" && (value < Number(schema.minimum) || value > Number(schema.maximum))) {
    const bound = value < Number(schema.minimum) ? `least ${schema.minimum}` : `most ${schema.maximum}`;
    yield { path, message: `cannot be ${value}`, fix: `Write at ${bound}.` };
  }
}

function* fieldFaults(map: AnyMap, schema: AnyMap, path: Path): Iterable<SchemaFault> {
  const properties = mapAt(schema, "properties");
  const isObject = path.length === 0 || schema["x-kubernetes-embedded-resource"] === true;
  const keepsAny = schema["x-kubernetes-preserve-unknown-fields"] === true || Boolean(schema.additionalProperties);
  for (const key of Array.isArray(schema.required) ? schema.required : []) {
    const { default: given, nullable } = mapAt(properties, key);
    const isAbsent = map[key] === undefined || (map[key] === null && !nullable);
    if (isAbsent && given === undefined)
      yield { path: [...path, key], message: "is required", fix: "Add it.", isMissing: true };
  }
  for (const [key, item] of Object.entries(map)) {
    if (isObject && (OF_EVERY_OBJECT.includes(key) || key === "status")) continue;
    if (Object.hasOwn(properties, key) || keepsAny) {
      yield* schemaFaults(item, valueAt(properties, [key]) ?? schema.additionalProperties, [...path, key]);
    } else if (item !== null && !isToken(key)) {
      const meant = nearest(key, Object.keys(properties));
      const fix = meant === undefined ? "Remove it." : `Did you mean ${quote(meant)}?`;
      yield { path: [...path, key], message: "is no field of it", fix, isDropped: true };
    }
  }
}

const sandbox = {};
const matches = new Map<string, boolean>();

/** Go's patterns have flags and classes that JavaScript reads otherwise, or not at all. */
function mayMatch(pattern: string, text: string): boolean {
  if (/\(\?[^:]|\[:|\\[pPAzQ]/.test(pattern)) return true;
  // Cached, because each match with a time limit starts a thread, and hundreds of alerts have the same "15m".
  return getOrInsert(matches, `${pattern}\0${text}`, () => {
    try {
      // Go matches in linear time, and JavaScript may not.
      return (require("node:vm") as typeof import("node:vm")).runInNewContext(
        "new RegExp(pattern).test(text)",
        Object.assign(sandbox, { pattern, text }),
        { timeout: 1000 },
      );
    } catch {
      return true;
    }
  });
}
