// What a resource's meta-arguments add to a change: `lifecycle` and `provisioner`.
import { isSame, listAt, mapAt } from "../../../constructs/core/differences";
import type { AnyMap } from "../../../constructs/core/maps";
import { ignoredFields, type Block, type Configuration } from "../../../constructs/terraform/read/configuration";
import type { Finding } from "../change";
import { resourceType } from "../known-types";
import { sealSecrets } from "../secrets";

export function lifecycleFindings(earlier: Block | undefined, block: Block): Finding[] {
  const findings: Finding[] = [];
  if (earlier && preventsDestroy(earlier) && !preventsDestroy(block)) {
    const risk = "Terraform may now destroy it.";
    findings.push({ effect: "update", path: "lifecycle.prevent_destroy", before: true, after: false, why: risk, risk });
  }
  const freed = (earlier ? ignoredFields(earlier) : []).filter((field) => !ignoredFields(block).includes(field));
  // A group's size is ignored or not as its limits say, and those are reported.
  if (earlier && freed.some((field) => field !== "scaling_config.desired_size")) {
    const risk = "Terraform stops ignoring these attributes, so it undoes whatever changed them: read the plan.";
    const [before, after] = [ignoredFields(earlier), ignoredFields(block)];
    findings.push({ effect: "update", path: "lifecycle.ignore_changes", before, after, why: risk, risk });
  }
  const [before, after] = [earlier, block].map((one) => sealSecrets({ steps: one?.config.provisioner }).steps);
  if (!isSame(before, after)) {
    const why = "A provisioner runs only when its resource is created or destroyed.";
    const risk =
      after === undefined ? {} : { risk: "A provisioner runs commands, and Keelson cannot tell what they do." };
    findings.push({ effect: earlier ? "update" : "create", path: "provisioner", before, after, why, ...risk });
  }
  return findings;
}

export function preventsDestroy({ config }: Block): boolean {
  return mapAt(config, "lifecycle").prevent_destroy === true;
}

/** Why the replacement of a resource will fail. */
export function deletionFails(block: Block, before: AnyMap, after: AnyMap, isNewFirst: boolean): string | undefined {
  const type = resourceType(block.type);
  const clashes = isNewFirst && type.hasUniqueName && after.name !== undefined && isSame(before.name, after.name);
  const clash =
    "It, or a resource that depends on it, has create_before_destroy. Terraform would create the replacement first, and its name is taken. Give it a new name, or destroy it first.";
  return type.deletionFails?.(before) ?? (clashes ? clash : undefined);
}

/** The addresses with `create_before_destroy`, and all that they depend on, to which Terraform extends it. */
export function replacedNewFirst({ blocks, aliases }: Configuration): Set<string> {
  const reached = new Set(
    [...blocks.values()]
      .filter(({ config }) => listAt(config, "lifecycle", "create_before_destroy").includes(true))
      .map(({ address }) => address),
  );
  // A set's iterator also visits what is added meanwhile.
  for (const address of reached) {
    const written = JSON.stringify(blocks.get(address)?.config ?? aliases.get(address));
    for (const name of written.match(/(?<![\w.-])(data\.)?[a-z]\w*\.[\w-]+/g) ?? []) {
      if (blocks.has(name) || aliases.has(name)) reached.add(name);
    }
  }
  return reached;
}
