import type { Rule } from "../../../core/rule";
import { quote } from "../../../core/wording";
import { pathOf, type Order, type Step } from "../steps";
import type { OrderSubject } from "./subject";

const MOST_LINKS = 8;

export const dependencyCycle: Rule<OrderSubject> = {
  name: "order/dependency-cycle",
  severity: "error",
  summary: "Karpenter, add-ons, releases or manifests wait for each other.",
  *check({ order }) {
    for (const circle of order.circles) {
      const links = circle.map((step, index) => ({ step, next: circle[(index + 1) % circle.length] ?? step }));
      const written = links.findIndex(({ step, next }) => step.dependsOn.includes(next.key));
      const told = [...links.slice(Math.max(written, 0)), ...links.slice(0, Math.max(written, 0))];
      const [first] = told;
      if (first === undefined) continue;
      const words = told.slice(0, MOST_LINKS).map(({ step, next }) => reason(order, step, next));
      yield {
        path: [...pathOf(first.step), ...(written < 0 ? [] : ["dependsOn"])],
        message: `${quote(first.step.key)} ends up waiting for itself: it ${words.join(", which ")}${told.length > MOST_LINKS ? ", and so on" : ""}.`,
        fix:
          written < 0
            ? "Turn off the value that needs one of these CRDs."
            : 'Remove one "dependsOn" entry from the circle.',
      };
    }
  },
};

function reason(order: Order, step: Step, next: Step): string {
  if (step.dependsOn.includes(next.key)) return `depends on ${quote(next.key)}`;
  const need = step.needs.find((one) => order.serversOf(one).includes(next));
  return need ? `needs the ${need.kind} CRD of ${quote(next.key)}` : `needs ${quote(next.key)}`;
}
