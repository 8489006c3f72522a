// Writes how the arguments of the default aws and google providers differ from those of the prebuilt bindings, and what
// `keelson migrate` must know to write any of their resources, or the kubernetes provider's, from a state.
// In a folder that requires all three, at the versions in constructs/core/versions.ts, and after `npm run generate`:
//   terraform providers schema -json > schema.json
//   npx tsx scripts/provider-arguments.ts schema.json
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROVIDER_VERSIONS } from "../constructs/core";
import {
  argumentTable,
  blockIn,
  camelCase,
  type BlockSchema,
  type Changes,
  type Shape,
} from "../constructs/terraform/transform";

interface Attribute extends Partial<
  Record<"optional" | "required" | "computed" | "deprecated" | "sensitive", boolean>
> {
  type?: unknown;
  nested_type?: unknown;
}
interface Block {
  deprecated?: boolean;
  attributes?: Record<string, Attribute>;
  block_types?: Record<string, { block: Block; nesting_mode: string; max_items?: number }>;
}
type Schemas = Record<string, { block: Block } | undefined>;
interface ProviderSchema {
  provider: { block: Block };
  resource_schemas: Schemas;
  data_source_schemas: Schemas;
}

const TABLE = join(__dirname, "../constructs/terraform/current-arguments.json");
const MARKS = join(__dirname, "../operations/migrate/attribute-marks.json");
const SCALARS: Record<string, Shape> = { string: "string", number: "number", bool: "boolean" };

/** A type is a name, or a pair such as `["list", "string"]`. */
function shapeOf(type: unknown): Shape {
  if (!Array.isArray(type)) return SCALARS[String(type)] ?? "any";
  const [kind, item] = type as [string, unknown];
  if (kind === "map") return "object";
  if (kind === "object")
    return Object.fromEntries(Object.entries(item as object).map(([name, one]) => [name, shapeOf(one)]));
  const shape = shapeOf(item);
  return typeof shape === "object" && !Array.isArray(shape) ? [shape as BlockSchema] : "array";
}

/** As a binding has it: a block that occurs once at most is a map. */
function argumentsOf({ attributes = {}, block_types: blocks = {} }: Block): BlockSchema {
  return Object.fromEntries([
    ...Object.entries(attributes).flatMap(([name, one]) =>
      one.optional || one.required ? [[name, shapeOf(one.type)]] : [],
    ),
    ...Object.entries(blocks).map(([name, { block, nesting_mode: mode, max_items: most }]) => [
      name,
      mode === "single" || most === 1 ? argumentsOf(block) : [argumentsOf(block)],
    ]),
  ]) as BlockSchema;
}

function changesOf(bound: BlockSchema, current: BlockSchema): Changes {
  // A binding adds "Attribute" to a name that its language reserves.
  const boundName = (name: string): string | undefined =>
    [camelCase(name), `${camelCase(name)}Attribute`].find((one) => Object.hasOwn(bound, one));
  const kept = Object.keys(current).map(boundName);
  const changes: Record<string, Changes[string]> = {};
  for (const [name, shape] of Object.entries(current)) {
    const old = bound[boundName(name) ?? ""];
    const [before, after] = [blockIn(old), blockIn(shape)];
    if (old === undefined) changes[name] = shape;
    if (!before || !after) continue;
    const inner = changesOf(before, after);
    if (Object.keys(inner).length > 0) changes[name] = inner;
  }
  for (const name of Object.keys(bound)) if (!kept.includes(name) && name !== "alias") changes[name] = null;
  return changes;
}

const { provider_schemas: schemas } = JSON.parse(readFileSync(process.argv[2] ?? "schema.json", "utf8")) as {
  provider_schemas: Record<string, ProviderSchema>;
};
const providers = (["aws", "google"] as const).map((name) => {
  const {
    provider,
    resource_schemas: resources,
    data_source_schemas: data,
  } = schemas[`registry.terraform.io/hashicorp/${name}`] as ProviderSchema;
  const lines = Object.entries(argumentTable().types).flatMap(([type, bound]) => {
    const schema = type === `provider.${name}` ? provider : (resources[type] ?? data[type.replace(/^data\./, "")]);
    const changes = schema ? changesOf(bound, argumentsOf(schema.block)) : {};
    return Object.keys(changes).length > 0 ? [`      "${type}": ${JSON.stringify(changes)}`] : [];
  });
  const { cdktf } = require(`@cdktf/provider-${name}/package.json`) as { cdktf: { provider: { version: string } } };
  const versions = `"binding": "${cdktf.provider.version}",\n    "current": "${PROVIDER_VERSIONS[name]}"`;
  return `  "${name}": {\n    ${versions},\n    "types": {\n${lines.join(",\n")}\n    }\n  }`;
});
writeFileSync(TABLE, `{\n${providers.join(",\n")}\n}\n`);

/** See `attributeMarks` in operations/migrate/blocks.ts. */
function marksOf({ attributes = {}, block_types: blocks = {} }: Block, above = ""): string[] {
  const own = Object.entries(attributes).flatMap(([name, one]) => {
    const field = above + name;
    if (/^(id|arn|tags_all)$/.test(field)) return [];
    if (!(one.optional || one.required) || (one.deprecated && one.computed)) return `-${field}`;
    const isObject = one.nested_type !== undefined || JSON.stringify(one.type).includes('"object"');
    return [
      ...(one.required && /^(number|bool)$/.test(String(one.type)) ? [`!${field}`] : []),
      ...(one.sensitive ? [`*${field}`] : []),
      ...(isObject ? [`=${field}`] : []),
    ];
  });
  const nested = Object.entries(blocks).flatMap(([name, { block }]) =>
    block.deprecated ? `-${above}${name}` : marksOf(block, `${above}${name}.`),
  );
  return [...own, ...nested];
}

const marked = ["aws", "google", "kubernetes"].flatMap((name) =>
  Object.entries(schemas[`registry.terraform.io/hashicorp/${name}`]?.resource_schemas ?? {}).flatMap(
    ([type, schema]) => {
      const marks = marksOf(schema?.block ?? {}).join(" ");
      // A few types, such as those of WAF, nest into megabytes. They are not carried.
      return marks.length > 2500 ? [] : `  "${type}": "${marks}"`;
    },
  ),
);
writeFileSync(MARKS, `{\n${marked.join(",\n")}\n}\n`);
