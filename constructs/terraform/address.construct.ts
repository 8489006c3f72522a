import { TerraformStack, type TerraformElement } from "cdktf";
import { shortHash } from "../core/names";
import { refusal } from "../core/problem";
import { recordOwned } from "./stack-files.construct";

const owners = new WeakMap<TerraformStack, Map<string, string>>();

/**
 * Joins names into a Terraform name. `_` parts them, so a name that holds one, or anything that Terraform refuses,
 * gets a hash to keep it apart from its neighbours. Addresses are in users' state: never change the method.
 */
export function addressOf(names: readonly string[]): string {
  const address = names
    .map((name) => (/^[A-Za-z0-9-]+$/.test(name) ? name : `${name.replace(/[^A-Za-z0-9-]+/g, "-")}-${shortHash(name)}`))
    .join("_");
  return /^[A-Za-z]/.test(address) ? address : `_${address}`;
}

/** Gives an element its address. CDKTF would silently merge two elements that share one. */
export function claimAddress(element: TerraformElement, address: string): void {
  const stack = TerraformStack.of(element);
  const taken = owners.get(stack) ?? new Map<string, string>();
  owners.set(stack, taken);

  const key = `${element.constructor.name} ${address}`;
  const owner = taken.get(key);
  if (owner !== undefined) {
    throw refusal(
      "keelson/duplicate-address",
      `${element.node.path} and ${owner} would both be named "${address}" in Terraform. An address comes from a construct's own ID, not from its parents.`,
      "Give one of the two constructs another ID.",
    );
  }
  taken.set(key, element.node.path);
  element.overrideLogicalId(address);
  recordOwned(element);
}
