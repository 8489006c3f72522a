import { shorten } from "../core/names";
import { isToken, known } from "../core/tokens";
import { ROLE_NAME_LIMIT } from "./fields";
import type { EksFacts } from "./eks/facts";

/** Terraform adds this many characters to a name prefix. */
export const GENERATED_SUFFIX = 26;

export type Naming =
  { readonly name: string; readonly namePrefix?: never } | { readonly name?: never; readonly namePrefix: string };

/** `OWNER-PURPOSE` within a limit. A token's length is unknown, so for one Terraform makes the name unique instead. */
export function derivedName(owner: string, purpose: string, limit: number): Naming {
  if (isToken(owner)) return { namePrefix: `${shorten(purpose, limit - GENERATED_SUFFIX - 1)}-` };
  return { name: shorten(`${owner}-${purpose}`, limit) };
}

/** The name of one of a cluster's roles. IAM spans regions, and each region may have a cluster of this name. */
export function derivedRoleName(cluster: Pick<EksFacts, "name" | "region">, purpose: string): Naming {
  const region = known(cluster.region);
  return derivedName(region ? `${cluster.name}-${region}` : cluster.name, purpose, ROLE_NAME_LIMIT);
}
