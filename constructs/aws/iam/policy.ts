import { known, quote, type AnyMap, type Finding } from "../../core";
import { INLINE_POLICY_LIMIT, type PolicyStatement } from "../fields";

/** A statement of a trust or resource policy, which names who may act. */
export interface PrincipalStatement extends Omit<PolicyStatement, "resources"> {
  readonly principal: "*" | Readonly<Record<string, string | readonly string[]>>;
  readonly resources?: readonly string[];
}

/** Lets EC2 instances take a role. */
export const EC2_TRUST: PrincipalStatement = {
  principal: { Service: "ec2.amazonaws.com" },
  actions: ["sts:AssumeRole"],
};

export function policyDocument(statements: readonly (PolicyStatement | PrincipalStatement)[]): AnyMap {
  return {
    Version: "2012-10-17",
    Statement: statements.map((statement) => ({
      Sid: statement.sid,
      Effect: statement.effect ?? "Allow",
      Principal: "principal" in statement ? statement.principal : undefined,
      Action: statement.actions,
      Resource: statement.resources,
      Condition: statement.conditions,
    })),
  };
}

/** A policy's size as IAM counts it. */
export function policySize(document: unknown): number {
  return JSON.stringify(document).replace(/\s/g, "").length;
}

/** A cluster's OIDC provider in IAM. */
export interface OidcProvider {
  readonly arn: string;
  /** The issuer's URL without `https://`. */
  readonly issuer: string;
}

export interface ServiceAccountRef {
  readonly namespace: string;
  readonly name: string;
}

/** Lets exactly one service account assume a role through IRSA. */
export function irsaTrust({ arn, issuer }: OidcProvider, { namespace, name }: ServiceAccountRef): PrincipalStatement {
  return {
    principal: { Federated: arn },
    actions: ["sts:AssumeRoleWithWebIdentity"],
    conditions: {
      StringEquals: {
        [`${issuer}:aud`]: "sts.amazonaws.com",
        [`${issuer}:sub`]: `system:serviceaccount:${namespace}:${name}`,
      },
    },
  };
}

/** Lets exactly one service account of one cluster assume a role through Pod Identity, which sends these session tags. */
export function podIdentityTrust(clusterArn: string, { namespace, name }: ServiceAccountRef): PrincipalStatement {
  return {
    principal: { Service: "pods.eks.amazonaws.com" },
    actions: ["sts:AssumeRole", "sts:TagSession"],
    conditions: {
      StringEquals: {
        "aws:RequestTag/eks-cluster-arn": clusterArn,
        "aws:RequestTag/kubernetes-namespace": namespace,
        "aws:RequestTag/kubernetes-service-account": name,
      },
    },
  };
}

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
