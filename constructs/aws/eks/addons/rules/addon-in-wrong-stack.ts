import { quote, type Rule } from "../../../../core";
import { isInstalledLate, type NewClusterSubject } from "../../rules/subject";
import { BEFORE_NODES, KNOWN_ADDONS, listedAddons } from "../schema";

export const addonInWrongStack: Rule<NewClusterSubject> = {
  name: "eks/addon-in-wrong-stack",
  severity: "error",
  summary: "An EKS add-on would be installed before what it needs, or after what needs it.",
  *check({ cluster: { eksAddons }, resolved }) {
    for (const [name, { stack }] of listedAddons(eksAddons)) {
      const path = ["eksAddons", name];
      const { needs } = KNOWN_ADDONS[name] ?? {};
      const isEarly = BEFORE_NODES.includes(name);
      const needed = resolved.installed.some(({ section, software }) => section === "addons" && software[0] === needs);
      if (stack === "addons" && (isEarly || !isInstalledLate(resolved, name))) {
        yield {
          path: [...path, "stack"],
          message: isEarly
            ? "Nodes need this add-on from their start, and they are in the first stack."
            : "Nothing in this app installs the add-on.",
          fix: isEarly ? "Remove the key." : "Add a LateEksAddon for it, or remove the key.",
        };
      } else if (stack === undefined && needs !== undefined && needed) {
        yield {
          path,
          message: `This add-on needs ${quote(needs)}, which is installed one stack later, so a first apply would fail.`,
          fix: 'Set "stack" to "addons". If it is installed already, set "stack" to "infra" to leave it where it is.',
        };
      }
    }
  },
};
