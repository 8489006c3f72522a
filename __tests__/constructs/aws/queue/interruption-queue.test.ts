import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformOutput, TerraformVariable } from "cdktf";
import { InterruptionQueue } from "../../../../constructs/exports/aws";
import { documentOf, synthStack, testStack } from "../../../support/synth";

function synthQueue(props = {}, use = (_queue) => {}) {
  const stack = testStack();
  new AwsProvider(stack, "aws", { region: "eu-west-1" });
  use(new InterruptionQueue(stack, "events", typeof props === "function" ? props(stack) : props));
  return synthStack(stack);
}

const QUEUE_ARN = "${aws_sqs_queue.events.arn}";
const KEY_ARN = "arn:aws:kms:eu-west-1:111122223333:key/1234";
const grant = (queue) => queue.grantConsume({ name: "reader" });
const grantOf = (json) => documentOf(json, json.resource.aws_iam_role_policy.events_consumer.policy).Statement;

test("the queue keeps messages for 300 seconds, encrypted by SQS, with the tags as written", () => {
  const tags = { CostCenter: "0042", "example.com/team": "a" };
  expect(synthQueue({ name: "shop", tags }).resource.aws_sqs_queue).toEqual({
    events: { name: "shop", message_retention_seconds: 300, sqs_managed_sse_enabled: true, tags },
  });
});

test("a prefix is used as given, and defaults to the ID", () => {
  expect(synthQueue({ namePrefix: "karpenter-" }).resource.aws_sqs_queue.events.name_prefix).toBe("karpenter-");
  expect(synthQueue().resource.aws_sqs_queue.events.name_prefix).toBe("events-");
});

test("EventBridge and SQS may send from this account, and nobody may skip TLS", () => {
  const json = synthQueue();
  expect(documentOf(json, json.resource.aws_sqs_queue_policy.events.policy).Statement).toEqual([
    {
      Sid: "AllowEventDelivery",
      Effect: "Allow",
      Principal: { Service: ["events.amazonaws.com", "sqs.amazonaws.com"] },
      Action: ["sqs:SendMessage"],
      Resource: [QUEUE_ARN],
      Condition: { StringEquals: { "aws:SourceAccount": "${data.aws_caller_identity.events.account_id}" } },
    },
    {
      Sid: "DenyHTTP",
      Effect: "Deny",
      Principal: "*",
      Action: ["sqs:*"],
      Resource: [QUEUE_ARN],
      Condition: { Bool: { "aws:SecureTransport": "false" } },
    },
  ]);
});

test.each([
  ["health", "aws.health", "AWS Health Event"],
  ["spot", "aws.ec2", "EC2 Spot Instance Interruption Warning"],
  ["rebalance", "aws.ec2", "EC2 Instance Rebalance Recommendation"],
  ["state-change", "aws.ec2", "EC2 Instance State-change Notification"],
  ["reservation", "aws.ec2", "EC2 Capacity Reservation Instance Interruption Warning"],
])("the %s event has a rule, and a target that waits for the policy", (event, source, detailType) => {
  const json = synthQueue();
  const { aws_cloudwatch_event_rule: rules, aws_cloudwatch_event_target: targets } = json.resource;
  expect(Object.keys(rules)).toHaveLength(5);
  expect(documentOf(json, rules[`events_${event}`].event_pattern)).toEqual({
    source: [source],
    "detail-type": [detailType],
  });
  expect(targets[`events_${event}`]).toEqual({
    rule: `\${aws_cloudwatch_event_rule.events_${event}.name}`,
    target_id: "KarpenterInterruptionQueueTarget",
    arn: QUEUE_ARN,
    depends_on: ["aws_sqs_queue_policy.events"],
  });
});

test("the longest name gives five different rule names that fit, and a dead-letter queue's that fits", () => {
  const { resource } = synthQueue({ name: "q".repeat(80), deadLetterQueue: true });
  const names = Object.values(resource.aws_cloudwatch_event_rule).map(({ name }) => name);
  expect([new Set(names).size, ...names.map(({ length }) => length)]).toEqual([5, 64, 64, 64, 64, 64]);
  expect(resource.aws_sqs_queue["events_dead-letters"].name).toHaveLength(80);
});

test("a name may be a token", () => {
  const { resource } = synthQueue((stack) => ({ name: new TerraformVariable(stack, "name", {}).stringValue }));
  expect(resource.aws_sqs_queue.events.name).toBe("${var.name}");
  expect(resource.aws_cloudwatch_event_rule.events_spot.name_prefix).toBe("spot-");
});

test("the consumer gets four actions on this queue only", () => {
  expect(grantOf(synthQueue({}, grant))).toEqual([
    {
      Sid: "AllowInterruptionQueueActions",
      Effect: "Allow",
      Action: ["sqs:DeleteMessage", "sqs:GetQueueAttributes", "sqs:GetQueueUrl", "sqs:ReceiveMessage"],
      Resource: [QUEUE_ARN],
    },
  ]);
});

test("a second consumer is refused", () => {
  expect(() => synthQueue({}, (queue) => [grant(queue), grant(queue)])).toThrow(/queue\/two-consumers/);
});

test.each([
  [KEY_ARN, KEY_ARN],
  ["alias/events", "${data.aws_kms_key.events.arn}"],
])("with the customer key %s the consumer may decrypt", (kmsKeyId, arn) => {
  const json = synthQueue({ kmsKeyId }, grant);
  expect(json.resource.aws_sqs_queue.events).toEqual({
    name_prefix: "events-",
    message_retention_seconds: 300,
    kms_master_key_id: kmsKeyId,
  });
  expect(grantOf(json)[1]).toMatchObject({ Action: ["kms:Decrypt"], Resource: [arn] });
});

test.each([
  ["queue/aws-managed-key", { kmsKeyId: "alias/aws/sqs" }],
  ["queue/name-and-prefix", { name: "a", namePrefix: "a" }],
])("%s fires", (rule, props) => {
  expect(() => synthQueue(props)).toThrow(rule);
});

test("failed deliveries go to a dead-letter queue that EventBridge may write to", () => {
  const json = synthQueue({ deadLetterQueue: true });
  const arn = "${aws_sqs_queue.events_dead-letters.arn}";
  expect(json.resource.aws_cloudwatch_event_target.events_spot.dead_letter_config).toEqual({ arn });
  expect(
    documentOf(json, json.resource.aws_sqs_queue_policy["events_dead-letters"].policy).Statement[0].Resource,
  ).toEqual([arn]);
});

test("the alarm watches the age of this queue's oldest message", () => {
  expect(
    synthQueue({ ageAlarm: { seconds: 30, actions: ["arn:aws:sns:eu-west-1:111122223333:ops"] } }).resource
      .aws_cloudwatch_metric_alarm,
  ).toMatchObject({
    events_age: {
      metric_name: "ApproximateAgeOfOldestMessage",
      dimensions: { QueueName: "${aws_sqs_queue.events.name}" },
      threshold: 30,
      alarm_actions: ["arn:aws:sns:eu-west-1:111122223333:ops"],
    },
  });
});

test("a transform is told which rule it has, and the queue exposes what it made", () => {
  const json = synthQueue({ transform: { rule: (config, event) => ({ ...config, description: event }) } }, (queue) => {
    new TerraformOutput(queue.queue.cdktfStack, "url", { value: queue.url });
  });
  expect(json.resource.aws_cloudwatch_event_rule.events_health.description).toBe("health");
  expect(json.output.url.value).toBe("${aws_sqs_queue.events.url}");
});
