import { catalogue } from "..";
import type { Rule } from "../../core/rule";
import type { AddonSubject } from "./subject";

export const retired: Rule<AddonSubject> = {
  name: "addons/retired",
  severity: "warning",
  summary: "ingress-nginx is retired upstream and gets no security fixes.",
  *check({ definition }) {
    if (definition !== catalogue["ingress-nginx"]) return;
    yield {
      path: [],
      message:
        "ingress-nginx is retired: it has had no fixes since March 2026, and was tested only up to Kubernetes 1.35.",
      fix: "Move to a Gateway API implementation, such as aws-load-balancer-controller, or waive this rule.",
    };
  },
};
