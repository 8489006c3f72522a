import { quote, unlessEmpty, type Rule } from "../../core";
import type { AddonDefinition } from "../definition";
import type { AddonSubject } from ".";

export const uncheckedAddon: Rule<AddonSubject> = {
  name: "addons/incomplete-definition",
  severity: "warning",
  summary: "An add-on's definition leaves out a key that a check or a setting of this add-on needs.",
  *check({ definition, settings, cluster, mirrors, eks, statements = [] }) {
    const hasPods = definition.pods?.length !== 0;
    const needs: [key: keyof AddonDefinition, isNeeded: boolean, loss: string][] = [
      ["workloads", settings.adopt && hasPods, "nothing is compared with the running copy before Helm takes it over"],
      [
        "images",
        hasPods && cluster.isolated === true,
        "Keelson cannot tell whether this isolated cluster can pull them",
      ],
      [
        "images",
        hasPods && !cluster.isolated && unlessEmpty(mirrors.images) !== undefined,
        '"mirrors.images" does not reach them',
      ],
      [
        "serviceAccount",
        eks !== undefined && statements.length > settings.statements.length,
        "its statements reach no role",
      ],
    ];
    for (const [key, isNeeded, loss] of needs) {
      if (!isNeeded || definition[key] !== undefined) continue;
      yield {
        path: [],
        message: `The definition of ${definition.name} has no ${quote(key)}, so ${loss}.`,
        fix: `Add ${quote(key)} to the definition.`,
      };
    }
  },
};
