import { mirrored } from "../../constructs/kubernetes/mirrors";
import { hasUnknown } from "../../constructs/terraform/read/unknown";
import type { FleetInput } from "../../stacks/fleet/input";
import { connect, loadClusters, type Access } from "../live/connect";
import { awsCli, type AwsSettings } from "../live/program";
import { runChecks } from "./checks";
import { interruptionTest, type InterruptionResult } from "./drills/interruption";
import { scaleTest, type ScaleResult } from "./drills/scale";
import { choosePool, PAUSE_IMAGE } from "./drills/workload";
import { expectedOn, type Expected } from "./expected";
import { verifyTarget, type Status, type VerifyFinding } from "./finding";
import { karpenterQueue } from "./workloads";

export interface VerifyOptions extends Access {
  /** The kubeconfig's context. By default, the one that leads to this cluster. */
  readonly context?: string;
  /** Whether a warning makes the result not `ok`. */
  readonly strict?: boolean;
  /** Makes Karpenter add nodes and remove them. This writes to the cluster, and costs money. */
  readonly scaleTest?: boolean;
  /** Launches one node, and times what Karpenter does after a Spot interruption warning about it. This costs money too. */
  readonly interruptionTest?: boolean;
  /** The NodePool to test. By default, the first untainted one. */
  readonly nodePool?: string;
  /** What each pod of the scale test requests. @default "1" */
  readonly cpu?: string;
  /** How long nodes may take to come, and to go. @default "10m" */
  readonly timeout?: string;
  /** Ends a test early. It still cleans up, and its status is `interrupted`. */
  readonly signal?: AbortSignal;
  /** Called with the checks, which only read, before any test starts. */
  readonly onChecks?: (checks: readonly VerifyFinding[]) => void;
  /** Called with each line of a test's progress. */
  readonly onProgress?: (line: string) => void;
}

export interface VerifyResult {
  readonly cluster: string;
  readonly context: string;
  readonly server: string;
  /** Whether no check failed or went unchecked, and every test passed. */
  readonly ok: boolean;
  readonly checks: readonly VerifyFinding[];
  readonly scaleTest?: ScaleResult;
  readonly interruptionTest?: InterruptionResult;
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
  const toScale = options.scaleTest ? choosePool(expected, "scale", options.nodePool) : undefined;
  const toCopy = options.interruptionTest ? choosePool(expected, "interruption", options.nodePool) : undefined;
  const connection = await connect(cluster, fleet.names, options, options.context);
  const { api, context, server } = connection;

  const target = verifyTarget(cluster, expected, connection);
  const checks = await runChecks(target);
  options.onChecks?.(checks);

  const drill = { ...options, image: mirrored(PAUSE_IMAGE, fleet.settings.mirrors.images) };
  const scaled = toScale && (await scaleTest(api, toScale, { ...drill, cpu: options.cpu ?? "1" }));
  const aws = awsCli(
    awsIdentity(expected),
    { area: "verify", to: "read the EventBridge rules and reach the queue" },
    options.signal,
  );
  const interrupted =
    toCopy && (await interruptionTest(api, toCopy, { ...drill, aws, queueName: () => karpenterQueue(target) }));

  const failing: Status[] = options.strict ? ["failed", "unchecked", "warning"] : ["failed", "unchecked"];
  const ok =
    !checks.some(({ status }) => failing.includes(status)) &&
    [scaled, interrupted].every((test) => test === undefined || test.status === "passed") &&
    !(options.strict && interrupted?.warnings.length);
  return { cluster: name, context, server, ok, checks, scaleTest: scaled, interruptionTest: interrupted };
}

/** Whom the stack's provider acts as. What only Terraform knows of that is left to the AWS CLI's environment. */
function awsIdentity({ awsProvider }: Expected): AwsSettings {
  return Object.fromEntries(Object.entries(awsProvider).filter(([, value]) => !hasUnknown(value)));
}
