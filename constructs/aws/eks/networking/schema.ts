import * as z from "zod";
import { anyCidr, cidr } from "../../../core/cidr";
import { list, literalName, wholeNumber } from "../../../core/fields";
import { roleArn } from "../../fields";
import { securityGroupId } from "../../vpc/schema";

const port = wholeNumber(0, 65_535);

const securityGroupRule = z.strictObject({
  /** The protocol to let in. `icmp` and `all` take no port. @default "tcp" */
  protocol: z.enum(["tcp", "udp", "icmp", "all"]).default("tcp"),
  /** The port to open, or the first of a range. */
  port: port.optional(),
  /** The last port of the range. Defaults to `port`. */
  toPort: port.optional(),
  /** The IPv4 and IPv6 ranges that may connect. */
  cidrs: list(anyCidr, { min: 1 }).optional(),
  /** A security group whose members may connect, in place of `cidrs`. */
  securityGroupId: securityGroupId.optional(),
});
export type SecurityGroupRuleSpec = z.output<typeof securityGroupRule>;

const ruleName = literalName(
  /^[A-Za-z0-9][\w-]{0,62}$/,
  "a name for a rule",
  'Use up to 63 letters, digits, "-" and "_".',
);

const remoteNetworks = z.strictObject({
  /** The ranges of the hybrid nodes. */
  nodes: list(cidr, { min: 1, max: 15 }),
  /** The ranges of their pods. The control plane needs them to call webhooks there. */
  pods: list(cidr, { min: 1, max: 15 }).optional(),
  /** A role that the nodes have already, as from IAM Roles Anywhere. Without it, Keelson makes one for SSM activations. */
  roleArn: roleArn.optional(),
});
export type RemoteNetworksSpec = z.output<typeof remoteNetworks>;

export const ipFamilyShape = {
  /** Whether pods and Services have IPv4 or IPv6 addresses. Changing it replaces the cluster. @default "ipv4" */
  ipFamily: z.enum(["ipv4", "ipv6"]).default("ipv4"),
};

export const networkingShape = {
  /** Whether the VPC CNI gives nodes /28 prefixes in place of single addresses, so that small nodes hold 110 pods. @default false */
  prefixDelegation: z.boolean().default(false),
  /** Inbound rules for the security group that all nodes share, by a name of your choice. @default {} */
  nodeSecurityGroupRules: z.record(ruleName, securityGroupRule).default({}),
  /** The networks outside AWS whose machines may join as EKS Hybrid Nodes. */
  remoteNetworks: remoteNetworks.optional(),
};
