import { actions, type DeployPermissions, type DeployScope } from "../deploy-permissions";

const named =
  (type: string, service: string, kind: string) =>
  (scope: DeployScope): string[] =>
    scope.names(type, `${scope.cluster}-`).map((name) => scope.arn(service, kind + name));
const queues = named("aws_sqs_queue", "sqs", "");
const rules = named("aws_cloudwatch_event_rule", "events", "rule/");

export const queuePermissions: DeployPermissions = {
  aws_sqs_queue: {
    read: actions("sqs", "GetQueueAttributes ListQueueTags"),
    write: actions("sqs", "CreateQueue SetQueueAttributes TagQueue UntagQueue DeleteQueue"),
    on: queues,
  },
  aws_sqs_queue_policy: { read: ["sqs:GetQueueAttributes"], write: ["sqs:SetQueueAttributes"], on: queues },
  "data.aws_sqs_queue": { read: actions("sqs", "GetQueueUrl GetQueueAttributes ListQueueTags") },
  aws_cloudwatch_event_rule: {
    read: actions("events", "DescribeRule ListTagsForResource"),
    write: actions("events", "PutRule TagResource UntagResource DeleteRule"),
    on: rules,
  },
  aws_cloudwatch_event_target: {
    read: ["events:ListTargetsByRule"],
    write: actions("events", "PutTargets RemoveTargets"),
    on: rules,
  },
  aws_cloudwatch_metric_alarm: {
    read: actions("cloudwatch", "DescribeAlarms ListTagsForResource"),
    write: actions("cloudwatch", "PutMetricAlarm TagResource UntagResource DeleteAlarms"),
    on: named("aws_cloudwatch_metric_alarm", "cloudwatch", "alarm:"),
  },
};
