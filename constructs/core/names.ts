// Names: fitting one into a limit, keeping it unique among clusters, and matching it.
import { createHash } from "node:crypto";
import type { Path, Problem } from "./problem";
import { quote } from "./wording";

const HASH_LENGTH = 8;

export function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, HASH_LENGTH);
}

/**
 * Fits a name into a limit. A name that fits is kept; a longer one is cut and ends in a hash of the whole, so it is
 * the same on every run and differs from its neighbours. The results are in users' state: never change the method.
 */
export function shorten(name: string, limit: number): string {
  if (name.length <= limit) return name;
  return `${name.slice(0, limit - HASH_LENGTH - 1).replace(/[-_.]+$/, "")}-${shortHash(name)}`;
}

/** The stem, or the first of `stem-2`, `stem-3` and so on that is not taken. */
export function freeName(stem: string, isTaken: (name: string) => boolean, separator = "-"): string {
  let name = stem;
  for (let number = 2; isTaken(name); number++) name = `${stem}${separator}${number}`;
  return name;
}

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

/** Whether text fits a pattern with `*` and `?`. It keeps the set of positions that the pattern so far can reach. */
export function matchesWildcards(pattern: string, text: string): boolean {
  let reached = [0];
  for (const character of pattern) {
    const [first] = reached;
    if (first === undefined) return false;
    reached =
      character === "*"
        ? Array.from({ length: text.length - first + 1 }, (_, skipped) => first + skipped)
        : reached.filter((at) => at < text.length && [text[at], "?"].includes(character)).map((at) => at + 1);
  }
  return reached.includes(text.length);
}
