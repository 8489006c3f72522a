import type { Path } from "./path";
import type { Problem } from "./problem";
import { quote } from "./wording";

/** A name that one cluster takes in its cloud. */
export interface Claim {
  /** What is named, such as `the IAM role`. */
  readonly what: string;
  readonly name: string;
  /** Where the name must be unique, such as an account and a region. */
  readonly scope: string;
  /** The setting that gives the name, from the cluster. */
  readonly path: Path;
}

export const SHARED_NAME = {
  name: "fleet/shared-name",
  severity: "error",
  summary: "Two clusters have the same name in one place, or share a role, a queue or a DNS owner ID.",
} as const;

/** Which cluster took each name first. */
export class UniqueNames {
  private readonly owners = new Map<string, string>();

  reserve(cluster: string, claims: readonly Claim[]): Problem[] {
    return claims.flatMap(({ what, name, scope, path }) => {
      const key = JSON.stringify([what, name, scope]);
      const owner = this.owners.get(key) ?? cluster;
      this.owners.set(key, owner);
      if (owner === cluster) return [];
      return {
        rule: SHARED_NAME.name,
        severity: SHARED_NAME.severity,
        path,
        message: `The cluster ${quote(owner)} has ${what} ${quote(name)} too, and it can serve only one.`,
        fix: "Give each cluster its own, or state each cluster's account if they differ.",
      };
    });
  }
}
