import { quote, valueAt, type Finding, type Rule } from "../../../constructs/core";
import { stackPrefixOf } from "../cluster-kind";
import type { FleetSubject } from "./subject";

export const namesDifferByCase: Rule<FleetSubject> = {
  name: "fleet/names-differ-by-case",
  severity: "error",
  summary: "Two clusters' names differ only by case, so they would share folders, state files and IAM role names.",
  *check({ clusterNames }) {
    for (const [name, twin] of twins(clusterNames, (one) => one)) {
      yield {
        path: ["clusters", name],
        message: `${quote(name)} and ${quote(twin)} would share their folders and state on macOS and Windows.`,
        fix: "Rename one, or move it to a project of its own.",
      };
    }
  },
};

export const sharedStackName: Rule<FleetSubject> = {
  name: "fleet/shared-stack-name",
  severity: "error",
  summary: "Two clusters would have the same stacks, or a profile sets `stackName`.",
  *check({ clusterNames, clusters, profiles = {} }): Iterable<Finding> {
    for (const name of Object.keys(profiles).filter((one) => valueAt(profiles, [one, "stackName"]) !== undefined)) {
      yield {
        path: ["profiles", name, "stackName"],
        message: "Every cluster of this profile would have the same state.",
        fix: 'Move "stackName" to the cluster.',
      };
    }
    const prefixOf = (name: string): string => stackPrefixOf({ name, spec: valueAt(clusters, [name]) });
    for (const [name, twin] of twins(clusterNames, prefixOf)) {
      const given = [name, twin].find((one) => prefixOf(one) !== one);
      if (given === undefined) continue;
      yield {
        path: ["clusters", given, "stackName"],
        message: `The stacks of both ${quote(twin)} and ${quote(name)} would be named ${quote(prefixOf(given))}, so each deploy would replace one cluster with the other.`,
        fix: 'Give the cluster that is not deployed yet a "stackName" of its own.',
      };
    }
  },
};

/** Pairs each name with an earlier one that differs only in case. */
function* twins(names: readonly string[], spell: (name: string) => string): Iterable<[string, string]> {
  const seen = new Map<string, string>();
  for (const name of names) {
    const spelling = spell(name).toLowerCase();
    const twin = seen.get(spelling);
    if (twin !== undefined) yield [name, twin];
    seen.set(spelling, name);
  }
}
