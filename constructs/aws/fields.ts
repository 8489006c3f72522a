import * as z from "zod";
import { isToken, list, quote, text, validated } from "../core";

export const ROLE_NAME_LIMIT = 64;
/** What all of one role's inline policies may hold together, white space aside. */
export const INLINE_POLICY_LIMIT = 10_240;

export const region = text(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, "an AWS region", 'Write one such as "eu-west-1".');

export const accountId = text(/^\d{12}$/, "an AWS account ID", "Write all twelve digits.");

export const roleName = text(
  /^[\w+=,.@-]{1,64}$/,
  "a name that IAM accepts for a role",
  "Use up to 64 letters, digits and the characters +=,.@_-.",
);

/** An ARN whose part after `arn:PARTITION:` matches `rest`. */
export function arn(rest: RegExp, what: string, example: string): z.ZodString {
  return text(
    new RegExp(`^arn:aws[a-z-]*:(${rest.source})$`),
    `the ARN of ${what}`,
    `Write one such as "arn:aws:${example}".`,
  );
}

export const roleArn = arn(/iam::\d{12}:role\/\S+/, "a role", "iam::111122223333:role/Name");
export const policyArn = arn(/iam::(\d{12}|aws):policy\/\S+/, "a policy", "iam::aws:policy/Name");
export const keyArn = arn(/kms:[a-z0-9-]+:\d{12}:key\/\S+/, "a KMS key", "kms:eu-west-1:111122223333:key/ID");

const TAG_TEXT = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;
const TAG_FIX = "IAM, SQS and EKS take only letters, digits, spaces and the characters _.:/=+-@ in a tag.";

function tagText(limit: number, what: string): z.ZodString {
  return validated(z.string(), (value) => {
    if ([...value].length > limit)
      return { message: `This tag ${what} is too long.`, fix: `Use at most ${limit} characters.` };
    return TAG_TEXT.test(value) ? undefined : { message: `${quote(value)} is not a tag ${what}.`, fix: TAG_FIX };
  });
}

const tagKey = validated(tagText(128, "key"), (key) =>
  /^(aws:|$)/i.test(key)
    ? { message: `${quote(key)} is empty, or reserved for AWS.`, fix: "Choose another key." }
    : undefined,
);

export const tags = validated(z.record(tagKey, tagText(256, "value")), (map) =>
  Object.keys(map).filter((key) => !isToken(key)).length > 50
    ? { message: "A resource holds at most 50 tags.", fix: "Remove some." }
    : undefined,
);

export const identity = z.enum(["pod-identity", "irsa"]);
export type Identity = z.output<typeof identity>;

const conditionValue = z.union([z.string(), z.array(z.string())]);

export const policyStatement = z.strictObject({
  /** A name for the statement, of letters and digits. */
  sid: text(/^[A-Za-z0-9]+$/, "a statement ID", "Use letters and digits only.").optional(),
  /** Whether the statement allows or denies. IAM's meaning applies; without it, the statement allows. */
  effect: z.enum(["Allow", "Deny"]).optional(),
  /** The actions, such as `s3:GetObject`. */
  actions: list(text(/^(\*|[a-z0-9-]+:[A-Za-z0-9*?]+)$/i, "an IAM action", 'Write one such as "s3:GetObject".'), {
    min: 1,
  }),
  /** The ARNs that the actions apply to, or `*`. */
  resources: list(text(/^(\*|arn:.+)$/, 'an ARN or "*"', 'Write one such as "arn:aws:s3:::bucket/*".'), { min: 1 }),
  /** Conditions as IAM writes them: operator, then key, then one value or several. */
  conditions: z.record(z.string(), z.record(z.string(), conditionValue)).optional(),
});
export type PolicyStatement = z.output<typeof policyStatement>;
