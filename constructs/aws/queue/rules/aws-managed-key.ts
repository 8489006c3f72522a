import { quote, type Rule } from "../../../core";
import type { QueueSpec } from "../schema";

export const awsManagedKey: Rule<QueueSpec> = {
  name: "queue/aws-managed-key",
  severity: "error",
  summary: "EventBridge cannot deliver to a queue that is encrypted with a key that AWS manages.",
  *check({ kmsKeyId }) {
    if (kmsKeyId === undefined || !/(^|:)alias\/aws\//.test(kmsKeyId)) return;
    yield {
      path: ["kmsKeyId"],
      message: `The policy of ${quote(kmsKeyId)} cannot let EventBridge in, so every event would be dropped silently.`,
      fix: 'Remove "kmsKeyId" for SQS\'s own encryption, or name a customer key.',
    };
  },
};
