import { IDEMPOTENT, type Lookups } from "../../terraform/recovery";

export const queueLookups: Lookups = {
  aws_sqs_queue: IDEMPOTENT,
  aws_sqs_queue_policy: IDEMPOTENT,
  aws_cloudwatch_event_rule: IDEMPOTENT,
  aws_cloudwatch_event_target: IDEMPOTENT,
};
