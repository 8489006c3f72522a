import type { Aws } from "./aws";
import { element, elements } from "./aws-call";

/** A role's inline and attached policies as IAM has them now, in the form that the policy simulator takes. */
export async function policiesOf(aws: Aws, roleArn: string) {
  const iam = (action: string, input: object): Promise<string> => aws.call("us-east-1", "iam", action, input);
  const RoleName = roleArn.split("/").at(-1);
  const named = (name: string, document: string) => ({ name, policy: JSON.parse(decodeURIComponent(document)) });
  const inline = elements("member", await iam("ListRolePolicies", { RoleName })).map(async (PolicyName) =>
    named(PolicyName, element("PolicyDocument", await iam("GetRolePolicy", { RoleName, PolicyName }))),
  );
  const attached = elements("PolicyArn", await iam("ListAttachedRolePolicies", { RoleName })).map(async (PolicyArn) => {
    const VersionId = element("DefaultVersionId", await iam("GetPolicy", { PolicyArn }));
    return named(PolicyArn, element("Document", await iam("GetPolicyVersion", { PolicyArn, VersionId })));
  });
  return Promise.all([...inline, ...attached]);
}
