import { quote, type Rule } from "../../../../core";
import type { NewClusterSubject } from "../../rules/subject";

export const duplicateGroupName: Rule<NewClusterSubject> = {
  name: "eks/duplicate-group-name",
  severity: "error",
  summary: "Two node groups have the same fixed name.",
  *check({ cluster: { nodeGroups } }) {
    const owners = new Map<string, string>();
    for (const [key, { name }] of Object.entries(nodeGroups)) {
      if (name === undefined) continue;
      if (owners.has(name))
        yield {
          path: ["nodeGroups", key, "name"],
          message: `The group ${quote(owners.get(name))} has this name too.`,
          fix: "Rename one.",
        };
      else owners.set(name, key);
    }
  },
};
