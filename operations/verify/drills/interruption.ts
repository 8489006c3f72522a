import { count } from "../../../constructs/core";
import type { Api } from "../../live/api";
import type { AwsCli } from "../../live/program";
import { field, namespacedName, titleOf, TYPES, type LiveObject } from "../../live/objects";
import { Drill, isRegistered, Stop, tenantsOf, type DrillOptions, type DrillResult } from "./drill";
import { checkRoute, eventAbout, findQueue, type Queue } from "./event-route";
import { drillName, privateCopy, workloadFor, type DrillWorkload } from "./workload";

const NOTICE_SECONDS = 120;
const NOT_TESTED =
  "Delivery from EventBridge to the queue, with the conditions of the queue's policy and its KMS key. " +
  "EventBridge accepts events with an aws.* source only from AWS, so the warning goes straight to the queue.";

export interface InterruptionOptions extends DrillOptions {
  readonly aws: AwsCli;
  /** The name of the queue that the running controller reads, if any. */
  readonly queueName: () => Promise<string | undefined>;
}

interface Observations {
  /** The ARN of the queue that the controller reads. */
  queue: string | null;
  /** The EventBridge rules that deliver a Spot interruption warning to it. */
  rules: readonly string[];
  node: string | null;
  instanceId: string | null;
  /** The node that the pod moved to. */
  replacement: string | null;
  /** From the warning until Karpenter began to remove the node. */
  noticedSeconds: number | null;
  /** From the warning until the pod had left the node. */
  drainedSeconds: number | null;
  /** From the warning until the pod ran on another node. */
  replacedSeconds: number | null;
  warnings: string[];
}

export interface InterruptionResult extends DrillResult, Readonly<Observations> {
  /** The NodePool that the test's own was copied from. */
  readonly nodePool: string;
  /** The hop that no drill can exercise. */
  readonly notTested: string;
}

/** Checks the EventBridge rules, launches one node, sends a Spot interruption warning about it, and times what follows. */
export async function interruptionTest(
  api: Api,
  pool: LiveObject,
  options: InterruptionOptions,
): Promise<InterruptionResult> {
  const { aws, signal } = options;
  const seen: Observations = {
    queue: null,
    rules: [],
    node: null,
    instanceId: null,
    replacement: null,
    noticedSeconds: null,
    drainedSeconds: null,
    replacedSeconds: null,
    warnings: [],
  };
  const name = drillName("interruption");
  const workloadOn = (copy: LiveObject): DrillWorkload => workloadFor(name, copy, { ...options, cpu: "100m" });
  const planned = privateCopy(name, pool);
  const drill = new Drill(api, planned, workloadOn(planned), options);

  const checkQueue = async (): Promise<Queue> => {
    const queueName = await options.queueName();
    if (!queueName)
      throw new Stop(["No running Karpenter controller reads a queue, so none learns of an interruption."]);
    drill.say(`Checking the EventBridge rules of the queue ${queueName}.`);
    const queue = await findQueue(aws, queueName);
    seen.queue = queue.arn;
    const { rules, warnings } = await checkRoute(aws, queue);
    seen.rules = rules;
    seen.warnings.push(...warnings);
    return queue;
  };

  const launch = async (): Promise<void> => {
    // The live pool, because the file's may hold values that only Terraform knows.
    const live = await api.get(pool, pool.metadata);
    if (live === undefined) throw new Stop([`${titleOf(pool)} is missing.`]);
    const copy = privateCopy(name, live);
    const { namespace, deployment } = workloadOn(copy);
    drill.say(`Launching one node from ${name}, a copy of the NodePool ${pool.metadata.name}.`);
    const uid = field<string>(await drill.create(namespace), "metadata.uid");
    // So that after a kill, deleting the namespace removes the pool and its nodes too.
    const owner = { ...TYPES.namespace, name, uid };
    await drill.create({ ...copy, metadata: { name, ownerReferences: [owner] } });
    await drill.create(deployment);
    await drill.scale(1);
  };

  const result = await drill.run(async () => {
    const queue = await checkQueue();
    await launch();
    const { claim, node, instanceId } = await awaitNode(drill);
    Object.assign(seen, { node, instanceId });

    const others = (await tenantsOf(api, node)).filter(({ metadata }) => metadata.namespace !== name);
    if (others.length > 0) {
      const names = others.map(({ metadata }) => namespacedName(metadata)).join(", ");
      throw new Stop([`The test node holds ${names}, which tolerate every taint, so it was not interrupted.`]);
    }
    signal?.throwIfAborted();
    drill.say(`Sending a Spot interruption warning about ${instanceId} (${node}).`);
    await aws("sqs send-message", {
      QueueUrl: queue.url,
      MessageBody: JSON.stringify(eventAbout("spot", instanceId, queue)),
    });
    await awaitReplacement(drill, claim, seen);
    if ((seen.drainedSeconds ?? 0) > NOTICE_SECONDS) {
      seen.warnings.push(`The drain took longer than the ${NOTICE_SECONDS}s of notice that EC2 gives.`);
    }

    if ((await drill.cleanUp()).length > 0) return;
    await drill.wait({ failure: "The test nodes did not go", isShrinking: true }, async () => {
      const { claims } = await drill.look();
      return [`${count(claims.length, "test node")} left`, claims.length === 0];
    });
  });
  return { ...result, nodePool: pool.metadata.name, ...seen, notTested: NOT_TESTED };
}

/** The test pool's registered nodes on which the pod runs. */
function hostsOf(pods: readonly LiveObject[], nodes: readonly LiveObject[]): string[] {
  const running = pods.filter((pod) => field(pod, "status.phase") === "Running" && !pod.metadata.deletionTimestamp);
  const names = nodes.filter(isRegistered).map(({ metadata }) => metadata.name);
  return names.filter((name) => running.some((pod) => field(pod, "spec.nodeName") === name));
}

async function awaitNode(drill: Drill): Promise<{ claim: string; node: string; instanceId: string }> {
  let found = { claim: "", node: "", instanceId: "" };
  await drill.wait({ failure: "The test node did not come" }, async () => {
    const { claims, nodes } = await drill.look();
    const [node] = hostsOf(await drill.pods(), nodes);
    const claim = claims.find((one) => field(one, "status.nodeName") === node && !one.metadata.deletionTimestamp);
    const instanceId = /\/(i-\w+)$/.exec(field(claim, "status.providerID") ?? "")?.[1];
    if (!node || !claim || !instanceId) {
      return [
        `${count(claims.length, "NodeClaim")}, ${count(nodes.filter(isRegistered).length, "node")} registered, the pod waits`,
        false,
      ];
    }
    found = { claim: claim.metadata.name, node, instanceId };
    return [`the pod runs on ${node}`, true];
  });
  return found;
}

async function awaitReplacement(drill: Drill, claim: string, seen: Observations): Promise<void> {
  await drill.wait({ failure: "The node was not drained and replaced" }, async (seconds) => {
    const pods = await drill.pods();
    const { claims, nodes } = await drill.look();
    if (claims.some(({ metadata }) => metadata.name === claim && !metadata.deletionTimestamp)) {
      return ["Karpenter has not acted on the warning", false];
    }
    seen.noticedSeconds ??= seconds();
    if (pods.some((pod) => field(pod, "spec.nodeName") === seen.node)) return ["Karpenter is draining the node", false];
    seen.drainedSeconds ??= seconds();
    const [replacement] = hostsOf(pods, nodes);
    if (replacement === undefined) return ["the node is drained, and the pod waits for another", false];
    Object.assign(seen, { replacement, replacedSeconds: seconds() });
    return [`the pod runs on ${replacement}`, true];
  });
}
