import { runRules, type Problem, type Rule } from "../../../core";
import type { QueueSpec } from "../schema";
import { awsManagedKey } from "./aws-managed-key";
import { nameAndPrefix } from "./name-and-prefix";

export const queueRules: Rule<QueueSpec>[] = [nameAndPrefix, awsManagedKey];

export function checkQueue(queue: QueueSpec): Problem[] {
  return runRules(queueRules, queue);
}
