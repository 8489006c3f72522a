import { quote, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";

const MOST = 20;
const MOST_FREEZES = 3;

export const invalidExclusion: Rule<GkeSpec> = {
  name: "gke/invalid-exclusion",
  severity: "error",
  summary:
    "A cluster has at most 20 maintenance exclusions, 3 of them for all upgrades. Each ends after it starts, and a narrow one needs a release channel.",
  *check({ maintenance, releaseChannel }) {
    const at = ["maintenance", "exclusions"];
    const exclusions = Object.entries(maintenance?.exclusions ?? {});
    if (exclusions.length > MOST) {
      yield {
        path: at,
        message: `GKE takes ${MOST} exclusions, and these are ${exclusions.length}.`,
        fix: "Remove those that have passed.",
      };
    }
    const freezes = exclusions.filter(([, { scope }]) => scope === "NO_UPGRADES");
    if (freezes.length > MOST_FREEZES) {
      yield {
        path: at,
        message: `GKE takes ${MOST_FREEZES} exclusions with the scope "NO_UPGRADES", and these are ${freezes.length}.`,
        fix: 'Remove those that have passed, or give some the scope "NO_MINOR_OR_NODE_UPGRADES".',
      };
    }
    for (const [name, { start, end, scope }] of exclusions) {
      if (Date.parse(end) <= Date.parse(start)) {
        yield {
          path: [...at, name, "end"],
          message: "This exclusion does not end after it starts.",
          fix: `Write a time after ${start}.`,
        };
      }
      if (scope !== "NO_UPGRADES" && releaseChannel === "UNSPECIFIED") {
        yield {
          path: [...at, name, "scope"],
          message: `Only a cluster in a release channel can have the scope ${quote(scope)}.`,
          fix: 'Use "NO_UPGRADES", or join a channel.',
        };
      }
    }
  },
};
