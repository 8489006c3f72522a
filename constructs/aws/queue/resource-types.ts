import type { ResourceTypes } from "../../kubernetes/resource-types";
import { attributes } from "../../terraform/resource-type";

export const queueTypes: ResourceTypes = {
  resources: {
    aws_cloudwatch_event_rule: { replacedBy: attributes("name? name_prefix? event_bus_name") },
    aws_cloudwatch_event_target: { replacedBy: attributes("rule target_id? event_bus_name") },
    aws_cloudwatch_metric_alarm: { replacedBy: ["alarm_name"] },
    aws_sqs_queue: { replacedBy: attributes("name? name_prefix? fifo_queue"), loss: "Its messages are lost." },
    aws_sqs_queue_policy: { replacedBy: ["queue_url"] },
  },
};
