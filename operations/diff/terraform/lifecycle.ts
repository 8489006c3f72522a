// What a resource's meta-arguments add to a change: `lifecycle` and `provisioner`.
import { closure, isSame, isWithin, listAt, mapAt, touches, type AnyMap } from "../../../constructs/core";
import { attributeValues, defaultCondition, isInForce, keptValues } from "../../../constructs/terraform/hazards";
import { ignoredFields, type Block, type Configuration } from "../../../constructs/terraform/read/configuration";
import type { KeptSetting, ResourceEdit, Verdict } from "../../../constructs/terraform/resource-type";
import type { ResourceFinding } from "../change";
import { resourceType } from "../known-types";
import { sealSecrets } from "./documents";

export function lifecycleFindings(earlier: Block | undefined, block: Block): ResourceFinding[] {
  const findings: ResourceFinding[] = [];
  if (earlier && preventsDestroy(earlier) && !preventsDestroy(block)) {
    const risk = "Terraform may now destroy it.";
    findings.push({ effect: "update", path: "lifecycle.prevent_destroy", before: true, after: false, why: risk, risk });
  }
  const freed = (earlier ? ignoredFields(earlier) : []).filter((field) => !ignoredFields(block).includes(field));
  // A group's size is ignored or not as its limits say, and those are reported. A postcondition let nothing else change.
  if (earlier && freed.some((field) => field !== "scaling_config.desired_size" && !guardOf(earlier, field))) {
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

/** The postcondition that reads a field. */
function guardOf({ config }: Block, field: string): AnyMap | undefined {
  return listAt(config, "lifecycle", "postcondition")
    .map((one) => mapAt(one))
    .find(({ condition }) =>
      String(condition)
        .replace(/\[(\d+|\*)\]/g, "")
        .match(/self\.[\w.]+/g)
        ?.some((read) => isWithin(read, `self.${field}`)),
    );
}

/** The guarded settings that an edit takes out of the configuration. */
function droppedSettings({ block, before, after, difference }: ResourceEdit): KeptSetting[] {
  const conditions = listAt(block.config, "lifecycle", "postcondition").map((one) => mapAt(one).condition);
  return (resourceType(block.type).kept?.(after) ?? []).filter(
    (setting) =>
      conditions.includes(defaultCondition(setting)) &&
      keptValues(before, setting).length > 0 &&
      touches(difference, setting.attribute.replace(/\.\d+/, "")),
  );
}

/** Why Terraform will stop at a postcondition: a setting outlasts its key, or an attribute that it ignores should change. */
export function stoppedBy(edit: ResourceEdit): string | undefined {
  const { block, before, difference } = edit;
  const dropped = droppedSettings(edit);
  if (dropped.length > 0) {
    const inForce = dropped.filter((setting) => isInForce(before, setting));
    return inForce.map(({ message }) => message).join(" ") || undefined;
  }
  // Terraform ignores only what the state has.
  const field = ignoredFields(block).find(
    (one) => touches(difference, one) && attributeValues(edit, one)[0].length > 0,
  );
  const message = field && guardOf(block, field)?.error_message;
  // The values in a message are known only to Terraform.
  return message ? String(message).replace(/\$\{.*?\}/g, "…") : undefined;
}

/** The verdict on an edit that the provider does not make, and that a postcondition watches over. */
export function judgeGuarded(edit: ResourceEdit): Verdict | undefined {
  if (droppedSettings(edit).length === 0 && stoppedBy(edit) === undefined) return undefined;
  return { effect: "update", why: "The provider keeps the old value." };
}

export function preventsDestroy({ config }: Block): boolean {
  return mapAt(config, "lifecycle").prevent_destroy === true;
}

/** Why a replacement that comes first will fail. */
export function nameClash(block: Block, before: AnyMap, after: AnyMap, isNewFirst: boolean): string | undefined {
  const type = resourceType(block.type);
  const clashes = isNewFirst && type.hasUniqueName && after.name !== undefined && isSame(before.name, after.name);
  const clash =
    "It, or a resource that depends on it, has create_before_destroy. Terraform would create the replacement first, and its name is taken. Give it a new name, or destroy it first.";
  return clashes ? clash : undefined;
}

/** The addresses with `create_before_destroy`, and all that they depend on, to which Terraform extends it. */
export function replacedNewFirst({ blocks, aliases }: Configuration): Set<string> {
  const starts = [...blocks.values()]
    .filter(({ config }) => listAt(config, "lifecycle", "create_before_destroy").includes(true))
    .map(({ address }) => address);
  return closure(starts, (address) => {
    const written = JSON.stringify(blocks.get(address)?.config ?? aliases.get(address));
    const names = written.match(/(?<![\w.-])(data\.)?[a-z]\w*\.[\w-]+/g) ?? [];
    return names.filter((name) => blocks.has(name) || aliases.has(name));
  });
}
