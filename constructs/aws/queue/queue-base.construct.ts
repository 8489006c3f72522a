import type { IamRolePolicy } from "@cdktf/provider-aws/lib/iam-role-policy";
import { Fn, type ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import * as z from "zod";
import { formatProblem } from "../../core/problem";
import type { PolicyStatement } from "../fields";
import { someText } from "../../core/fields";
import { policyDocument } from "../iam/policy";
import { consumerStatements, parseQueueReference, queueReference } from "./schema";
import { Component, type ComponentProps } from "../../terraform/component.construct";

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
    const { IamRolePolicy: Policy } =
      require("@cdktf/provider-aws/lib/iam-role-policy") as typeof import("@cdktf/provider-aws/lib/iam-role-policy");
    this.addConsumer("a role given to grantConsume");
    // A second consumer is refused at validation, and needs an address of its own until then.
    const part = this.consumers.length === 1 ? "consumer" : `consumer-${this.consumers.length}`;
    const policy = this.json(`${part}-policy`, policyDocument(this.consumerStatements));
    return this.add(Policy, part, { role: role.name, name: `${this.name}-consumer`, policy });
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
    const { DataAwsKmsKey } =
      require("@cdktf/provider-aws/lib/data-aws-kms-key") as typeof import("@cdktf/provider-aws/lib/data-aws-kms-key");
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
    const { DataAwsSqsQueue } =
      require("@cdktf/provider-aws/lib/data-aws-sqs-queue") as typeof import("@cdktf/provider-aws/lib/data-aws-sqs-queue");
    this.name = parseQueueReference(queue)?.name ?? Fn.replace(queue, "/^.*[:/]/", "");
    // Looked up, so that a queue that is not there fails the plan, and not the controller's start.
    ({ arn: this.arn, url: this.url } = this.add(DataAwsSqsQueue, "", { name: this.name }));
    this.keyArn = this.arnOfKey(kmsKeyId);
  }
}
