import type { Rule } from "../../../core/rule";
import type { AddonRuleSubject } from "../../definition";

export const unstatedScheme: Rule<AddonRuleSubject> = {
  name: "addons/unstated-scheme",
  severity: "error",
  summary: "An adopted ingress controller's load balancer could be replaced by one of another scheme.",
  *check({ options: { serviceType, scheme }, settings, cluster }) {
    if (cluster.platform === "kubernetes") return;
    if (!settings.adopt || serviceType !== "LoadBalancer" || scheme !== undefined) return;
    yield {
      path: ["adopt"],
      message:
        "The scheme defaults to internal. If the running load balancer faces the internet, it would be replaced.",
      fix: 'State the "scheme" that it has now: "internal" or "internet-facing".',
    };
  },
};

export const unenforcedScheme: Rule<AddonRuleSubject> = {
  name: "addons/unenforced-scheme",
  severity: "warning",
  summary: "An internal load balancer is asked for on a cluster whose cloud Keelson does not know.",
  *check({ options: { serviceType, scheme }, cluster }) {
    if (cluster.platform !== "kubernetes" || serviceType !== "LoadBalancer" || scheme !== "internal") return;
    yield {
      path: ["scheme"],
      message:
        "Each cloud has its own annotation for this, so here the load balancer may face the internet all the same.",
      fix: "Remove the key, and put your cloud's annotation in values.controller.service.annotations.",
    };
  },
};
