import { quote, type Rule } from "../../../core";
import { hooksOf, Inventory } from "../inventory";

export const crdBesideItsObjects: Rule<Inventory> = {
  name: "manifests/crd-beside-its-objects",
  severity: "error",
  summary:
    "A CRD and an object of its kind are in one group or among one chart's templates, which Helm cannot install.",
  *check(inventory) {
    const { platform, order } = inventory.cluster;
    for (const [type, definitions] of inventory.definitions()) {
      for (const one of inventory.ofType(type)) {
        const { owner, origin, object } = one;
        const isBeside = ({ crd }: (typeof definitions)[0]): boolean =>
          crd.owner === owner && !crd.isInCrdsFolder && !hooksOf(crd).includes("pre-install");
        const isTooLate = ({ crd }: (typeof definitions)[0]): boolean =>
          crd.owner !== owner && !order.mayComeBefore(crd.owner, owner);
        if (!definitions.some(isBeside) || !definitions.every((other) => isBeside(other) || isTooLate(other))) continue;
        // On an existing cluster, an adopted chart's CRDs are installed already.
        const mayFind = owner.adopt || definitions.some(({ crd, group }) => inventory.yieldsCrd(crd, group));
        const isThere = owner.chart?.hasCrdsFirst || (origin !== "manifests" && platform.existing && mayFind);
        if (isThere || hooksOf(one).length > 0) continue;
        yield {
          path: inventory.pathOf(one),
          message: `Helm looks up every kind before it creates anything, and ${object.kind} will not exist yet.`,
          fix:
            origin === "manifests"
              ? 'Move the CRD into manifests of its own, and name those in "dependsOn".'
              : `Move the ${object.kind} ${quote(one.name)} out of the chart's values, and put it under "manifests".`,
        };
      }
    }
  },
};
