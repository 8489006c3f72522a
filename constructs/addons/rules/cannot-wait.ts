import { quote, type Path, type Rule } from "../../core";
import type { Installed } from "../../kubernetes/installable";
import type { AddonSubject } from ".";

export const cannotWait: Rule<AddonSubject> = {
  name: "argo-cd/cannot-wait",
  severity: "error",
  summary: "Something needs the CRDs or the webhook of an add-on that Argo CD installs in its own time.",
  *check(late) {
    const { name } = late.definition;
    for (const other of late.isDeferred ? late.resolved.installed.filter(({ isDeferred }) => !isDeferred) : []) {
      for (const [path, need] of needsOf(other, late)) {
        yield {
          path: [...other.path, ...path],
          message: `${need}, but Argo CD installs ${name} some time after its Application is made, so the first apply could fail.`,
          fix: `Set "delivery: helm" on the add-on ${quote(name)}, or on a construct remove its "argoCd".`,
        };
      }
    }
  },
};

function* needsOf(other: Installed, { self, definition, resolved: { order } }: AddonSubject): Iterable<[Path, string]> {
  const { name, intercepts = [] } = definition;
  if (other.requires.includes(name)) yield [[], `This needs ${name}`];
  else if (other.dependsOn.some((key) => key === self.key)) yield [["dependsOn"], `This waits for ${name}`];
  else if (other.section === "releases" && intercepts.includes("Service") && order.comesBefore(self, other))
    yield [[], "Any Service in this chart is refused while a webhook starts"];

  for (const [index, { kind }] of other.objects.entries())
    if (intercepts.includes(kind)) yield [["objects", index], `This ${kind} is refused while a webhook starts`];
  for (const need of other.needs)
    if (!need.isOptional && order.serversOf(need).includes(self)) yield [need.path, `This needs the ${need.kind} CRD`];
}
