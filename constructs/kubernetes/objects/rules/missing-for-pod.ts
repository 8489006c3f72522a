import { isToken, quote, type Rule } from "../../../core";
import type { Installed } from "../../installable";
import { describeObject, fixIn, hooksOf, Inventory, type ClusterObject } from "../inventory";
import { CLUSTER_SCOPED, PRIORITY_CLASS, RUNTIME_CLASS, SYSTEM_PRIORITIES } from "../kinds";

const NAMED = [
  { key: "serviceAccountName", type: "/ServiceAccount", always: ["default"] },
  { key: "priorityClassName", type: PRIORITY_CLASS, always: SYSTEM_PRIORITIES },
  { key: "runtimeClassName", type: RUNTIME_CLASS, always: [] as string[] },
];

/**
 * Whether it is a pre-install hook. Helm creates those before the chart's other objects, and waits for the Jobs and
 * Pods among them.
 */
function isFirst(one: ClusterObject): boolean {
  return one.origin === "chart" && hooksOf(one).includes("pre-install");
}

export const missingForPod: Rule<Inventory> = {
  name: "manifests/missing-for-pod",
  severity: "error",
  summary: "A pod names a service account, a PriorityClass or a RuntimeClass that a new cluster does not have in time.",
  *check(inventory) {
    const { order } = inventory.cluster;
    for (const one of inventory.podOwners()) {
      const { owner, pod, podPath } = one;
      for (const { key, type, always } of one.origin === "summary" ? NAMED.slice(1) : NAMED) {
        const name = pod[key];
        if (typeof name !== "string" || name === "" || isToken(name) || always.includes(name)) continue;
        const makers = inventory.makersOf(type, name, CLUSTER_SCOPED.has(type) ? undefined : one.namespace);
        // A controller retries, so a missing object is too late only if its maker waits for this pod.
        const isAwaitedHook = isFirst(one) && !one.type.startsWith("apps/");
        const before = isAwaitedHook || (owner.waits && !one.type.startsWith("batch/")) ? owner : undefined;
        const own = inventory.ofType(type).filter((its) => its.owner === owner && its.name === name);
        const isInTime = (maker: Installed): boolean =>
          maker === owner
            ? !isAwaitedHook || own.length === 0 || own.some(isFirst)
            : !before || maker.stage === undefined || !order.comesBefore(owner, maker);
        if (makers.some(isInTime)) continue;
        if (inventory.mayAlsoHave(type, { name, before })) continue;
        const [maker, what] = [makers[0], `the ${type.replace(/.*\//, "")} ${quote(name)}`];
        yield {
          path: inventory.pathOf(one, [...podPath, key]),
          message: `${maker ? `${quote(maker.key)} makes ${what} only afterwards` : `Nothing makes ${what}`}, so the API server would refuse the pods of the ${describeObject(one)}.`,
          fix:
            maker === owner
              ? fixIn(
                  one,
                  "A pre-install hook runs before the chart's other objects exist: name one that is there already.",
                )
              : maker
                ? `Add ${quote(maker.key)} to "dependsOn".`
                : `Correct the name, or add it under "manifests"${key === "serviceAccountName" ? ' or "workloadRoles"' : ""}.`,
        };
      }
    }
  },
};
