import { joined, textAt, withoutDefaults, type Draft, type Migration } from "../../terraform/migration";
import { attributes } from "../../terraform/resource-type";
import { partitionFor } from "../names";

export const queueMigration: Migration = {
  types: {
    aws_sqs_queue: {
      identity: ["name"],
      importId: joined("", "id"),
      cleared: attributes("delay_seconds max_message_size receive_wait_time_seconds visibility_timeout_seconds tags"),
      defaults: { max_message_size: 262_144, visibility_timeout_seconds: 30 },
    },
    aws_sqs_queue_policy: { identity: ["queue_url"], importId: joined("", "queue_url"), rewrites: ["policy"] },
    aws_cloudwatch_event_rule: {
      identity: ["event_pattern"],
      importId: joined("", "id"),
      cleared: attributes("description role_arn tags"),
      defaults: { event_bus_name: "default" },
    },
    aws_cloudwatch_event_target: {
      identity: ["rule"],
      importId: joined("/", "event_bus_name", "rule", "target_id"),
      cleared: attributes("dead_letter_config retry_policy role_arn"),
      defaults: { event_bus_name: "default" },
    },
  },
};

/** Claims a queue with its policy and the rules that feed it. Gives its settings, or its name if it stays elsewhere. */
export function takeQueue(draft: Draft, name: string, path: readonly string[]): unknown {
  const [queue] = draft.find("aws_sqs_queue", { name });
  if (queue === undefined || !draft.take(queue, path)) return name;
  // The provider imports only by this form of URL, and a state has another one behind a custom endpoint.
  const [, , , region = "", account] = String(queue.values.arn).split(":");
  const url = `https://sqs.${region}.${partitionFor(region).dnsSuffix}/${account}/${name}`;
  draft.amend(queue, { id: url, url });
  for (const policy of draft.find("aws_sqs_queue_policy", { queue_url: queue.values.id }))
    if (draft.take(policy)) draft.amend(policy, { queue_url: url });
  for (const target of draft.find("aws_cloudwatch_event_target", { arn: queue.values.arn })) {
    draft.take(target);
    for (const rule of draft.find("aws_cloudwatch_event_rule", { name: target.values.rule })) draft.take(rule);
  }
  return withoutDefaults({ name, kmsKeyId: textAt(queue.values, "kms_master_key_id") });
}
