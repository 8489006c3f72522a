import type { Rule } from "../../../core";
import type { NewClusterSubject } from "./subject";

export const unsupportedZone: Rule<NewClusterSubject> = {
  name: "eks/unsupported-zone",
  severity: "warning",
  summary: "A zone is likely the one of its region that cannot hold an EKS control plane.",
  *check({ vpc }) {
    const index = vpc?.zones.indexOf("us-east-1e") ?? -1;
    if (index < 0) return;
    yield {
      path: ["network", "zones", index],
      message: "In many accounts us-east-1e is use1-az3, where EKS puts no control plane.",
      fix: 'Use another zone. If "aws ec2 describe-availability-zones" shows another ID for it, waive this rule.',
    };
  },
};
