import type { Rule } from "../../../../core";
import type { NewClusterSubject } from "../../rules/subject";
import { cniSettingOverridden } from "./cni-setting-overridden";
import { customNetworkingDeadlock } from "./custom-networking-deadlock";
import { duplicateSecurityGroupRule } from "./duplicate-security-group-rule";
import { hybridEndpoint } from "./hybrid-endpoint";
import { invalidRemoteNetwork } from "./invalid-remote-network";
import { invalidSecurityGroupRule } from "./invalid-security-group-rule";
import { ipFamilyConflict } from "./ip-family-conflict";
import { noPublicSubnet } from "./no-public-subnet";
import { ipv6NeedsNitro } from "./ipv6-needs-nitro";

export const networkingRules: Rule<NewClusterSubject>[] = [
  cniSettingOverridden,
  customNetworkingDeadlock,
  duplicateSecurityGroupRule,
  hybridEndpoint,
  invalidRemoteNetwork,
  invalidSecurityGroupRule,
  ipFamilyConflict,
  noPublicSubnet,
  ipv6NeedsNitro,
];
