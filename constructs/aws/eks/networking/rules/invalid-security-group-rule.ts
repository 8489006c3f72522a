import { hasToken, type Rule } from "../../../../core";
import type { NewClusterSubject } from "../../rules/subject";

export const invalidSecurityGroupRule: Rule<NewClusterSubject> = {
  name: "eks/invalid-security-group-rule",
  severity: "error",
  summary: "A rule for the nodes' security group has no source or two, or ports that do not suit its protocol.",
  *check({ cluster }) {
    for (const [name, rule] of Object.entries(cluster.nodeSecurityGroupRules)) {
      const { protocol, port, toPort, cidrs, securityGroupId } = rule;
      const path = ["nodeSecurityGroupRules", name];
      if ((cidrs === undefined) === (securityGroupId === undefined)) {
        yield { path, message: "A rule has exactly one kind of source.", fix: 'Give "cidrs" or "securityGroupId".' };
      }
      if (protocol === "icmp" || protocol === "all") {
        if ((port ?? toPort) === undefined) continue;
        const message = `With the protocol "${protocol}", this rule is not limited to any port.`;
        yield { path, message, fix: 'Remove the ports, or use "tcp" or "udp".' };
      } else if (port === undefined) {
        yield { path, message: "This rule names no port.", fix: 'Set "port", and "toPort" for a range.' };
      } else if (toPort !== undefined && !hasToken([port, toPort]) && toPort < port) {
        yield { path: [...path, "toPort"], message: `The range ends before ${port}.`, fix: "Swap the two ports." };
      }
    }
  },
};
