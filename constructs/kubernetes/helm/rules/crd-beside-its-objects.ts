import { valueAt, type Rule } from "../../../core";
import type { ManifestsSubject } from ".";

export const crdBesideItsObjects: Rule<ManifestsSubject> = {
  name: "manifests/crd-beside-its-objects",
  severity: "error",
  summary: "A CRD and an object of its kind are in one group, which Helm cannot install.",
  *check({ manifests: { objects } }) {
    const defined = objects
      .filter(({ kind }) => kind === "CustomResourceDefinition")
      .map((crd) => `${String(valueAt(crd, ["spec", "group"]))} ${String(valueAt(crd, ["spec", "names", "kind"]))}`);
    for (const [index, { apiVersion, kind }] of objects.entries()) {
      if (!defined.includes(`${apiVersion.split("/")[0]} ${kind}`)) continue;
      yield {
        path: ["objects", index],
        message: `Helm looks up every kind before it creates anything, and ${kind} will not exist yet.`,
        fix: 'Move the CRD into manifests of its own, and name those in "dependsOn".',
      };
    }
  },
};
