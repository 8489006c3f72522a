import { CloudwatchEventRule, type CloudwatchEventRuleConfig } from "@cdktf/provider-aws/lib/cloudwatch-event-rule";
import {
  CloudwatchEventTarget,
  type CloudwatchEventTargetConfig,
} from "@cdktf/provider-aws/lib/cloudwatch-event-target";
import type {
  CloudwatchMetricAlarm,
  CloudwatchMetricAlarmConfig,
} from "@cdktf/provider-aws/lib/cloudwatch-metric-alarm";
import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import { SqsQueue, type SqsQueueConfig } from "@cdktf/provider-aws/lib/sqs-queue";
import { SqsQueuePolicy, type SqsQueuePolicyConfig } from "@cdktf/provider-aws/lib/sqs-queue-policy";
import type { Construct } from "constructs";
import type * as z from "zod";
import { mapValues, unlessEmpty } from "../../core/maps";
import { shorten } from "../../core/names";
import { checkQueue } from "./rules";
import { derivedName, GENERATED_SUFFIX, type Naming } from "../names";
import { policyDocument } from "../iam/policy";
import {
  INTERRUPTION_EVENTS,
  QUEUE_NAME_LIMIT,
  RETENTION_SECONDS,
  RULE_NAME_LIMIT,
  standaloneQueueSchema,
  type QueueSpec,
} from "./schema";
import type { ComponentProps } from "../../terraform/component.construct";
import { ExistingQueue, QueueBase, type ExistingQueueProps, type IInterruptionQueue } from "./queue-base.construct";

const DEAD_LETTER_SECONDS = 14 * 24 * 3600;

export type InterruptionQueueProps = z.input<typeof standaloneQueueSchema> &
  ComponentProps<{
    queue: SqsQueueConfig;
    queuePolicy: SqsQueuePolicyConfig;
    deadLetterQueue: SqsQueueConfig;
    deadLetterQueuePolicy: SqsQueuePolicyConfig;
    rule: CloudwatchEventRuleConfig;
    target: CloudwatchEventTargetConfig;
    alarm: CloudwatchMetricAlarmConfig;
  }>;

/** An SQS queue that receives EC2's interruption events from EventBridge. */
export class InterruptionQueue extends QueueBase {
  /** A queue that exists already, with its own rules, by its ARN, URL or name. */
  static fromExisting(scope: Construct, id: string, props: ExistingQueueProps): IInterruptionQueue {
    return new ExistingQueue(scope, id, props);
  }

  readonly name: string;
  readonly arn: string;
  readonly url: string;
  protected readonly keyArn?: string;
  /** The `aws_sqs_queue` resource. */
  readonly queue: SqsQueue;
  /** The policy that lets EventBridge send. */
  readonly policy: SqsQueuePolicy;
  /** The queue for events that could not be delivered, when one was asked for. */
  readonly deadLetterQueue?: SqsQueue;
  /** The EventBridge rules, by event. */
  readonly rules: Readonly<Record<string, CloudwatchEventRule>>;
  /** The rules' targets, by event. */
  readonly targets: Readonly<Record<string, CloudwatchEventTarget>>;
  /** The alarm on message age, when one was asked for. */
  readonly alarm?: CloudwatchMetricAlarm;

  constructor(scope: Construct, id: string, props: InterruptionQueueProps = {}) {
    super(scope, id, props);
    const spec = this.settings(standaloneQueueSchema, props, checkQueue);
    const { transform = {} } = props;
    const tags = unlessEmpty(spec.tags);
    const { accountId } = this.add(DataAwsCallerIdentity, "", {});
    this.keyArn = this.arnOfKey(spec.kmsKeyId);
    const common = { ...(spec.kmsKeyId ? { kmsMasterKeyId: spec.kmsKeyId } : { sqsManagedSseEnabled: true }), tags };

    const naming = spec.name
      ? { name: spec.name }
      : { namePrefix: spec.namePrefix ?? this.prefix(id, QUEUE_NAME_LIMIT) };
    this.queue = this.add(
      SqsQueue,
      "",
      { ...naming, ...common, messageRetentionSeconds: RETENTION_SECONDS },
      transform.queue,
    );
    this.policy = this.add(SqsQueuePolicy, "", this.sendPolicy("policy", this.queue, accountId), transform.queuePolicy);
    ({ name: this.name, arn: this.arn, url: this.url } = this.queue);

    const policies = [this.policy];
    if (spec.deadLetterQueue) {
      const config = {
        ...this.nameBeside(spec, "dlq", QUEUE_NAME_LIMIT),
        ...common,
        messageRetentionSeconds: DEAD_LETTER_SECONDS,
      };
      this.deadLetterQueue = this.add(SqsQueue, "dead-letters", config, transform.deadLetterQueue);
      const policy = this.sendPolicy("dead-letters-policy", this.deadLetterQueue, accountId);
      policies.push(this.add(SqsQueuePolicy, "dead-letters", policy, transform.deadLetterQueuePolicy));
    }

    this.rules = mapValues<object, CloudwatchEventRule>(spec.events ?? INTERRUPTION_EVENTS, (pattern, event) => {
      const config = {
        ...this.nameBeside(spec, event, RULE_NAME_LIMIT),
        eventPattern: this.json(["events", event], pattern),
        tags,
      };
      return this.add(CloudwatchEventRule, event, config, transform.rule);
    });
    this.targets = mapValues(this.rules, (rule, event) => {
      const config = {
        rule: rule.name,
        targetId: "KarpenterInterruptionQueueTarget",
        arn: this.arn,
        deadLetterConfig: this.deadLetterQueue && { arn: this.deadLetterQueue.arn },
        dependsOn: policies,
      };
      return this.add(CloudwatchEventTarget, event, config, transform.target);
    });

    if (spec.ageAlarm) {
      const { CloudwatchMetricAlarm: Alarm } =
        require("@cdktf/provider-aws/lib/cloudwatch-metric-alarm") as typeof import("@cdktf/provider-aws/lib/cloudwatch-metric-alarm");
      this.alarm = this.add(Alarm, "age", { ...this.ageAlarm(spec.ageAlarm), tags }, transform.alarm);
    }
  }

  private sendPolicy(part: string, queue: SqsQueue, accountId: string): SqsQueuePolicyConfig {
    const document = policyDocument([
      {
        sid: "AllowEventDelivery",
        principal: { Service: ["events.amazonaws.com", "sqs.amazonaws.com"] },
        actions: ["sqs:SendMessage"],
        resources: [queue.arn],
        // Without this, a rule in anyone's account could send a made-up interruption, and drain a node.
        conditions: { StringEquals: { "aws:SourceAccount": accountId } },
      },
      {
        sid: "DenyHTTP",
        effect: "Deny",
        principal: "*",
        actions: ["sqs:*"],
        resources: [queue.arn],
        conditions: { Bool: { "aws:SecureTransport": "false" } },
      },
    ]);
    return { queueUrl: queue.url, policy: this.json(part, document) };
  }

  private ageAlarm({ seconds, actions }: NonNullable<QueueSpec["ageAlarm"]>): CloudwatchMetricAlarmConfig {
    return {
      alarmName: `${this.name}-message-age`,
      alarmDescription: "Interruption events are not being read, so nodes will go without being drained.",
      namespace: "AWS/SQS",
      metricName: "ApproximateAgeOfOldestMessage",
      dimensions: { QueueName: this.name },
      statistic: "Maximum",
      period: 60,
      evaluationPeriods: 1,
      comparisonOperator: "GreaterThanThreshold",
      threshold: seconds,
      // An idle queue stops reporting.
      treatMissingData: "notBreaching",
      alarmActions: unlessEmpty(actions),
    };
  }

  /** A name for something beside the queue: fixed when the queue's is, and otherwise made unique by Terraform. */
  private nameBeside({ name }: QueueSpec, purpose: string, limit: number): Naming {
    return name ? derivedName(name, purpose, limit) : { namePrefix: this.prefix(`${this.node.id}-${purpose}`, limit) };
  }

  private prefix(start: string, limit: number): string {
    return `${shorten(start.replace(/[^\w-]+/g, "-"), limit - GENERATED_SUFFIX - 1)}-`;
  }
}
