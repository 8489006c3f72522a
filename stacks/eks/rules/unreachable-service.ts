import { servicesCalledUnder } from "../../../constructs/aws/eks/networking/endpoints";
import type { Rule } from "../../../constructs/core/rule";
import { rolesOf } from "../isolation";
import type { EksContentsSubject } from "./subject";

export const unreachableService: Rule<EksContentsSubject> = {
  name: "eks/unreachable-service",
  severity: "warning",
  summary: "On a cluster with no way to the internet, a pod calls Route 53, for which Keelson makes no VPC endpoint.",
  *check({ spec }) {
    for (const { statements, path } of rolesOf(spec)) {
      if (!servicesCalledUnder(statements).includes("route53")) continue;
      yield {
        path,
        message: "Route 53 is a global service, so Keelson makes no endpoint for it, and these calls would time out.",
        fix: "Give the pods a proxy or an endpoint of your own, and waive this rule.",
      };
    }
  },
};
