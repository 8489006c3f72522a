import { quote, type Rule } from "../../../core";
import { RELEASE_NAME } from "../schema";
import type { ManifestsSubject, ReleaseSubject } from ".";

export const invalidName: Rule<ReleaseSubject | ManifestsSubject> = {
  name: "helm/invalid-release-name",
  severity: "error",
  summary: "A construct's ID names its release, and Helm would refuse that name.",
  *check(subject) {
    const { name } = "release" in subject ? subject.release : subject.manifests;
    if (name !== undefined || RELEASE_NAME.test(subject.id)) return;
    yield {
      path: ["name"],
      message: `The ID ${quote(subject.id)} would name the release, and Helm refuses it.`,
      fix: 'Set "name" to up to 53 lower-case letters, digits and "-".',
    };
  },
};
