import type { Claim } from "../core/claim";
import { parseQueueReference } from "../aws/queue/schema";
import type { KarpenterSpec } from "./schema";

/** The names that a user fixed for Karpenter's parts. A profile easily gives the same one to two clusters. */
export function karpenterClaims(
  karpenter: KarpenterSpec,
  { account = "", region }: { account?: string; region: string },
): Claim[] {
  const { controllerRoleName, nodeRoleName, interruptionQueue: queue } = karpenter;
  const claim = (what: string, name: string | undefined, scope: string, ...path: string[]): Claim[] =>
    name === undefined ? [] : [{ what, name, scope, path: ["karpenter", ...path] }];
  const regional = `${account} ${region}`;
  return [
    ...claim("the IAM role", controllerRoleName, account, "controllerRoleName"),
    ...claim("the IAM role", nodeRoleName, account, "nodeRoleName"),
    ...(typeof queue === "string"
      ? claim("the queue", parseQueueReference(queue)?.name, regional, "interruptionQueue")
      : claim("the queue", queue ? queue.name : undefined, regional, "interruptionQueue", "name")),
  ];
}
