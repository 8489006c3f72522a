import type { Path } from "../../../core/path";
import { isToken } from "../../../core/tokens";
import type { NewClusterSpec } from "../schema";

/** One inbound rule of the security group that the control plane and the nodes share. */
export interface Ingress {
  /** What follows the cluster's name in its address. */
  readonly part: readonly string[];
  /** The setting that it comes from. */
  readonly path: Path;
  readonly description: string;
  /** As EC2 writes it, where `-1` is all. */
  readonly protocol: string;
  readonly fromPort: number;
  readonly toPort: number;
  readonly cidrs?: readonly string[];
  readonly securityGroupId?: string;
}

const HTTPS = { protocol: "tcp", fromPort: 443, toPort: 443 };
const PORTLESS = {
  icmp: { protocol: "icmp", fromPort: -1, toPort: -1 },
  all: { protocol: "-1", fromPort: 0, toPort: 0 },
};

export function ingressOf({ endpoint, remoteNetworks, nodeSecurityGroupRules }: NewClusterSpec): Ingress[] {
  const { privateCidrs } = endpoint;
  const api = { part: ["private-endpoint"], path: ["endpoint", "privateCidrs"], description: "Kubernetes API" };
  const remote = (["nodes", "pods"] as const).flatMap((key) => {
    const ranges = remoteNetworks?.[key] ?? [];
    // EC2 refuses the same range twice on one port.
    const cidrs = isToken(ranges) ? ranges : ranges.filter((range) => !privateCidrs?.includes(range));
    const names = { part: [`remote-${key}`], path: ["remoteNetworks", key], description: `Hybrid ${key}` };
    return cidrs.length > 0 ? [{ ...names, ...HTTPS, cidrs }] : [];
  });
  const own = Object.entries(nodeSecurityGroupRules).map(([name, rule]) => {
    const { protocol, port = 0, toPort = port, cidrs, securityGroupId } = rule;
    const ports = protocol === "icmp" || protocol === "all" ? PORTLESS[protocol] : { protocol, fromPort: port, toPort };
    return {
      part: ["nodes", name],
      path: ["nodeSecurityGroupRules", name],
      description: name,
      ...ports,
      cidrs,
      securityGroupId,
    };
  });
  return [...(privateCidrs ? [{ ...api, ...HTTPS, cidrs: privateCidrs }] : []), ...remote, ...own];
}
