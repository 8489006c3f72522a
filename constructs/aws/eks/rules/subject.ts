import type { Path } from "../../../core/path";
import { isToken } from "../../../core/tokens";
import type { AccessSpec } from "../access";
import type { ExistingClusterSpec, NewClusterSpec } from "../schema";
import type { ConnectionSpec } from "../connection";
import type { NewNetworkSpec } from "../../vpc/schema";
import type { NodeGroupSpec } from "../node-groups/schema";
import type { Finding } from "../../../core/rule";

export interface EksSubject<Cluster = NewClusterSpec | ExistingClusterSpec> {
  readonly cluster: Cluster & Partial<ConnectionSpec>;
  /** The network, when Keelson makes it. */
  readonly vpc?: NewNetworkSpec;
  /** What only a fleet file tells. */
  readonly fleet?: {
    /** Whether Terraform Cloud runs the stacks. */
    readonly isRemote: boolean;
    /** Whether the second stack installs a chart, and so waits for pods. */
    readonly hasCharts: boolean;
    /** The names of the catalogue add-ons that the second stack installs. */
    readonly addons: readonly string[];
    /** An existing role for Karpenter's nodes, which gets an access entry of its own. */
    readonly karpenterNodeRole?: string;
  };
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
