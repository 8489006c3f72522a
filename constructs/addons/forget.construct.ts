import { Lazy, TerraformStack } from "cdktf";
import type { Construct } from "constructs";

const forgotten = new WeakMap<TerraformStack, string[]>();

/** Makes Terraform drop a release from its state, if it has one by this name, and leave its objects running. */
export function forgetRelease(scope: Construct, address: string): void {
  const stack = TerraformStack.of(scope);
  const addresses = forgotten.get(stack) ?? [];
  if (addresses.length === 0) {
    forgotten.set(stack, addresses);
    const produce = (): unknown =>
      [...addresses].sort().map((name) => ({ from: `helm_release.${name}`, lifecycle: { destroy: false } }));
    stack.addOverride("removed", Lazy.anyValue({ produce }));
  }
  addresses.push(address);
}
