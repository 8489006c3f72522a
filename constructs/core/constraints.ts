/** Whether some version meets both a Terraform constraint, such as `~> 6.25`, and an npm-style range. */
export function constraintAdmits(constraint: string, range: string): boolean {
  const intersects = require("semver/ranges/intersects") as typeof import("semver/ranges/intersects");
  return intersects(constraint.split(",").map(asRange).join(" "), range);
}

/** Whether every google provider within a constraint can give its own access token without storing it. */
export function hasEphemeralToken(google: string | undefined): boolean {
  return google !== undefined && !constraintAdmits(google, "<7.10.0");
}

function asRange(term: string): string {
  const [, operator = "=", version = "0"] = /^\s*([=!<>~]+)?\s*(\S+)/.exec(term) ?? [];
  const [major, minor, patch] = version.split(".");
  const padded = `${major}.${minor ?? 0}.${patch ?? 0}`;
  // Leaving out single versions never empties a range that is worth having.
  if (operator === "!=") return ">=0.0.0";
  if (operator !== "~>") return operator + padded;
  return patch === undefined ? `>=${padded} <${Number(major) + 1}.0.0` : `~${version}`;
}
