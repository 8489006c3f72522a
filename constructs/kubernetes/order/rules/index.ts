import type { Problem } from "../../../core/problem";
import { stepsOf, type Contents } from "../steps";
import { runRules, type Rule } from "../../../core/rule";
import { dependencyCycle } from "./dependency-cycle";
import { duplicateRelease } from "./duplicate-release";
import { namespaceExists } from "./namespace-exists";
import { namespaceGoesEarly } from "./namespace-goes-early";
import { secondController } from "./second-controller";
import type { OrderSubject } from "./subject";
import { twoOwners } from "./two-owners";
import { unknownDependency } from "./unknown-dependency";

export const orderRules: Rule<OrderSubject>[] = [
  unknownDependency,
  dependencyCycle,
  duplicateRelease,
  twoOwners,
  namespaceExists,
  namespaceGoesEarly,
];
/** Only constructs can break these. */
export const componentRules = [secondController];

export function checkOrder(contents: Contents, cluster: Omit<OrderSubject, "steps">): Problem[] {
  return runRules(orderRules, { ...cluster, steps: stepsOf(contents) });
}
