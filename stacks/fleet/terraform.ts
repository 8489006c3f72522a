// `terraform` in a fleet file: the user's own blocks, in Terraform's JSON syntax.
import * as z from "zod";
import { freeMap, literalName } from "../../constructs/core/fields";
import { mapsAt } from "../../constructs/core/maps";
import type { Path } from "../../constructs/core/path";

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
