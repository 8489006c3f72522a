import type { Rule } from "../../../core";
import type { ReleaseSubject } from ".";

export const adoptWithAtomic: Rule<ReleaseSubject> = {
  name: "helm/adopt-with-atomic",
  severity: "error",
  summary: "Rolling back a failed adoption would delete the running objects.",
  *check({ release }) {
    if (!release.adopt || !release.atomic) return;
    yield {
      path: ["atomic"],
      message: "If this adoption fails, the rollback uninstalls the objects that were running before it.",
      fix: 'Remove "atomic" until the adoption has been applied.',
    };
  },
};
