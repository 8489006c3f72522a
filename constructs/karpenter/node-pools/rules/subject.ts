import { known } from "../../../core/tokens";
import { compareVersions } from "../../../core/versions";
import type { EksFacts } from "../../../aws/eks/facts";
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
