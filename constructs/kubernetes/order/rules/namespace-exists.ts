import { quote, type Rule } from "../../../core";
import type { ResolvedCluster } from "../../cluster";
import { heldNamespaces, KEEP } from "./held-namespaces";

export const namespaceExists: Rule<ResolvedCluster> = {
  name: "manifests/namespace-exists",
  severity: "error",
  summary: "A group holds a Namespace that is made before the group's objects, so Helm would refuse it.",
  *check(subject) {
    for (const { group, object, path, maker, makerKey, isByStep } of heldNamespaces(subject)) {
      const { name } = object.metadata;
      if (maker !== undefined && !group.adopt) {
        yield {
          path,
          message: `The namespace ${quote(name)} comes earlier, with ${maker}, and Helm refuses an object that it does not own.`,
          fix: isByStep
            ? `Move the Namespace to a group of its own, with no "namespace" and no "dependsOn".`
            : `Set "adopt: true" on this group, and annotate the Namespace with "${KEEP}: keep".${makerKey ? ` Or give ${makerKey} "dependsOn: [${group.key}]".` : ""}`,
        };
      } else if (maker === undefined && group.namespace === name && !(group.adopt && subject.platform.existing)) {
        yield {
          path,
          message: `Helm needs ${quote(name)} for this group's own record before it makes the objects, so the install would fail.`,
          fix: 'Move the Namespace to a group of its own, with no "namespace". That group then comes first.',
        };
      }
    }
  },
};
