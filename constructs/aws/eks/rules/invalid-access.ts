import { quote, type Rule } from "../../../core";
import { RESERVED_USERNAME } from "../access";
import { principalsOf, type EksSubject } from "./subject";

export const invalidAccess: Rule<EksSubject> = {
  name: "eks/invalid-access",
  severity: "error",
  summary: "EKS refuses an access entry: its principal, group or user name is reserved, or its scope has no policy.",
  *check({ cluster }) {
    for (const { arn, path } of principalsOf(cluster)) {
      if (arn.includes(":role/aws-service-role/")) {
        yield { path, message: "EKS takes no access entry for a service-linked role.", fix: "Remove it." };
      } else if (arn.includes(":role/AWSReservedSSO_")) {
        yield {
          path,
          message: "This Identity Center role lacks its path, so EKS would call it an invalid principal.",
          fix: 'Copy the ARN from "aws iam get-role". It has "role/aws-reserved/sso.amazonaws.com/" in it.',
        };
      }
    }
    for (const [name, entry] of Object.entries(cluster.access)) {
      const { groups, username = "", namespaces, type } = entry;
      const hasPolicy = entry.policy !== undefined || entry.policyArns.length > 0;
      // Auto Mode's nodes, of type EC2, get their rights from a policy.
      if (type !== undefined && (groups.length > 0 || username !== "" || (hasPolicy && type !== "EC2"))) {
        yield {
          path: ["access", name, "type"],
          message: "EKS sets the groups, user name and rights of a node's entry itself.",
          fix: 'Keep only "principalArn" and "type".',
        };
      }
      for (const [index, group] of groups.entries()) {
        if (!group.startsWith("system:")) continue;
        yield {
          path: ["access", name, "groups", index],
          message: 'An access entry cannot join a group that starts with "system:".',
          fix: 'Remove the group. In place of "system:masters", set "policy" to "cluster-admin".',
        };
      }
      const prefix = RESERVED_USERNAME.exec(username)?.[0];
      if (prefix !== undefined) {
        yield {
          path: ["access", name, "username"],
          message: `EKS reserves names that start with ${quote(prefix)}.`,
          fix: "Choose another name, or remove the key.",
        };
      }
      if (namespaces !== undefined && !hasPolicy) {
        yield {
          path: ["access", name, "namespaces"],
          message: "Namespaces limit a policy, and this entry has none.",
          fix: 'Set "policy", or remove "namespaces".',
        };
      }
    }
  },
};
