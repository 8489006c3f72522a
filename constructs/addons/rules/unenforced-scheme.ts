import { catalogue } from "..";
import type { AnyMap } from "../../core/maps";
import type { Rule } from "../../core/rule";
import type { AddonSubject } from "./subject";

export const unenforcedScheme: Rule<AddonSubject> = {
  name: "addons/unenforced-scheme",
  severity: "warning",
  summary: "An internal load balancer is asked for on a cluster whose cloud Keelson does not know.",
  *check({ definition, settings, cluster }) {
    const { serviceType, scheme } = settings as AnyMap;
    if (definition !== catalogue["ingress-nginx"] || cluster.platform !== "kubernetes") return;
    if (serviceType !== "LoadBalancer" || scheme !== "internal") return;
    yield {
      path: ["scheme"],
      message:
        "Each cloud has its own annotation for this, so here the load balancer may face the internet all the same.",
      fix: "Remove the key, and put your cloud's annotation in values.controller.service.annotations.",
    };
  },
};
