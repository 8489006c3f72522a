import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { policyFaults } from "../../constructs/aws/iam/policy";
import { runPolicies } from "../../constructs/aws/terraform-cloud/policies";
import type { RunRoleOwner } from "../../constructs/aws/terraform-cloud/roles";
import { RunRole, TerraformCloudIssuer } from "../../constructs/aws/terraform-cloud/trust.construct";
import { groupBy } from "../../constructs/core";
import { RUN_PHASES } from "../../constructs/terraform/backend";
import { refuseAny } from "../cluster-stack.construct";
import type { EksClusterSpec } from "../eks/schema";
import { realName } from "../fleet/cluster-kind";
import { unlistedPhases } from "./access";
import type { Member } from "./members";
import type { BootstrapStack } from "./stack.construct";

export interface EksMember extends Member {
  readonly spec: EksClusterSpec;
  readonly owner: RunRoleOwner;
}

/** One account's OIDC provider, and the two roles of each cluster in it. */
export function addAwsTrust(stack: BootstrapStack, members: readonly [EksMember, ...EksMember[]]): void {
  const { accountId, region } = members[0].owner;
  new AwsProvider(stack, "aws", { region, allowedAccountIds: [accountId] });
  stack.pin("aws");
  for (const [hostname, served] of groupBy(members, ({ cloud }) => cloud.hostname)) {
    const create = served.every(({ cloud }) => cloud.bootstrap.createIdentityProvider);
    const issuer = new TerraformCloudIssuer(stack, hostname, { create });
    for (const member of served) addRoles(stack, issuer, member);
  }
}

function addRoles(stack: BootstrapStack, issuer: TerraformCloudIssuer, member: EksMember): void {
  const { spec, owner, workspaces, stacks, types } = member;
  const { awsPolicies, permissionsBoundary } = member.cloud.bootstrap;
  const name = realName(member);
  const policies = runPolicies({ ...owner, name, stacks, types });
  refuseAny(
    member,
    [...policyFaults(policies.apply, 0)].map(({ message }) => ({
      rule: "bootstrap/policy-too-large",
      severity: "error",
      path: [],
      message,
      fix: `Start the names that you gave to roles with "${name}-${owner.region}-", so that one pattern covers them.`,
    })),
  );
  for (const phase of RUN_PHASES) {
    const policyArns = [...awsPolicies.plan, ...awsPolicies[phase]];
    const statements = policies[phase];
    const role = new RunRole(stack, { owner, phase, issuer, workspaces, statements, policyArns, permissionsBoundary });
    if (spec.existing && unlistedPhases(owner, spec).includes(phase)) role.admitTo(name);
  }
}
