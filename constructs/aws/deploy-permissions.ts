// How a feature says what the AWS provider calls for each of its Terraform types.
import type { PolicyStatement } from "./fields";

/** The one cluster that a pair of deploy roles is for. */
export interface DeployScope {
  readonly cluster: string;
  readonly region: string;
  /** The permissions boundary of each role in the stacks, as a pattern, or `undefined` for a role without one. */
  readonly boundaries: readonly (string | undefined)[];
  /** An ARN in the cluster's account, and in its region unless the service is IAM. */
  arn(service: string, resource: string): string;
  /**
   * Patterns for the names of a type's resources: all that start with `prefix`, which leaves room for later edits of the
   * fleet file, and any others that the stacks have today.
   */
  names(type: string, prefix: string): string[];
}

export interface TypePermissions {
  /** What a refresh calls. Both roles get it, on any resource of the region. */
  readonly read: readonly string[];
  /** What create, update and delete call. Only the apply role gets it, and only in the cluster's region. */
  readonly write?: readonly string[];
  /** The resources of `write`. Without it, any. */
  readonly on?: (scope: DeployScope) => string[];
  /** What else the apply role needs, on other resources or under other conditions. */
  readonly also?: (scope: DeployScope) => PolicyStatement[];
  /** Whether it reads content, and so is granted only to a cluster that has the type today. */
  readonly onlyIfUsed?: boolean;
}

/** By `aws_vpc`, `data.aws_region` or `ephemeral.aws_eks_cluster_auth`. */
export type DeployPermissions = Readonly<Record<string, TypePermissions>>;

/** For a type that calls nothing, or nothing that IAM authorizes. */
export const NO_CALLS: TypePermissions = { read: [] };

/** A service's actions, from their names parted by white space. */
export function actions(service: string, names: string): string[] {
  return names
    .trim()
    .split(/\s+/)
    .map((name) => `${service}:${name}`);
}

/** Lets a role be handed to these services. It may be one that exists, under any name. */
export function passRoleTo(scope: DeployScope, ...services: string[]): PolicyStatement {
  return {
    actions: ["iam:PassRole"],
    resources: [scope.arn("iam", "role/*")],
    conditions: { StringEquals: { "iam:PassedToService": services.map((name) => `${name}.amazonaws.com`) } },
  };
}

/**
 * `described` lists what follows `Describe`, since other calls of that name give VPN keys and instances' user data. EC2
 * authorizes the tags of a new resource apart from the resource.
 */
export function ec2Type(described: string, write: string): TypePermissions {
  return {
    read: described.split(" ").map((noun) => `ec2:Describe${noun}`),
    write: actions("ec2", `${write} CreateTags DeleteTags`),
  };
}

/** Allows actions on any resource of the cluster's region. */
export function inRegion({ region }: DeployScope, allowed: string[]): PolicyStatement {
  return { actions: allowed, resources: ["*"], conditions: { StringEquals: { "aws:RequestedRegion": region } } };
}
