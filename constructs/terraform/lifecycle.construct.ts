import { Lazy, TerraformElement, TerraformResource, TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { Component } from "./component.construct";
import { PLAN_GUARD } from "./read/configuration";
import { encode } from "./text.construct";

/** A stack's `removed` blocks. As an override they would replace an app's own, or be replaced by them. */
class Removed extends TerraformElement {
  readonly addresses: string[] = [];

  override toTerraform(): object {
    return { removed: this.addresses.sort().map((from) => ({ from, lifecycle: { destroy: false } })) };
  }
}

/** Makes Terraform drop a resource from its state, if it has one at this address, and leave the object as it is. */
export function forget(scope: Construct, address: string): void {
  const [stack, id] = [TerraformStack.of(scope), "keelson-removed"];
  ((stack.node.tryFindChild(id) as Removed | undefined) ?? new Removed(stack, id)).addresses.push(address);
}

/**
 * A terraform_data that is replaced when a member is added or removed. Terraform replaces it before it destroys a
 * member with `create_before_destroy`.
 */
class Succession extends Component {
  readonly members: TerraformResource[] = [];

  constructor(stack: TerraformStack, id: string) {
    super(stack, id);
    const record = this.add(TerraformResource, "", { terraformResourceType: "terraform_data" });
    const produce = (): string[] =>
      this.members.map((one) => `${one.terraformResourceType}.${one.friendlyUniqueId}`).sort();
    record.addOverride("input", PLAN_GUARD);
    for (const key of ["triggers_replace", "depends_on"]) record.addOverride(key, Lazy.anyValue({ produce }));
  }
}

/** Puts a resource in a group whose new members are made before those that have left the stack are destroyed. */
export function destroyAfterSuccessors(resource: TerraformResource, group: string): void {
  const stack = TerraformStack.of(resource);
  ((stack.node.tryFindChild(group) as Succession | undefined) ?? new Succession(stack, group)).members.push(resource);
}

interface PlanGuardProps {
  readonly count?: number;
  readonly preventDestroy: boolean;
  /** A change of these would replace the guard. */
  readonly triggers?: readonly string[];
}

/**
 * A terraform_data that fails any plan that would destroy it. Terraform's error shows only the address, so word the ID
 * as the fix. Once it is removed from the configuration, Terraform destroys it silently.
 */
export class PlanGuard extends Component {
  constructor(scope: Construct, id: string, { count, preventDestroy, triggers }: PlanGuardProps) {
    super(scope, id);
    const guard = this.add(TerraformResource, "", {
      terraformResourceType: "terraform_data",
      count,
      ...(preventDestroy && { lifecycle: { preventDestroy } }),
    });
    guard.addOverride("input", PLAN_GUARD);
    if (triggers) guard.addOverride("triggers_replace", encode(triggers));
  }
}

export const PROTECTION_GUARD = "apply-deletionProtection-false-first";

/** Stops the destroy of a stack that holds part of a protected cluster, and a change of `identity`, while planning. */
export function protect(scope: Construct, identity: readonly string[], alias?: string): void {
  const id = `${alias ? `${alias}-` : ""}${PROTECTION_GUARD}`;
  new PlanGuard(scope, id, { preventDestroy: true, triggers: identity });
}

/**
 * Makes the stack that looks a cluster up depend on the stack that makes it. With an `identity`, it gets the same
 * deletion protection.
 */
export function followStack(lookUp: Construct, made: Construct, identity?: readonly string[]): void {
  const stack = TerraformStack.of(lookUp);
  stack.addDependency(TerraformStack.of(made));
  if (identity) protect(stack, identity, lookUp.node.id === "cluster" ? undefined : lookUp.node.id);
}
