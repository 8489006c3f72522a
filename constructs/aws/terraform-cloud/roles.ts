// The names of the roles that Terraform Cloud's runs take. A cluster's own stacks need them too, to let the roles in.
import { shorten } from "../../core";
import { workspaceName, type CloudSpec, type RunPhase } from "../../terraform/backend";
import { ROLE_NAME_LIMIT } from "../fields";
import { partitionOf } from "../names";

/** No role of a cluster's is under this path, so the apply role can be kept from editing these. */
export const RUN_ROLE_PATH = "/terraform-cloud/";

/** The access policy of each role in its cluster. A plan reads Helm's releases, which are Secrets. */
export const RUN_ACCESS = { plan: "admin-view", apply: "cluster-admin" } as const;

export interface RunRoleOwner {
  /** The cluster's key in the fleet file. */
  readonly key: string;
  readonly cloud: CloudSpec;
  readonly accountId: string;
  readonly region: string;
}

export function runRoleName({ key, cloud }: RunRoleOwner, phase: RunPhase): string {
  const suffix = `-${phase}`;
  return shorten(`${cloud.organization}-${workspaceName(key, cloud)}`, ROLE_NAME_LIMIT - suffix.length) + suffix;
}

export function runRoleArn(owner: RunRoleOwner, phase: RunPhase): string {
  return `arn:${partitionOf(owner.region)}:iam::${owner.accountId}:role${RUN_ROLE_PATH}${runRoleName(owner, phase)}`;
}

/** The environment variables that make a workspace's runs take these roles. */
export function awsRunVariables(owner: RunRoleOwner): Record<string, string> {
  return {
    TFC_AWS_PROVIDER_AUTH: "true",
    TFC_AWS_PLAN_ROLE_ARN: runRoleArn(owner, "plan"),
    TFC_AWS_APPLY_ROLE_ARN: runRoleArn(owner, "apply"),
  };
}
