// CDKTF's synth, without the work that a fleet has no use for. A test holds its output to that of a plain app.
import { App, Tokenization, type IManifest, type ResolveOptions } from "cdktf";
import { isMap, type AnyMap } from "../../constructs/core/maps";
import { KeelsonError } from "../../constructs/core/problem";
import { isToken } from "../../constructs/core/tokens";
import { HCL_REFUSAL } from "../../constructs/terraform/component.construct";
import { addClusterStacks } from "../add-cluster";
import type { CheckedCluster } from "../fleet/check-cluster";

/** Writes one cluster's stacks, in an app of their own. */
export function synthCluster(cluster: CheckedCluster, outdir: string): IManifest {
  const app = new App({ outdir, stackTraces: false });
  if (app.hclOutput) throw new KeelsonError([HCL_REFUSAL]);
  withShortcuts(() => {
    // Preparing resolves every token once more, to find references between stacks, and a fleet has none.
    for (const stack of addClusterStacks(app, cluster)) stack.prepareStack = () => {};
    app.synth();
  });
  // CDKTF's table of tokens keeps every stack for ever. Emptied, a stack costs next to nothing.
  for (const { node } of app.node.children) for (const child of node.children) node.tryRemoveChild(child.node.id);
  return app.manifest.buildManifest();
}

function withShortcuts(work: () => void): void {
  const { captureStackTrace } = Error;
  const { resolve } = Tokenization;
  // CDKTF records a stack trace for every token, whatever the app's settings.
  Error.captureStackTrace = () => {};
  // Its resolver builds a context for every key and value, and few of them hold a token.
  Tokenization.resolve = (value: unknown, options: ResolveOptions) =>
    resolveTokensIn(value, (token) => resolve(token, options));
  try {
    work();
  } finally {
    Error.captureStackTrace = captureStackTrace;
    Tokenization.resolve = resolve;
  }
}

function resolveTokensIn(value: unknown, resolve: (token: unknown) => unknown): unknown {
  if (typeof value !== "object" || value === null) return isToken(value) ? resolve(value) : value;
  if (Array.isArray(value)) {
    // A list token is a list whose one item is a marker.
    if (value.length === 1 && typeof value[0] !== "object" && isToken(value[0])) return resolve(value);
    return value.map((item) => resolveTokensIn(item, resolve)).filter((item) => item !== undefined);
  }
  if (!isMap(value)) return resolve(value);
  const resolved: AnyMap = {};
  for (const key of Object.keys(value)) {
    if (isToken(key)) return resolve(value);
    const item = resolveTokensIn(value[key], resolve);
    if (item !== undefined) resolved[key] = item;
  }
  return resolved;
}
