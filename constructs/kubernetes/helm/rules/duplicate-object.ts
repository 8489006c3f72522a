import { quote, type Rule } from "../../../core";
import { typeOf } from "../../objects/kinds";
import type { ManifestsSubject } from ".";

export const duplicateObject: Rule<ManifestsSubject> = {
  name: "manifests/duplicate-object",
  severity: "error",
  summary: "One object is listed twice.",
  *check({ manifests }) {
    const seen = new Set<string>();
    for (const [index, { apiVersion, kind, metadata }] of manifests.objects.entries()) {
      const identity = [typeOf({ apiVersion, kind }), metadata.namespace ?? manifests.namespace, metadata.name].join(
        "/",
      );
      if (seen.has(identity)) {
        yield {
          path: ["objects", index, "metadata", "name"],
          message: `The ${kind} ${quote(metadata.name)} is listed twice, so the install would fail halfway.`,
          fix: "Rename or remove one of the two.",
        };
      }
      seen.add(identity);
    }
  },
};
