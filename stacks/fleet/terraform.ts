// `terraform` and `imports` in a fleet file: the user's own blocks, and the objects for the next apply to take over.
import * as z from "zod";
import { mapAt } from "../../constructs/core/differences";
import { freeMap, literalName, text } from "../../constructs/core/fields";
import { mapLeaves, mapsAt, valueAt, type AnyMap } from "../../constructs/core/maps";
import type { Path } from "../../constructs/core/problem";
import { referencesIn } from "../../constructs/terraform/read/template";
import { argumentTable } from "../../constructs/terraform/transform";
import type { FleetCluster } from "./cluster-kind";
import { codeIn, hasMetExpression, partsOf, referenceOf } from "./intrinsics";
import { transformsIn } from "./transform";

const label = literalName(
  /^[A-Za-z_][\w-]*$/,
  "a name that Terraform accepts",
  'Use letters, digits, "_" and "-", and start with a letter.',
);
const byName = z.record(label, freeMap);
const byTypeAndName = z.record(label, byName).optional();
const blockList = z.array(freeMap).optional();

const blocks = z.strictObject({
  /** `.tf` files, or folders of them, from this file's folder. They are copied into the stack. */
  files: z.array(z.string()).optional(),
  /** Resources, by type and name. */
  resource: byTypeAndName,
  /** Data sources, by type and name. */
  data: byTypeAndName,
  /** Ephemeral resources, by type and name. */
  ephemeral: byTypeAndName,
  /** Modules by name. A local `source` starts at this file's folder, and is copied into the stack. */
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

/** What the forms in a value refer to, and in code also its `${…}`, such as `var.size` and `aws_vpc.main`. */
function addressesIn(value: unknown, path: Path, isCode: boolean): string[] {
  const templates: string[] = [];
  const add = (leaf: unknown, at: Path): void => {
    for (const part of typeof leaf === "string" ? [referenceOf([leaf]), ...partsOf(leaf)] : [referenceOf(leaf)]) {
      if (typeof part === "object" && part.form !== "$cluster")
        templates.push(`\${${part.form === "$variable" ? "var." : ""}${part.text}}`);
    }
    if (isCode) templates.push(codeIn(leaf, at));
  };
  mapLeaves(value, add, path);
  return templates.flatMap(referencesIn);
}

/** A sensitive variable that a setting takes, by itself or through a text among its stack's `locals`. */
export function sensitiveIn({ spec, fleet }: FleetCluster<unknown>, role: string, value: unknown): string | undefined {
  const used = new Set(addressesIn(value, [], false));
  for (const address of used) {
    const local = valueAt(spec, ["terraform", role, "locals", address.replace(/^local\./, "")]);
    if (typeof local === "string") for (const more of addressesIn(local, [], true)) used.add(more);
  }
  return Object.keys(fleet.variables).find((name) => fleet.variables[name]?.sensitive && used.has(`var.${name}`));
}

/** Whether the settings name something that only the built stacks can show to be there, or to be free. */
export function namesBuiltBlocks({ spec, fleet }: FleetCluster<unknown>): boolean {
  const entries = transformsIn(mapAt(spec)).flatMap((place) => place.entries);
  const mayClash = ({ map: own }: { map: AnyMap }): boolean =>
    own.provider !== undefined ||
    [...blocksIn(own)].some(
      ([address, [kind]]) =>
        !/^(resource|data)$/.test(String(kind)) ||
        Object.hasOwn(argumentTable().types, address.replace(/\.[^.]*$/, "")),
    );
  const refersOut = (path: Path, isCode: boolean): boolean => {
    // The cluster's other settings may be written into both stacks.
    const isOfAddons = /^(releases|manifests|addons|workloadRoles)$/.test(String(path[0]));
    const blocks = path[0] === "terraform" ? valueAt(spec, path) : isOfAddons && mapAt(spec, "terraform", "addons");
    const own = blocksIn({ ...mapAt(blocks), variable: fleet.variables });
    return addressesIn(valueAt(spec, path), path, isCode).some((address) => !own.has(address));
  };
  const stacks = mapsAt(spec, "terraform.*");
  return (
    mapsAt(spec, "imports.*").length > 0 ||
    entries.some(({ name }) => name !== undefined) ||
    stacks.some(mayClash) ||
    [...stacks, ...entries].some(({ path }) => refersOut(path, true)) ||
    (hasMetExpression() && Object.keys(mapAt(spec)).some((key) => key !== "terraform" && refersOut([key], false)))
  );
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
