import type { Rule } from "../../../../core";
import { familyOf, type ClassSubject } from "../subject";

export const metadataDisabled: Rule<ClassSubject> = {
  name: "karpenter/metadata-disabled",
  severity: "error",
  summary: "The instance metadata service is off, and Amazon's images cannot join a cluster without it.",
  *check({ nodeClass }) {
    if (nodeClass.metadataOptions?.httpEndpoint !== "disabled" || (familyOf(nodeClass) ?? "Custom") === "Custom")
      return;
    yield {
      path: ["metadataOptions", "httpEndpoint"],
      message: "A node reads its user data and credentials from the metadata service, so it would never join.",
      fix: "Remove it. The default hop limit of 1 already keeps pods away from the service.",
    };
  },
};
