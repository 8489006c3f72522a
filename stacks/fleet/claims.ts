import type { Problem } from "../../constructs/core/problem";
import { quote } from "../../constructs/core/wording";
import type { Claim } from "../../constructs/core/claim";

export const SHARED_NAME = {
  name: "fleet/shared-name",
  severity: "error",
  summary: "Two clusters have the same name in one place, or share a role, a queue or a DNS owner ID.",
} as const;

/** Which cluster took each name first. */
export class Claims {
  private readonly owners = new Map<string, string>();

  stake(cluster: string, claims: readonly Claim[]): Problem[] {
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
