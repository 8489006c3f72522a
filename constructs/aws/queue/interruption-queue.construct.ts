import { CloudwatchEventRule, type CloudwatchEventRuleConfig } from "@cdktf/provider-aws/lib/cloudwatch-event-rule";
import {
  CloudwatchEventTarget,
  type CloudwatchEventTargetConfig,
} from "@cdktf/provider-aws/lib/cloudwatch-event-target";
import {
  CloudwatchMetricAlarm,
  type CloudwatchMetricAlarmConfig,
} from "@cdktf/provider-aws/lib/cloudwatch-metric-alarm";
import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import { DataAwsKmsKey } from "@cdktf/provider-aws/lib/data-aws-kms-key";
import { DataAwsSqsQueue } from "@cdktf/provider-aws/lib/data-aws-sqs-queue";
import { IamRolePolicy } from "@cdktf/provider-aws/lib/iam-role-policy";
import { SqsQueue, type SqsQueueConfig } from "@cdktf/provider-aws/lib/sqs-queue";
import { SqsQueuePolicy, type SqsQueuePolicyConfig } from "@cdktf/provider-aws/lib/sqs-queue-policy";
import { Fn, type ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import * as z from "zod";
import { formatProblem, mapValues, shorten, someText, unlessEmpty } from "../../core";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import type { PolicyStatement } from "../fields";
import { policyDocument } from "../iam/policy";
import { derivedName, GENERATED_SUFFIX, type Naming } from "../names";
import { checkQueue } from "./rules";
import {
  consumerStatements,
  INTERRUPTION_EVENTS,
  parseQueueReference,
  QUEUE_NAME_LIMIT,
  queueReference,
  RETENTION_SECONDS,
  RULE_NAME_LIMIT,
  standaloneQueueSchema,
  type QueueSpec,
} from "./schema";

/** A queue of interruption events, whether Keelson made it or found it. */
export interface IInterruptionQueue {
  readonly name: string;
  readonly arn: string;
  readonly url: string;
  /** What a consumer waits for. */
  readonly dependables: readonly ITerraformDependable[];
  /** What the consumer's role must be allowed, for a policy that you write yourself. */
  readonly consumerStatements: readonly PolicyStatement[];
  /** Lets a role read and delete this queue's messages, and makes it the queue's one consumer. */
  grantConsume(role: { readonly name: string }): IamRolePolicy;
  /** Records the queue's one consumer. Two would each delete half of the other's messages, so a second fails synth. */
  addConsumer(consumer: string): void;
}

export abstract class QueueBase extends Component implements IInterruptionQueue {
  abstract readonly name: string;
  abstract readonly arn: string;
  abstract readonly url: string;
  protected abstract readonly keyArn?: string;
  private readonly consumers: string[] = [];

  get consumerStatements(): PolicyStatement[] {
    return consumerStatements(this.arn, this.keyArn);
  }

  grantConsume(role: { readonly name: string }): IamRolePolicy {
    this.addConsumer("a role given to grantConsume");
    // A second consumer is refused at validation, and needs an address of its own until then.
    const part = this.consumers.length === 1 ? "consumer" : `consumer-${this.consumers.length}`;
    const policy = this.json(`${part}-policy`, policyDocument(this.consumerStatements));
    return this.add(IamRolePolicy, part, { role: role.name, name: `${this.name}-consumer`, policy });
  }

  addConsumer(consumer: string): void {
    if (this.consumers.push(consumer) !== 2) return;
    const problem = formatProblem({
      rule: "queue/two-consumers",
      severity: "error",
      path: [],
      message: `This queue serves both ${this.consumers.join(" and ")}. Each deletes what it reads, so both would miss interruptions.`,
      fix: "Give each a queue of its own.",
    });
    this.node.addValidation({ validate: () => [problem] });
  }

  /** IAM names a key only by its ARN, so an ID or alias is looked up. */
  protected arnOfKey(keyId: string | undefined): string | undefined {
    if (keyId === undefined || /^arn:.*:key\//.test(keyId)) return keyId;
    return this.add(DataAwsKmsKey, "", { keyId }).arn;
  }
}

const existingQueueSchema = z.strictObject({
  /** The queue's ARN, URL or name. It must be in the provider's account and region. */
  queue: queueReference,
  /** The customer key that encrypts the queue, which its consumer needs. */
  kmsKeyId: someText.optional(),
});
export type ExistingQueueProps = z.input<typeof existingQueueSchema> & Pick<ComponentProps, "providers">;

export class ExistingQueue extends QueueBase {
  readonly name: string;
  readonly arn: string;
  readonly url: string;
  protected readonly keyArn?: string;

  constructor(scope: Construct, id: string, props: ExistingQueueProps) {
    super(scope, id, props);
    const { queue, kmsKeyId } = this.settings(existingQueueSchema, props);
    this.name = parseQueueReference(queue)?.name ?? Fn.replace(queue, "/^.*[:/]/", "");
    // Looked up, so that a queue that is not there fails the plan, and not the controller's start.
    ({ arn: this.arn, url: this.url } = this.add(DataAwsSqsQueue, "", { name: this.name }));
    this.keyArn = this.arnOfKey(kmsKeyId);
  }
}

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
      this.alarm = this.add(CloudwatchMetricAlarm, "age", { ...this.ageAlarm(spec.ageAlarm), tags }, transform.alarm);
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
