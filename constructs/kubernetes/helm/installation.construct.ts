import { Release, type ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import { TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { formatProblem, quote, secondsOf } from "../../core";
import type { ManifestsSpec } from "./schema";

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

const HISTORY = 10;
const LONGEST_WAIT_KEY = "keelson:longest-wait";

/** Caps the time-out of every release in a scope, for credentials that expire. Call it before adding to the scope. */
export function limitWaits(scope: Construct, seconds: number): void {
  scope.node.setContext(LONGEST_WAIT_KEY, seconds);
}

/** The part of a `helm_release` that charts and manifests share. */
export function installation(scope: Construct, spec: Omit<ManifestsSpec, "objects">): Omit<ReleaseConfig, "chart"> {
  requireUniqueReleases(scope);
  const longestWait = (scope.node.tryGetContext(LONGEST_WAIT_KEY) as number | undefined) ?? Infinity;
  return {
    name: spec.name ?? scope.node.id,
    namespace: spec.namespace,
    createNamespace: spec.createNamespace && !/^(default|kube-system)$/.test(spec.namespace),
    wait: spec.wait,
    timeout: Math.min(secondsOf(spec.timeout), longestWait),
    takeOwnership: spec.adopt || undefined,
    // Lets the next apply go on from an install that failed or was cut off.
    upgradeInstall: true,
    // Without it the provider copies all values into `metadata`, where a plan shows them, sensitive or not.
    setWoRevision: 1,
    maxHistory: HISTORY,
  };
}
