import { known, quote, type Rule } from "../../../../core";
import type { ClassSubject } from "../subject";

export const invalidNodeIdentity: Rule<ClassSubject> = {
  name: "karpenter/invalid-node-identity",
  severity: "error",
  summary: "A node class has both `role` and `instanceProfile`, or gives an ARN where a name belongs.",
  *check({ nodeClass }) {
    if (nodeClass.role !== undefined && nodeClass.instanceProfile !== undefined) {
      yield {
        path: ["instanceProfile"],
        message: "A class takes a role or an instance profile, not both.",
        fix: "Remove one of them.",
      };
    }
    for (const key of ["role", "instanceProfile"] as const) {
      const value = known(nodeClass[key]);
      if (!value?.startsWith("arn:")) continue;
      yield {
        path: [key],
        message: "Karpenter takes a name here, not an ARN.",
        fix: `Write ${quote(value.split("/").at(-1))}.`,
      };
    }
  },
};
