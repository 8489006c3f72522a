import { isMap, isToken, type Rule } from "../../../core";
import type { ManifestsSubject } from ".";

export const literalSecret: Rule<ManifestsSubject> = {
  name: "manifests/literal-secret",
  severity: "warning",
  summary: "A Secret's value is written out, so it stands in the synthesized JSON.",
  *check({ manifests }) {
    for (const [index, object] of manifests.objects.entries()) {
      if (object.kind !== "Secret" || object.apiVersion !== "v1") continue;
      for (const field of ["data", "stringData"]) {
        const data = object[field];
        if (!isMap(data) || isToken(data)) continue;
        for (const key of Object.keys(data).filter((name) => !isToken(data[name]))) {
          yield {
            path: ["objects", index, field, key],
            message: "This value will stand in the synthesized JSON, where anyone who reviews it can read it.",
            fix: "Take it from a sensitive variable, or waive this rule if it is no secret.",
          };
        }
      }
    }
  },
};
