import { isToken, type Rule } from "../../core";
import type { AddonDefinition } from "../definition";
import type { ChosenAddon } from "../plan";

export const unsupportedAddonVersion: Rule<ChosenAddon> = {
  name: "addons/unsupported-version",
  severity: "warning",
  summary: "An add-on's `version` is not among those that its values, role and companions fit.",
  *check({ definition, settings: { version } }) {
    if (version === undefined || isToken(version) || servesVersion(definition, version)) return;
    yield {
      path: ["version"],
      message: `Keelson's values, role and companions fit ${definition.name} ${definition.versions}, and ${version} may not work with them.`,
      fix: `Use such a version, or remove the key for ${definition.chart.version}. Otherwise check the values against its chart, and waive this rule.`,
    };
  },
};

/** `version` may be a range too. */
export function servesVersion({ chart, versions }: AddonDefinition, version: string): boolean {
  if (versions === undefined || version === chart.version) return true;
  const intersects = require("semver/ranges/intersects") as typeof import("semver/ranges/intersects");
  const valid = require("semver/ranges/valid") as typeof import("semver/ranges/valid");
  const range = valid(version.replace(/(?<=\d)[-+]\S+/, ""));
  return range !== null && intersects(range, versions);
}
