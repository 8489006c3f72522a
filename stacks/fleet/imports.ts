// `imports`: objects that exist already, for the next apply to take over.
import * as z from "zod";
import { literalName, text } from "../../constructs/core/fields";
import { valueAt, type AnyMap } from "../../constructs/core/maps";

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
