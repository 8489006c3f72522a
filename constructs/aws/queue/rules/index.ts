import type { Problem } from "../../../core/problem";
import type { QueueSpec } from "../schema";
import { runRules, type Rule } from "../../../core/rule";
import { awsManagedKey } from "./aws-managed-key";
import { nameAndPrefix } from "./name-and-prefix";

export const queueRules: Rule<QueueSpec>[] = [nameAndPrefix, awsManagedKey];

export function checkQueue(queue: QueueSpec): Problem[] {
  return runRules(queueRules, queue);
}
