import { neededNames, serves } from "..";
import type { AddonDefinition } from "../definition";
import { deliveryOf } from "../delivery";
import { neededApis } from "../order";
import type { Path } from "../../core/path";
import { quote } from "../../core/wording";
import type { Rule } from "../../core/rule";
import { pathOf, type AddonSetSubject } from "./subject";

export const cannotWait: Rule<AddonSetSubject> = {
  name: "argo-cd/cannot-wait",
  severity: "error",
  summary: "Something needs the CRDs or the webhook of an add-on that Argo CD installs in its own time.",
  *check(subject) {
    for (const { definition } of subject.chosen.filter(
      (addon) => deliveryOf(addon, subject.spec.delivery) === "argo-cd",
    )) {
      for (const [path, need] of needsOf(definition, subject)) {
        yield {
          path,
          message: `${need}, but Argo CD installs ${definition.name} some time after its Application is made, so the first apply could fail.`,
          fix: `Set "delivery: helm" on the add-on ${quote(definition.name)}, or on a construct remove its "argoCd".`,
        };
      }
    }
  },
};

function* needsOf(late: AddonDefinition, { spec, chosen, cluster }: AddonSetSubject): Iterable<[Path, string]> {
  const { name, intercepts = [] } = late;
  for (const addon of chosen.filter((one) => deliveryOf(one, spec.delivery) === "helm")) {
    if (neededNames(addon, cluster.platform).includes(name)) yield [pathOf(addon), `This needs ${name}`];
    else if (addon.settings.dependsOn?.includes(name))
      yield [[...pathOf(addon), "dependsOn"], `This waits for ${name}`];
    for (const { group, kind, isOptional, path } of neededApis(addon, cluster)) {
      if (!isOptional && serves(late, { apiVersion: group, kind }))
        yield [[...pathOf(addon), ...path], `This needs the ${kind} CRD`];
    }
  }
  if (spec.karpenter?.dependsOn?.includes(name)) yield [["karpenter", "dependsOn"], `This waits for ${name}`];

  for (const [key, { dependsOn }] of Object.entries(spec.releases)) {
    if (dependsOn.includes(name)) yield [["releases", key, "dependsOn"], `This waits for ${name}`];
    else if (intercepts.includes("Service"))
      yield [["releases", key], "Any Service in this chart is refused while a webhook starts"];
  }
  for (const [key, { dependsOn, objects }] of Object.entries(spec.manifests)) {
    if (dependsOn.includes(name)) yield [["manifests", key, "dependsOn"], `This waits for ${name}`];
    for (const [index, { apiVersion, kind }] of objects.entries()) {
      const path = ["manifests", key, "objects", index];
      if (intercepts.includes(kind)) yield [path, `This ${kind} is refused while a webhook starts`];
      else if (serves(late, { apiVersion, kind })) yield [path, `This ${kind} needs its CRD`];
    }
  }
}
