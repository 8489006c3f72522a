import { isToken, quote, type Rule } from "../../../core";
import type { Installed } from "../../installable";
import { hooksOf, Inventory } from "../inventory";
import { CLUSTER_SCOPED } from "../kinds";

export const twoOwners: Rule<Inventory> = {
  name: "manifests/two-owners",
  severity: "error",
  summary: "An object is made by two groups, charts, add-ons or workload roles, or by one of those and Karpenter.",
  *check(inventory) {
    const { installed } = inventory.cluster;
    const identityOf = (type: string, namespace: string | undefined, name: string): string => {
      const hasNamespace = inventory.definitions().get(type)?.[0].hasNamespace ?? !CLUSTER_SCOPED.has(type);
      return [type, hasNamespace ? namespace : "", name].join("/");
    };
    const owners = new Map<string, { owner: Installed; maker: string; optOut?: string }>();
    for (const owner of installed) {
      // A namespace that is made along the way has no owner, and can be adopted.
      for (const made of owner.makes.filter(({ kind }) => kind !== "Namespace"))
        owners.set(identityOf(`${made.group}/${made.kind}`, made.namespace, made.name), { ...made, owner });
    }
    // Manifests sort last, so the problem is reported on them: their object is easier to remove than a chart's.
    const owned = inventory.objects
      .filter(
        (one) =>
          !one.isInCrdsFolder && !one.dependsOnLookup && (one.origin === "manifests" || hooksOf(one).length === 0),
      )
      .sort((a, b) => Number(a.origin === "manifests") - Number(b.origin === "manifests"));
    const clashes = new Set<string>();
    for (const one of owned) {
      const { owner, origin, type, namespace, name, object } = one;
      const identity = identityOf(type, namespace, name);
      const first = owners.get(identity);
      const maker = `the ${origin === "manifests" ? "group" : "chart of"} ${quote(owner.key)}`;
      if (first === undefined) owners.set(identity, { owner, maker });
      if (first === undefined || first.owner === owner || isToken(identity)) continue;
      // Two copies of one chart clash in dozens of objects.
      const pair = `${first.maker} ${maker}`;
      if (origin !== "manifests" && clashes.has(pair)) continue;
      clashes.add(pair);
      const change =
        origin === "manifests" ? "Rename or remove this one" : "Turn it off or rename it in the chart's values";
      yield {
        path: inventory.pathOf(one, ["metadata", "name"]),
        message: `The ${object.kind} ${quote(name)} is also made by ${first.maker}, and an object can belong to only one release.`,
        fix: `${change}${first.optOut ? `, or ${first.optOut}` : ""}.`,
      };
    }
  },
};
