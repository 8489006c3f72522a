import { quote } from "../../../core/wording";
import { awaitedBy } from "../steps";
import type { Rule } from "../../../core/rule";
import type { OrderSubject } from "./subject";

export const dependencyCycle: Rule<OrderSubject> = {
  name: "order/dependency-cycle",
  severity: "error",
  summary: "Releases or manifests wait for each other.",
  *check({ steps }) {
    for (const step of steps.filter((one) => awaitedBy([one], steps).has(one.key))) {
      yield {
        path: [step.section, step.key, "dependsOn"],
        message: `${quote(step.key)} ends up waiting for itself.`,
        fix: 'Remove one "dependsOn" entry from the circle.',
      };
    }
  },
};
