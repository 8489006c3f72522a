import type { EksFacts } from "../../../aws/eks/facts";
import { derivedRoleName, type Naming } from "../../../aws/names";
import { compareVersions, hasToken, known, type Finding, type Path } from "../../../core";
import { ALIAS_FAMILIES, type NodeClassSpec } from "../class-schema";
import type { NodePoolSpec } from "../pool-schema";

export interface NodePoolsSubject {
  readonly nodePools: Readonly<Record<string, NodePoolSpec>>;
  readonly nodeClasses: Readonly<Record<string, NodeClassSpec>>;
  readonly karpenterVersion: string;
  readonly cluster: EksFacts;
}

export interface PoolSubject extends NodePoolsSubject {
  readonly name: string;
  readonly pool: NodePoolSpec;
  /** The class that the pool names, when that is known. */
  readonly nodeClass?: NodeClassSpec;
}

export interface ClassSubject extends NodePoolsSubject {
  readonly name: string;
  readonly nodeClass: NodeClassSpec;
}

/** Whether a version is known to be older than another. */
export function isBefore(version: string, other: string): boolean {
  return known(version) !== undefined && compareVersions(version, other) < 0;
}

export function aliasOf({ amiSelectorTerms }: NodeClassSpec): { family: string; version: string } | undefined {
  const [family, version] = known(amiSelectorTerms[0]?.alias)?.split("@") ?? [];
  return family === undefined || version === undefined ? undefined : { family, version };
}

export function familyOfAlias(nodeClass: NodeClassSpec): string | undefined {
  return ALIAS_FAMILIES[aliasOf(nodeClass)?.family as keyof typeof ALIAS_FAMILIES];
}

/** The family that decides the format of the user data. */
export function familyOf(nodeClass: NodeClassSpec): string | undefined {
  return known(nodeClass.amiFamily) ?? familyOfAlias(nodeClass);
}

/** A finding when a pool or class uses what the chosen Karpenter does not have yet. */
export function tooNew(karpenterVersion: string, since: string, what: string, path: Path): Finding[] {
  if (!isBefore(karpenterVersion, since)) return [];
  return [
    {
      path,
      message: `${what} came with Karpenter ${since}, so ${karpenterVersion} would refuse or ignore it.`,
      fix: `Use Karpenter ${since} or later, or do without it.`,
    },
  ];
}

type Tags = Readonly<Record<string, string>>;

/** Which of the subnets that Keelson makes a class selects, or `undefined` when synth cannot tell. */
export function selectedSubnets(
  { subnetSelectorTerms }: NodeClassSpec,
  { network }: EksFacts,
): { private: boolean; public: boolean } | undefined {
  if (network === undefined) return undefined;
  if (subnetSelectorTerms === undefined) return { private: true, public: false };
  const { privateSubnetTags, publicSubnetTags } = network;
  if (hasToken([subnetSelectorTerms, privateSubnetTags, publicSubnetTags])) return undefined;
  if (
    subnetSelectorTerms.some(
      ({ id, tags = {} }) => id !== undefined || "Name" in tags || Object.keys(tags).length === 0,
    )
  ) {
    return undefined;
  }
  const selects = (actual: Tags): boolean =>
    subnetSelectorTerms.some(({ tags = {} }) =>
      Object.entries(tags).every(([key, value]) =>
        value === "*"
          ? Object.keys(actual).some((one) => matches(key, one))
          : Object.hasOwn(actual, key) && matches(value, actual[key] ?? ""),
      ),
    );
  return { private: selects(privateSubnetTags), public: selects(publicSubnetTags) };
}

/** Matches as an EC2 filter does, where `*` stands for any text and `?` for at most one character. */
function matches(filter: string, text: string): boolean {
  // The positions in the text that the filter so far can end at. A regular expression could take exponential time.
  let ends = [0];
  for (const sign of filter.split("")) {
    const [first = Infinity] = ends;
    const next = (end: number): boolean => {
      if (sign === "*") return end >= first;
      return sign === "?"
        ? ends.includes(end) || ends.includes(end - 1)
        : ends.includes(end - 1) && text[end - 1] === sign;
    };
    ends = Array.from({ length: text.length + 1 }, (_, end) => end).filter(next);
  }
  return ends.includes(text.length);
}

/** The zones that a class's nodes can start in, when Keelson makes the subnets that it selects. */
export function zonesOf(nodeClass: NodeClassSpec | undefined, cluster: EksFacts): readonly string[] | undefined {
  const zones = nodeClass && selectedSubnets(nodeClass, cluster) && cluster.network?.zones;
  return zones?.length && !hasToken(zones) ? zones : undefined;
}

export function isWindowsClass(nodeClass: NodeClassSpec): boolean {
  return familyOf(nodeClass)?.startsWith("Windows") ?? false;
}

/** Whether a class needs a role for Windows nodes from Keelson. A role has one access entry, so the Linux one cannot serve. */
export function needsWindowsRole(nodeClass: NodeClassSpec): boolean {
  return isWindowsClass(nodeClass) && nodeClass.role === undefined && nodeClass.instanceProfile === undefined;
}

export const WINDOWS_ROLE = "karpenter-windows";

export function windowsRoleNaming(cluster: EksFacts): Naming {
  return derivedRoleName(cluster, WINDOWS_ROLE);
}
