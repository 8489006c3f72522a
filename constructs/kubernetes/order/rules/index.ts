import type { Problem } from "../../../core/problem";
import { runRules, type Rule } from "../../../core/rule";
import { dependencyCycle } from "./dependency-cycle";
import { duplicateRelease } from "./duplicate-release";
import { missingCrd } from "./missing-crd";
import { namespaceExists } from "./namespace-exists";
import { namespaceGoesEarly } from "./namespace-goes-early";
import { secondController } from "./second-controller";
import type { OrderSubject } from "./subject";
import { twoOwners } from "./two-owners";
import { unknownDependency } from "./unknown-dependency";

export const orderRules: Rule<OrderSubject>[] = [
  unknownDependency,
  dependencyCycle,
  missingCrd,
  duplicateRelease,
  twoOwners,
  namespaceExists,
  namespaceGoesEarly,
];
/** Only constructs can break these. */
export const componentRules = [secondController];

export function checkOrder(subject: OrderSubject): Problem[] {
  return runRules(orderRules, subject);
}
