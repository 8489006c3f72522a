import * as z from "zod";
import { freeMap, isToken, literalName, someText, text, wholeNumber } from "../../core";
import { tags, type PolicyStatement } from "../fields";

export const QUEUE_NAME_LIMIT = 80;
export const RULE_NAME_LIMIT = 64;
/** An interruption gives two minutes' notice, so an older message is of no use. */
export const RETENTION_SECONDS = 300;

const ec2Event = (detailType: string): { source: string[]; "detail-type": string[] } => ({
  source: ["aws.ec2"],
  "detail-type": [detailType],
});

/** The events that Karpenter reads. The keys are part of Terraform addresses. */
export const INTERRUPTION_EVENTS = {
  health: { source: ["aws.health"], "detail-type": ["AWS Health Event"] },
  spot: ec2Event("EC2 Spot Instance Interruption Warning"),
  rebalance: ec2Event("EC2 Instance Rebalance Recommendation"),
  "state-change": ec2Event("EC2 Instance State-change Notification"),
  reservation: ec2Event("EC2 Capacity Reservation Instance Interruption Warning"),
};

export const queueSchema = z.strictObject({
  /** The queue's whole name. Under Karpenter it defaults to one derived from the cluster's. */
  name: text(/^[\w-]{1,80}$/, "a name that SQS accepts", 'Use up to 80 letters, digits, "-" and "_".').optional(),
  /** The start of a name that Terraform makes unique. With neither this nor `name`, the construct's ID is the start. */
  namePrefix: text(
    /^[\w-]{1,54}$/,
    "a prefix that SQS accepts",
    'Use up to 54 letters, digits, "-" and "_".',
  ).optional(),
  /** A customer key's ARN, ID or alias, instead of SQS's own encryption. Its policy must let `events.amazonaws.com` use it. */
  kmsKeyId: someText.optional(),
  /** Whether to keep, in a second queue for 14 days, the events that EventBridge could not deliver. @default false */
  deadLetterQueue: z.boolean().default(false),
  /** A CloudWatch alarm for a message that waits too long, which means that nothing reads the queue. */
  ageAlarm: z
    .strictObject({
      /** How long a message may wait. @default 60 */
      seconds: wholeNumber(1, RETENTION_SECONDS - 1).default(60),
      /** The ARNs to notify, such as SNS topics. @default [] */
      actions: z
        .array(text(/^arn:/, "an ARN", "Write the whole ARN of an SNS topic or another alarm action."))
        .default([]),
    })
    .optional(),
  /** Tags for the queues, rules and alarm. @default {} */
  tags: tags.default({}),
});
export type QueueSpec = z.output<typeof queueSchema>;

export const standaloneQueueSchema = z.strictObject({
  ...queueSchema.shape,
  /** EventBridge patterns by name, for a consumer other than Karpenter. Defaults to Karpenter's five events. */
  events: z
    .record(literalName(/^[A-Za-z0-9-]+$/, "a name for an event", 'Use letters, digits and "-".'), freeMap)
    .optional(),
});

const QUEUE_ARN = /^arn:aws[a-z-]*:sqs:(?<region>[a-z0-9-]+):(?<account>\d{12}):(?<name>[\w-]{1,80})$/;
const QUEUE_URL = /^https:\/\/(sqs\.)?(?<region>[a-z0-9-]+)\.[a-z0-9.-]+\/(?<account>\d{12})\/(?<name>[\w-]{1,80})$/;
const QUEUE_NAME = /^(?<name>[\w-]{1,80})$/;

export interface QueueReference {
  readonly name: string;
  readonly region?: string;
  readonly account?: string;
}

/** Takes apart a queue's ARN, URL or name. Gives `undefined` for a token, and for anything else. */
export function parseQueueReference(reference: string): QueueReference | undefined {
  const match = QUEUE_ARN.exec(reference) ?? QUEUE_URL.exec(reference) ?? QUEUE_NAME.exec(reference);
  return isToken(reference) ? undefined : (match?.groups as QueueReference | undefined);
}

export const queueReference = text(
  new RegExp([QUEUE_ARN, QUEUE_URL, QUEUE_NAME].map(({ source }) => source.replace(/\?<\w+>/g, "")).join("|")),
  "a standard queue's ARN, URL or name",
  'Write one such as "arn:aws:sqs:eu-west-1:111122223333:karpenter".',
);

/** What a queue's consumer may do. */
export function consumerStatements(queueArn: string, keyArn?: string): PolicyStatement[] {
  const actions = ["sqs:DeleteMessage", "sqs:GetQueueAttributes", "sqs:GetQueueUrl", "sqs:ReceiveMessage"];
  return [
    { sid: "AllowInterruptionQueueActions", actions, resources: [queueArn] },
    ...(keyArn ? [{ sid: "AllowInterruptionQueueKey", actions: ["kms:Decrypt"], resources: [keyArn] }] : []),
  ];
}
