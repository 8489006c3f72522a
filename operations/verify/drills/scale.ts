import { count, secondsOf } from "../../../constructs/core";
import type { Api } from "../../live/api";
import { statusConditionsOf, field, type LiveObject } from "../../live/objects";
import { Drill, isRegistered, Stop, type DrillOptions, type DrillResult } from "./drill";
import { drillName, workloadFor } from "./workload";

const REPLICAS = 5;

export interface ScaleResult extends DrillResult {
  readonly nodePool: string;
  readonly nodes: readonly string[];
  readonly scaleUpSeconds: number | null;
  readonly scaleDownSeconds: number | null;
}

/** Makes Karpenter add nodes and take them away. */
export async function scaleTest(
  api: Api,
  pool: LiveObject,
  options: DrillOptions & { readonly cpu: string },
): Promise<ScaleResult> {
  const nodePool = pool.metadata.name;
  const workload = workloadFor(drillName("scale"), pool, options);
  const drill = new Drill(api, pool, workload, options);
  let nodes: string[] = [];
  let scaleUpSeconds: number | null = null;
  let scaleDownSeconds: number | null = null;

  const result = await drill.run(async () => {
    const before = await drill.look();
    for (const { metadata } of [...before.claims, ...before.nodes]) drill.earlier.add(metadata.name);
    drill.say(
      `Deploying a pause workload for the NodePool ${nodePool}, in the namespace ${workload.namespace.metadata.name}.`,
    );
    await drill.create(workload.namespace);
    await drill.create(workload.deployment);

    await drill.scale(REPLICAS);
    scaleUpSeconds = await drill.wait({ failure: "New nodes did not register" }, async () => {
      const pods = await drill.pods();
      const running = pods.filter((pod) => field(pod, "status.phase") === "Running").length;
      const { claims, nodes: all } = await drill.look();
      if (pods.filter((pod) => drill.earlier.has(field(pod, "spec.nodeName") ?? "")).length >= REPLICAS) {
        throw new Stop(["All pods fit on nodes that were there already, so Karpenter had nothing to do. Raise --cpu."]);
      }
      nodes = all.filter(isRegistered).map(({ metadata }) => metadata.name);
      const text = `${count(claims.length, "new NodeClaim")}, ${count(nodes.length, "node")} registered, ${running} of ${REPLICAS} pods running`;
      return [text, nodes.length > 0 && !claims.some((claim) => isOnItsWay(claim, nodes))];
    });

    const delay = field<unknown>(pool, "spec.disruption.consolidateAfter");
    const extraSeconds = typeof delay === "string" ? secondsOf(delay) : 0;
    if (extraSeconds > 0) drill.say(`The NodePool keeps an empty node for ${String(delay)}.`);
    await drill.scale(0);
    scaleDownSeconds = await drill.wait(
      { failure: "The new nodes did not go", isShrinking: true, extraSeconds },
      async () => {
        const left = (await drill.look()).nodes.filter(({ metadata }) => nodes.includes(metadata.name));
        return [`${count(left.length, "new node")} left`, left.length === 0];
      },
    );
  });
  return { ...result, nodePool, nodes, scaleUpSeconds, scaleDownSeconds };
}

/** Whether a NodeClaim will still become a node. */
function isOnItsWay(claim: LiveObject, registered: readonly string[]): boolean {
  if (claim.metadata.deletionTimestamp !== undefined) return false;
  const node = field<string>(claim, "status.nodeName");
  if (node !== undefined) return !registered.includes(node);
  return !statusConditionsOf(claim).some(({ type, status }) => type === "Registered" && status === "True");
}
