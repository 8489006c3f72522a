// removed.tf: how an old configuration lets go of what moved, and keeps the rest.
import { groupBy } from "../../constructs/core";
import { printFile, type Item } from "../../constructs/terraform/hcl/syntax";
import { asCode, type StateResource } from "../../constructs/terraform/migration";
import { aliasOf, freeAddress, resourceBody, resourceHeader } from "./blocks";
import { HELPER, HOLDS_DATA } from "./carried-types";
import type { StateInventory } from "./draft";
import type { Secrets } from "./secrets";
import { attributeMarks, withoutKeys } from "./state";

export interface Removal {
  readonly text: string;
  /** The blocks to delete from the old configuration. */
  readonly blocks: readonly string[];
  /** What stays although its block goes, with its address from then on. */
  readonly rehomed: ReadonlyMap<StateResource, string>;
  /** The objects that go with their block, and that nothing manages afterwards. */
  readonly unmanaged: readonly StateResource[];
  /** What goes and stands for no object. */
  readonly dropped: readonly StateResource[];
}

const HEADER = `# Written by keelson migrate. It needs Terraform 1.7 or later, or OpenTofu 1.10 or later.
# Delete each block that is named below in the same change that adds this file, and never before:
# without this file, Terraform would destroy those objects.`;
const REHOMED = `# These stay with this configuration, though the block that made them goes. Keep them when you delete the rest.`;

/**
 * A `removed` block takes no instance key, and nothing can be deleted from a published module. So a whole resource or
 * module is let go, and whatever in it stays is moved out first, to a block of its own. `managed` is one state's.
 */
export function handOver(
  managed: readonly StateResource[],
  moved: ReadonlySet<StateResource>,
  { inventory, secrets, file }: { inventory: StateInventory; secrets: Secrets; file: string },
): Removal {
  // While anything stays, it may be named after a random suffix.
  const isEmptied = managed.every((one) => moved.has(one) || HELPER.test(one.type));
  const going = [...groupBy(managed, (one) => inventory.blockOf(one))].filter(
    ([, resources]) => isEmptied || resources.some((one) => moved.has(one)),
  );
  const others = going.flatMap(([, resources]) => resources.filter((one) => !moved.has(one)));

  const addresses = new Set(managed.map(({ address }) => withoutKeys(address)));
  const rehomed = new Map<StateResource, string>();
  const written: Item[] = [];
  for (const resource of others.filter(({ type }) => type !== "kubernetes_manifest" && attributeMarks(type))) {
    const [address, alias] = [freeAddress(resource, addresses), aliasOf(resource)];
    rehomed.set(resource, address);
    const body = resourceBody(resource, {
      declare: (value) => secrets.declare(value, file, address.replace(/^\w+\./, "")),
      provider: alias && `${resource.type.split("_")[0]}.${alias}`,
      preventDestroy: HOLDS_DATA.test(resource.type),
    });
    written.push(block("moved", { from: asCode(resource.address), to: address }), {
      header: resourceHeader(address),
      body,
    });
  }
  for (const { name, type } of secrets.variables.filter((one) => one.file === file))
    written.push(block(`variable "${name}"`, { type, sensitive: "true" }));

  const blocks = going.map(([address]) => address).sort();
  const removals = blocks.map((from) => block("removed", { from }, block("lifecycle", { destroy: "false" })));
  return {
    text: `${HEADER}\n\n${printFile(removals)}${written.length > 0 ? `\n${REHOMED}\n\n${printFile(written)}` : ""}`,
    blocks,
    rehomed,
    dropped: others.filter(({ type }) => HELPER.test(type)),
    unmanaged: others.filter((one) => !rehomed.has(one) && !HELPER.test(one.type)),
  };
}

function block(header: string, codes: Record<string, string>, ...blocks: Item[]): Item {
  return { header, body: [...Object.entries(codes).map(([name, code]) => ({ name, code })), ...blocks] };
}
