import { isToken, known, quote, type Rule } from "../../../../core";
import { isRestrictedTag } from "../../objects";
import type { ClassSubject } from "../subject";

export const invalidTag: Rule<ClassSubject> = {
  name: "karpenter/invalid-tag",
  severity: "error",
  summary: "A node class sets a tag that Karpenter keeps for itself or that EC2 refuses.",
  *check({ nodeClass: { tags = {} } }) {
    const entries = Object.entries(tags).filter(([key]) => !isToken(key));
    for (const [key, value] of entries) {
      const path = ["tags", key];
      if (isRestrictedTag(key)) {
        yield {
          path,
          message: `Karpenter sets ${quote(key)} itself, and refuses a class that does.`,
          fix: "Remove it.",
        };
      } else if (/^(aws:|$)/i.test(key)) {
        yield { path, message: `${quote(key)} is empty, or reserved for AWS.`, fix: "Choose another key." };
      } else if ([...key].length > 128 || [...(known(value) ?? "")].length > 256) {
        yield {
          path,
          message: "This tag is too long for EC2.",
          fix: "Use at most 128 characters for a key, and 256 for a value.",
        };
      }
    }
    // Karpenter launches every instance with three tags of its own, at the least.
    if (entries.length > 47) {
      yield {
        path: ["tags"],
        message: "With Karpenter's own, an instance would have more than EC2's 50 tags.",
        fix: "Remove some.",
      };
    }
  },
};
