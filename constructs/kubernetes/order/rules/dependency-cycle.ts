import { quote, type Rule } from "../../../core";
import type { ResolvedCluster } from "../../cluster";
import type { Installed } from "../../installable";
import { InstallOrder } from "../install-order";

const MOST_LINKS = 8;

export const dependencyCycle: Rule<ResolvedCluster> = {
  name: "order/dependency-cycle",
  severity: "error",
  summary: "Karpenter, add-ons, releases or manifests wait for each other.",
  *check({ order }) {
    for (const cycle of order.cycles) {
      const links = cycle.map((step, index) => ({ step, next: cycle[(index + 1) % cycle.length] ?? step }));
      const written = links.findIndex(({ step, next }) => isNamedBy(step, next));
      const told = [...links.slice(Math.max(written, 0)), ...links.slice(0, Math.max(written, 0))];
      const [first] = told;
      if (first === undefined) continue;
      const words = told.slice(0, MOST_LINKS).map(({ step, next }) => reason(order, step, next));
      yield {
        path: [...first.step.path, ...(written < 0 ? [] : ["dependsOn"])],
        message: `${quote(first.step.key)} ends up waiting for itself: it ${words.join(", which ")}${told.length > MOST_LINKS ? ", and so on" : ""}.`,
        fix:
          written < 0
            ? "Turn off the value that needs one of these CRDs."
            : 'Remove one "dependsOn" entry from the cycle.',
      };
    }
  },
};

function isNamedBy({ dependsOn }: Installed, { key }: Installed): boolean {
  return dependsOn.some((name) => name === key);
}

function reason(order: InstallOrder<Installed>, step: Installed, next: Installed): string {
  if (isNamedBy(step, next)) return `depends on ${quote(next.key)}`;
  const need = step.needs.find((one) => order.serversOf(one).includes(next));
  return need ? `needs the ${need.kind} CRD of ${quote(next.key)}` : `needs ${quote(next.key)}`;
}
