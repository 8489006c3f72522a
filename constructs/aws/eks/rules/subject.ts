import { isToken, type Finding, type Path } from "../../../core";
import type { ResolvedCluster } from "../../../kubernetes/cluster";
import { unscaled } from "../../../kubernetes/scheduling/placement";
import type { NewNetworkSpec } from "../../vpc/schema";
import type { AccessSpec } from "../access";
import { whyDegraded } from "../addons/placement";
import { eksAddonSchema } from "../addons/schema";
import type { AwsNeeds, EksPlatform } from "../facts";
import type { NodeGroupSpec } from "../node-groups/schema";
import type { ConnectionSpec, ExistingClusterSpec, NewClusterSpec } from "../schema";

export interface EksSubject<Cluster = NewClusterSpec | ExistingClusterSpec> {
  /** In a fleet file, it also says which account it is in. */
  readonly cluster: Cluster & Partial<ConnectionSpec>;
  /** The network, when Keelson makes it. */
  readonly vpc?: NewNetworkSpec;
  readonly resolved: ResolvedCluster<EksPlatform, AwsNeeds>;
}

export type NewClusterSubject = EksSubject<NewClusterSpec>;

/** A check of one node group, as a check of all. Its paths start at the group. */
export function eachNodeGroup(
  check: (group: NodeGroupSpec, subject: NewClusterSubject) => Iterable<Finding>,
): (subject: NewClusterSubject) => Finding[] {
  return (subject) =>
    Object.entries(subject.cluster.nodeGroups).flatMap(([name, group]) =>
      [...check(group, subject)].map((finding) => ({ ...finding, path: ["nodeGroups", name, ...finding.path] })),
    );
}

/** Every principal that gets an access entry by name, and where it is named. */
export function principalsOf({ deployers, access }: AccessSpec): { arn: string; path: Path }[] {
  return [
    ...deployers.map((arn, index) => ({ arn, path: ["deployers", index] })),
    ...Object.entries(access).map(([name, entry]) => ({
      arn: entry.principalArn,
      path: ["access", name, "principalArn"],
    })),
  ].filter(({ arn }) => !isToken(arn));
}

export function isInstalledLate({ installed }: ResolvedCluster, addon: string): boolean {
  return installed.some(({ section, name }) => section === "eksAddons" && name === addon);
}

/** Whether the cluster starts with nowhere to run CoreDNS, however that is configured. */
export function hasNoRoomForDns({ platform }: ResolvedCluster): boolean {
  return whyDegraded("coredns", eksAddonSchema.parse({}), unscaled(platform.nodes())) !== undefined;
}

/** Whether charts are to be installed on a cluster that starts with no node and no Fargate, and gets none from elsewhere. */
export function lacksCapacity({ cluster, resolved }: NewClusterSubject): boolean {
  const hasCharts = resolved.installed.some(
    ({ section, waits }) => section === "addons" || (section === "releases" && waits),
  );
  if (!hasCharts || cluster.autoMode || Object.keys(cluster.fargateProfiles).length > 0) return false;
  return hasNoRoomForDns(resolved) && !resolved.nodes().some(({ isSpeculative }) => isSpeculative);
}
