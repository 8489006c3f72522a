import { catalogue } from "..";
import type { AnyMap } from "../../core/maps";
import type { Rule } from "../../core/rule";
import type { AddonSubject } from "./subject";

export const unstatedScheme: Rule<AddonSubject> = {
  name: "addons/unstated-scheme",
  severity: "error",
  summary: "An adopted ingress controller's load balancer could be replaced by one of another scheme.",
  *check({ definition, settings, cluster }) {
    const { serviceType, scheme } = settings as AnyMap;
    if (definition !== catalogue["ingress-nginx"] || cluster.platform === "kubernetes") return;
    if (!settings.adopt || serviceType !== "LoadBalancer" || scheme !== undefined) return;
    yield {
      path: ["adopt"],
      message:
        "The scheme defaults to internal. If the running load balancer faces the internet, it would be replaced.",
      fix: 'State the "scheme" that it has now: "internal" or "internet-facing".',
    };
  },
};
