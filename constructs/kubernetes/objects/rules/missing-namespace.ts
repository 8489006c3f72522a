import { groupBy, isToken, quote, type Rule } from "../../../core";
import type { Installed } from "../../installable";
import { describeObject, Inventory } from "../inventory";
import { SYSTEM_NAMESPACES } from "../kinds";

export const missingNamespace: Rule<Inventory> = {
  name: "manifests/missing-namespace",
  severity: "error",
  summary: "An object goes into a namespace that nothing on a new cluster makes before it.",
  *check(inventory) {
    const { order, installed } = inventory.cluster;
    const placed = inventory.objects.filter((one) => !one.owner.isDeferred && inventory.hasNamespace(one));
    const uses = [
      // Helm keeps a release's record in its namespace.
      ...installed.flatMap((owner) =>
        owner.createsNamespace === false && owner.namespace ? { owner, name: owner.namespace, one: undefined } : [],
      ),
      ...placed.flatMap((one) =>
        one.namespace === one.owner.namespace ? [] : { owner: one.owner, name: one.namespace, one },
      ),
    ];
    for (const [{ owner, name, one }] of groupBy(uses, (use) => `${use.owner.key} ${use.name}`).values()) {
      if (isToken(name) || SYSTEM_NAMESPACES.includes(name)) continue;
      const makers = [
        ...inventory.makersOf("/Namespace", name),
        ...installed.filter(
          (other) => other.createsNamespace && (other.namespace === name || isToken(other.namespace)),
        ),
      ];
      // An installable without a stage is created at the start of the apply.
      const isInTime = (maker: Installed): boolean =>
        maker === owner
          ? one !== undefined || owner.chart === undefined
          : maker.stage === undefined || order.mayComeBefore(maker, owner);
      if (makers.some(isInTime) || inventory.mayAlsoHave("/Namespace", { name, before: owner })) continue;
      const maker = makers.find((other) => other !== owner);
      yield {
        path: one ? inventory.pathOf(one, ["metadata", "namespace"]) : [...owner.path, "namespace"],
        message: `${maker ? `${quote(maker.key)} makes the namespace ${quote(name)}, and is not installed first` : `Nothing makes the namespace ${quote(name)}${makers.length > 0 ? " in time" : ""}`}, so the first apply would fail${one ? ` at the ${describeObject(one)}` : ""}.`,
        fix: maker
          ? `Add ${quote(maker.key)} to "dependsOn".`
          : makers.length > 0
            ? `Helm needs it before the chart's own Namespace is made: turn that one off, and remove "createNamespace: false".`
            : 'Put that Namespace in a group of its own under "manifests".',
      };
    }
  },
};
