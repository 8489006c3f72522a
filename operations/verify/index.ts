import { mirrored } from "../../constructs/kubernetes/mirrors";
import type { FleetInput } from "../../stacks/fleet/input";
import { loadClusters } from "../live/clusters";
import { connect, type Access } from "../live/connect";
import { runChecks } from "./checks";
import { expectedOn } from "./expected";
import type { Finding, Status } from "./finding";
import { ScaleTest, type ScaleResult } from "./scale-test";
import { choosePool, PAUSE_IMAGE } from "./scale-test/workload";
import { surveyOf } from "./survey";

export interface VerifyOptions extends Access {
  /** The kubeconfig's context. By default, the one that leads to this cluster. */
  readonly context?: string;
  /** Whether a warning makes the result not `ok`. */
  readonly strict?: boolean;
  /** Makes Karpenter add nodes and remove them. This writes to the cluster, and costs money. */
  readonly scaleTest?: boolean;
  /** The NodePool to test. By default, the first untainted one. */
  readonly nodePool?: string;
  /** What each pod of the scale test requests. @default "1" */
  readonly cpu?: string;
  /** How long nodes may take to come, and to go. @default "10m" */
  readonly timeout?: string;
  /** Ends a test early. It still cleans up, and its status is `interrupted`. */
  readonly signal?: AbortSignal;
  /** Called with the checks, which only read, before any test starts. */
  readonly onChecks?: (checks: readonly Finding[]) => void;
  /** Called with each line of a test's progress. */
  readonly onProgress?: (line: string) => void;
}

export interface VerifyResult {
  readonly cluster: string;
  readonly context: string;
  readonly server: string;
  /** Whether no check failed or went unchecked, and every test passed. */
  readonly ok: boolean;
  readonly checks: readonly Finding[];
  readonly scaleTest?: ScaleResult;
}

/** Compares a running cluster with the fleet. It throws a `KeelsonError` for an invalid fleet or a cluster out of reach. */
export async function verify(
  file: string | FleetInput,
  name: string,
  options: VerifyOptions = {},
): Promise<VerifyResult> {
  const { fleet, clusters } = loadClusters(file, [name]);
  const [cluster] = clusters;
  const expected = expectedOn(fleet, cluster);
  const pool = options.scaleTest ? choosePool(expected, options.nodePool) : undefined;
  const connection = await connect(cluster, fleet.names, options, options.context);
  const { api, context, server } = connection;

  const checks = await runChecks(surveyOf(cluster, expected, connection));
  options.onChecks?.(checks);
  const image = mirrored(PAUSE_IMAGE, fleet.settings.mirrors.images);
  const scaleTest = pool && (await new ScaleTest(api, pool, { ...options, cpu: options.cpu ?? "1", image }).run());

  const failing: Status[] = options.strict ? ["failed", "unchecked", "warning"] : ["failed", "unchecked"];
  const ok = !checks.some(({ status }) => failing.includes(status)) && (scaleTest?.status ?? "passed") === "passed";
  return { cluster: name, context, server, ok, checks, scaleTest };
}
