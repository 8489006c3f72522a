import { Release } from "@cdktf/provider-helm/lib/release";
import { TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { formatProblem } from "../../core/problem";
import { quote } from "../../core/wording";

const guarded = new WeakSet<TerraformStack>();

/** Fails the stack's synth if two of its constructs make one Helm release, which no construct can see by itself. */
export function requireUniqueReleases(scope: Construct): void {
  const stack = TerraformStack.of(scope);
  if (guarded.has(stack)) return;
  guarded.add(stack);
  stack.node.addValidation({ validate: () => clashesIn(stack) });
}

function clashesIn(stack: TerraformStack): string[] {
  const owners = new Map<string, string>();
  return stack.node.findAll().flatMap((release) => {
    if (!(release instanceof Release)) return [];
    const { nameInput: name, namespaceInput: namespace = "default", provider, node } = release;
    const key = JSON.stringify([provider?.alias, namespace, name]);
    const owner = owners.get(key);
    owners.set(key, node.path);
    if (owner === undefined) return [];
    return formatProblem({
      rule: "order/duplicate-release",
      severity: "error",
      path: [],
      message: `${owner} and ${node.path} both make the Helm release ${quote(name)} in ${quote(namespace)}, so each apply would overwrite one with the other.`,
      fix: "Rename or remove one. If they are for two clusters, give each its own stack, or its own provider through `transform`.",
    });
  });
}
