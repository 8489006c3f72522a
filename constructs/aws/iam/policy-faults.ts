import { known } from "../../core/tokens";
import { quote } from "../../core/wording";
import { INLINE_POLICY_LIMIT, type PolicyStatement } from "../fields";
import { policyDocument, policySize } from "./policy";
import type { Finding } from "../../core/rule";

const TOKEN = /[$#&]\{TfToken\[[^\]]*\]\}/g;

/** What IAM would refuse in an inline policy, of whose statements the last `own` are the user's. */
export function* policyFaults(statements: readonly PolicyStatement[], own = statements.length): Iterable<Finding> {
  // A token counts as the length of an account's ID, which is what most of them are.
  const size = policySize(JSON.parse(JSON.stringify(policyDocument(statements)).replace(TOKEN, "0".repeat(12))));
  if (size > INLINE_POLICY_LIMIT) {
    yield {
      path: own > 0 ? ["statements"] : [],
      message: `The role's policy has ${size} characters, and IAM allows ${INLINE_POLICY_LIMIT}.`,
      fix: "Use wildcards to name fewer resources, or move some statements to a managed policy.",
    };
  }
  for (const [index, { sid }] of statements.entries()) {
    if (known(sid) === undefined || statements.findIndex((other) => other.sid === sid) === index) continue;
    yield {
      path: ["statements", index - (statements.length - own), "sid"],
      message: `The policy has another statement with the ID ${quote(sid)}, which IAM refuses.`,
      fix: "Choose another ID, or leave it out.",
    };
  }
}
