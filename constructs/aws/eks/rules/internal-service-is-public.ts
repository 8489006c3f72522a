import { isMap, valueAt, type Path, type Rule } from "../../../core";
import { mayRun } from "../../../kubernetes/cluster";
import type { InstalledSubject } from "../../../kubernetes/installable";
import { LOAD_BALANCER } from "../../names";

export const internalServiceIsPublic: Rule<InstalledSubject> = {
  name: "eks/internal-service-is-public",
  severity: "error",
  summary: "A Service asks for an internal load balancer with an annotation that nothing on the cluster reads.",
  *check({ self: { objects, values }, cluster }) {
    if (!cluster.isWhole || mayRun(cluster, /load-?balancer|\b(alb|lbc)\b/)) return;
    for (const path of unreadSchemes({ objects, values }, [])) {
      yield {
        path,
        message: "Only the load balancer controller reads this. Without it, the load balancer faces the internet.",
        fix: `Add the annotation ${LOAD_BALANCER}-internal: "true", or the add-on aws-load-balancer-controller.`,
      };
    }
  },
};

function unreadSchemes(value: unknown, path: Path): Path[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => unreadSchemes(item, [...path, index]));
  if (!isMap(value)) return [];
  // EKS's built-in controller ignores a Service that is not of type LoadBalancer, or that has a `loadBalancerClass`.
  const service = value.kind === "Service" ? value.spec : value;
  const type = valueAt(service, ["type"]) ?? (value.kind === "Service" ? "ClusterIP" : undefined);
  if (type === "ClusterIP" || type === "NodePort" || valueAt(service, ["loadBalancerClass"])) return [];
  if (value[`${LOAD_BALANCER}-scheme`] !== "internal")
    return Object.entries(value).flatMap(([key, item]) => unreadSchemes(item, [...path, key]));
  const isLeftAlone = /^(external|nlb-ip)$/.test(String(value[`${LOAD_BALANCER}-type`]));
  return isLeftAlone || String(value[`${LOAD_BALANCER}-internal`] ?? false) !== "false"
    ? []
    : [[...path, `${LOAD_BALANCER}-scheme`]];
}
