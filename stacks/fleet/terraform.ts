// `terraform` and `imports` in a fleet file: the user's own blocks, and the objects for the next apply to take over.
import * as z from "zod";
import { freeMap, literalName, text, type Issue } from "../../constructs/core/fields";
import { mapsAt, valueAt, type AnyMap } from "../../constructs/core/maps";
import type { Path } from "../../constructs/core/problem";
import type { Finding } from "../../constructs/core/rule";
import { nearest, quote } from "../../constructs/core/wording";

const label = literalName(
  /^[A-Za-z_][\w-]*$/,
  "a name that Terraform accepts",
  'Use letters, digits, "_" and "-", and start with a letter.',
);
const byName = z.record(label, freeMap);
const byTypeAndName = z.record(label, byName).optional();
const blockList = z.array(freeMap).optional();

const blocks = z.strictObject({
  /** Resources, by type and name. */
  resource: byTypeAndName,
  /** Data sources, by type and name. */
  data: byTypeAndName,
  /** Ephemeral resources, by type and name. */
  ephemeral: byTypeAndName,
  /** Modules by name. A local `source` starts at the fleet file's folder, and is copied into the stack. */
  module: byName.optional(),
  /** Outputs by name. */
  output: byName.optional(),
  /** Local values by name. */
  locals: z.record(label, z.unknown()).optional(),
  /** More providers, or aliases of Keelson's. */
  provider: z.record(label, z.union([freeMap, z.array(freeMap)])).optional(),
  /** Terraform's own settings. */
  terraform: z
    .strictObject({
      /** The source and version of each further provider. */
      required_providers: byName,
    })
    .optional(),
  /** `moved` blocks. */
  moved: blockList,
  /** `import` blocks. */
  import: blockList,
  /** `removed` blocks. */
  removed: blockList,
});
export type TerraformBlocks = z.output<typeof blocks>;

export const terraformSchema = z.strictObject({
  /** Blocks for the stack that makes the cluster. */
  infra: blocks.optional(),
  /** Blocks for the stack that holds what is on the cluster. */
  addons: blocks.optional(),
});
export type TerraformSpec = z.output<typeof terraformSchema>;

/** The modules whose source is a folder of the project. Paths start at the cluster. */
export function localModules(cluster: unknown): { path: Path; source: string }[] {
  return mapsAt(cluster, "terraform.*.module.*").flatMap(({ path, map: { source } }) =>
    typeof source === "string" && /^\.{1,2}\//.test(source) ? [{ path: [...path, "source"], source }] : [],
  );
}

/** Where each kind of named block stands in Terraform JSON, and what its address starts with. */
const NAMED = {
  "resource.*": "",
  "data.*": "data.",
  "ephemeral.*": "ephemeral.",
  module: "module.",
  output: "output.",
  locals: "local.",
  variable: "var.",
  "terraform.required_providers": "the requirement for the provider ",
};

/** The path of each named block, by its address. */
export function blocksIn(json: unknown): Map<string, Path> {
  return new Map(
    Object.entries(NAMED).flatMap(([pattern, prefix]) =>
      mapsAt(json, pattern).flatMap(({ path, map }) =>
        Object.keys(map).map((name): [string, Path] => [
          prefix + (pattern.endsWith("*") ? `${path[1]}.${name}` : name),
          [...path, name],
        ]),
      ),
    ),
  );
}

/** What to say of a reference to a block that a stack lacks. `known` holds the addresses that it has. */
export function unknownReference(address: string, role: string, known: readonly string[]): Issue {
  const meant = nearest(address, known);
  const define = address.startsWith("var.")
    ? 'Declare it under "variables".'
    : `Define it under terraform.${role}. What another stack makes is found with a data source.`;
  return {
    message: `This is used in the ${role} stack, which has no ${quote(address)}.`,
    fix: meant === undefined ? define : `Did you mean ${quote(meant)}? If not, d${define.slice(1)}`,
  };
}

/** What to say of a block, at `path` in a stack's JSON, that Keelson writes too. */
export function addressTaken(role: string, path: Path, what: string): Finding {
  const fixes: Record<string, string> = {
    terraform: 'Remove it. "providerVersions" sets the version.',
    provider: `Give yours an "alias" of its own. To change Keelson's, use "provider.${path[1]}" in "transform".`,
  };
  return {
    path: ["terraform", role, ...path],
    message: `Keelson writes ${what} in this stack already, and one of the two would be lost.`,
    fix: fixes[String(path[0])] ?? 'Give yours another name. To change Keelson\'s, use "transform".',
  };
}

const address = literalName(
  /^(module\.[\w-]+\..+|[a-z]\w*\.[\w-]+(\[.+\])?)$/,
  "a resource's address",
  'Write one such as "aws_eks_cluster.cluster".',
);
const ids = z.record(address, text(/^\S(.*\S)?$/, "an import ID", "Write the ID that the provider documents."));

export const importsSchema = z.strictObject({
  /** Import IDs by address, in the stack that makes the cluster. */
  infra: ids.optional(),
  /** Import IDs by address, in the stack that holds what is on the cluster. */
  addons: ids.optional(),
});

/** Adds `import` blocks to a stack's JSON. Terraform refuses one for a resource that is gone, so that one is left out. */
export function addImports(json: AnyMap, imports: Readonly<Record<string, string>>): void {
  const blocks = Object.entries(imports)
    .filter(([to]) => {
      const [first = "", name = ""] = to.split(/[.[]/);
      return valueAt(json, first === "module" ? ["module", name] : ["resource", first, name]) !== undefined;
    })
    .map(([to, id]) => ({ to, id }));
  if (blocks.length > 0) json.import = [json.import ?? [], blocks].flat();
}
