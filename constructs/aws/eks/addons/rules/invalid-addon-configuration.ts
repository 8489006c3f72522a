import { isMap, isToken, quote, valueAt, type Rule } from "../../../../core";
import type { NewClusterSubject } from "../../rules/subject";
import { KNOWN_ADDONS, listedAddons } from "../schema";

export const invalidAddonConfiguration: Rule<NewClusterSubject> = {
  name: "eks/invalid-addon-configuration",
  severity: "error",
  summary: "An EKS add-on's configuration has a value of a type that EKS refuses.",
  *check({ cluster: { eksAddons } }) {
    for (const [name, { configuration }] of listedAddons(eksAddons)) {
      const paths = (KNOWN_ADDONS[name]?.textValues ?? []).flatMap((pattern) => {
        const steps = pattern.split(".");
        if (steps.at(-1) !== "*") return [steps];
        const map = valueAt(configuration, steps.slice(0, -1));
        return Object.keys(isMap(map) ? map : {}).map((key) => [...steps.slice(0, -1), key]);
      });
      for (const path of paths) {
        const value = valueAt(configuration, path);
        if (value === undefined || typeof value === "string" || isToken(value)) continue;
        yield {
          path: ["eksAddons", name, "configuration", ...path],
          message: "EKS takes this value only as text, and would refuse it after the control plane is built.",
          fix: `Write ${quote(JSON.stringify(value))}, with the quotes.`,
        };
      }
    }
  },
};
