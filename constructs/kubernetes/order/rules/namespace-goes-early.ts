import { quote, type Rule } from "../../../core";
import type { ResolvedCluster } from "../../cluster";
import { heldNamespaces, KEEP } from "./held-namespaces";

export const namespaceGoesEarly: Rule<ResolvedCluster> = {
  name: "manifests/namespace-goes-early",
  severity: "warning",
  summary: "A group adopts a Namespace, and its removal would delete it under something that came earlier.",
  *check(subject) {
    for (const { group, object, path, maker } of heldNamespaces(subject)) {
      const { name, annotations } = object.metadata;
      if (maker === undefined || !group.adopt || annotations?.[KEEP] !== undefined) continue;
      yield {
        path,
        message: `Removing this group would try to delete ${quote(name)} and all that is in it, while ${maker} still needs it.`,
        fix: `Annotate the Namespace with "${KEEP}: keep".`,
      };
    }
  },
};
