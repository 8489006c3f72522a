import { quote, type Rule } from "../../../constructs/core";
import type { FleetSubject } from "./subject";

export const namesDifferByCase: Rule<FleetSubject> = {
  name: "fleet/names-differ-by-case",
  severity: "error",
  summary: "Two clusters' names differ only by case, so they would share folders, state files and IAM role names.",
  *check({ clusterNames }) {
    const seen = new Map<string, string>();
    for (const name of clusterNames) {
      const twin = seen.get(name.toLowerCase());
      if (twin !== undefined) {
        yield {
          path: ["clusters", name],
          message: `${quote(name)} and ${quote(twin)} would share their folders and state on macOS and Windows.`,
          fix: "Rename one, or move it to a project of its own.",
        };
      }
      seen.set(name.toLowerCase(), name);
    }
  },
};
