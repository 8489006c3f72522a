import { App, type IManifest } from "cdktf";
import { KeelsonError } from "../../constructs/core/problem";
import { HCL_REFUSAL } from "../../constructs/terraform/component.construct";
import { addClusterStacks } from "../add-cluster";
import { SOLE_CLUSTER } from "../cluster-stack.construct";
import type { CheckedCluster } from "../fleet/check-cluster";

/** Writes one cluster's stacks, in an app of their own. A test holds the output to that of a plain app. */
export function synthCluster(cluster: CheckedCluster, outdir: string): IManifest {
  const app = new App({ outdir, stackTraces: false, context: { [SOLE_CLUSTER]: true } });
  if (app.hclOutput) throw new KeelsonError([HCL_REFUSAL]);
  withoutStackTraces(() => {
    addClusterStacks(app, cluster);
    app.synth();
  });
  // CDKTF's table of tokens keeps every stack for ever. Emptied, a stack costs next to nothing.
  for (const { node } of app.node.children) for (const child of node.children) node.tryRemoveChild(child.node.id);
  return app.manifest.buildManifest();
}

/** CDKTF records a stack trace for every token, whatever the app's settings. */
function withoutStackTraces(work: () => void): void {
  const { captureStackTrace } = Error;
  Error.captureStackTrace = () => {};
  try {
    work();
  } finally {
    Error.captureStackTrace = captureStackTrace;
  }
}
