import { hasToken, type Rule } from "../../../core";
import { Inventory, type ClusterObject } from "../inventory";

export const unservedApiVersion: Rule<Inventory> = {
  name: "addons/unserved-api-version",
  severity: "error",
  summary: "A custom resource has an API version that its CRD does not serve.",
  *check(inventory) {
    for (const [type, [{ served, crd }, ...others]] of inventory.definitions()) {
      for (const one of others.length > 0 || isLeftAsItIs(inventory, crd) ? [] : inventory.ofType(type)) {
        const { apiVersion } = one.object;
        if (served.size === 0 || hasToken([apiVersion, ...served.keys()]) || served.has(apiVersion)) continue;
        const { key, chart } = crd.owner;
        yield {
          path: inventory.pathOf(one, ["apiVersion"]),
          message: `${[key, chart?.version ?? []].flat().join(" ")} does not serve ${apiVersion}, so the apply would fail.`,
          fix: `Use ${[...served.keys()].join(" or ")}.`,
        };
      }
    }
  },
};

/** Helm skips an existing CRD of the `crds` folder, so an existing cluster may have another version of it than the chart does. */
export function isLeftAsItIs({ cluster }: Inventory, crd: ClusterObject): boolean {
  return cluster.platform.existing && crd.isInCrdsFolder === true;
}
