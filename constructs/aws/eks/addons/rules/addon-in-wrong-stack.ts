import type { Rule } from "../../../../core/rule";
import { quote } from "../../../../core/wording";
import { BEFORE_NODES, KNOWN_ADDONS } from "../known";
import { listedAddons } from "../schema";
import type { NewClusterSubject } from "../../rules/subject";

export const addonInWrongStack: Rule<NewClusterSubject> = {
  name: "eks/addon-in-wrong-stack",
  severity: "error",
  summary: "An EKS add-on would be installed before what it needs, or after what needs it.",
  *check({ cluster: { eksAddons }, fleet }) {
    for (const [name, { stack }] of listedAddons(eksAddons)) {
      const path = ["eksAddons", name];
      const { needs } = KNOWN_ADDONS[name] ?? {};
      if (stack === "addons" && (fleet === undefined || BEFORE_NODES.includes(name))) {
        yield {
          path: [...path, "stack"],
          message: fleet
            ? "Nodes need this add-on from their start, and they are in the first stack."
            : "Only a fleet file has a second stack.",
          fix: "Remove the key.",
        };
      } else if (stack === undefined && needs !== undefined && fleet?.addons.includes(needs)) {
        yield {
          path,
          message: `This add-on needs ${quote(needs)}, which is installed one stack later, so a first apply would fail.`,
          fix: 'Set "stack" to "addons". If it is installed already, set "stack" to "infra" to leave it where it is.',
        };
      }
    }
  },
};
