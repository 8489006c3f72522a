import type { ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { Construct } from "constructs";
import { secondsOf } from "../../core/fields";
import type { ManifestsSpec } from "./schema";
import { requireUniqueReleases } from "./unique-releases.construct";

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
