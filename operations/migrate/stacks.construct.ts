import { App } from "cdktf";
import { inScratchFolder, type AnyMap } from "../../constructs/core";
import { addClusterStacks } from "../../stacks/add-cluster";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";

/** A cluster's Terraform JSON, by the stack's role. */
export function stacksOf(cluster: CheckedCluster): [role: string, json: AnyMap][] {
  return inScratchFolder("migrate", (outdir) =>
    addClusterStacks(new App({ outdir, stackTraces: false }), cluster).map((stack) => [
      stack.node.id.slice(cluster.name.length + 1),
      JSON.parse(JSON.stringify(stack.toTerraform())) as AnyMap,
    ]),
  );
}
