import { hasToken, mapAt, type Finding, type Rule } from "../../../../core";
import { describeObject, fixIn, Inventory } from "../../../../kubernetes/objects/inventory";
import { LOAD_BALANCER } from "../../../names";
import { hasPublicSubnets } from "../../../vpc/schema";
import type { EksObjectsSubject } from ".";

const CONTROLLER_CLASS = "service.k8s.aws/nlb";
const AUTO_MODE_CLASS = "eks.amazonaws.com/nlb";

export const noLoadBalancer: Rule<EksObjectsSubject> = {
  name: "eks/no-load-balancer",
  severity: "error",
  summary: "A Service of type LoadBalancer has no controller that would serve it, or no subnet to go in.",
  *check({ inventory, cluster, vpc }) {
    for (const service of inventory.ofType("/Service")) {
      const spec = mapAt(service.object, "spec");
      const annotations = mapAt(service.object.metadata, "annotations");
      const read = (key: string): unknown => annotations[`${LOAD_BALANCER}-${key}`];
      if (spec.type !== "LoadBalancer" || hasToken([spec.loadBalancerClass, read("type"), read("scheme")])) continue;
      const asked =
        spec.loadBalancerClass || (/^(external|nlb-ip)$/.test(String(read("type"))) ? CONTROLLER_CLASS : undefined);
      if (asked !== undefined && asked !== CONTROLLER_CLASS && asked !== AUTO_MODE_CLASS) continue;
      const hasController = hasLoadBalancerController(inventory);
      // Auto Mode takes the Services that name no class.
      const isAuto = Boolean(cluster.autoMode) && spec.loadBalancerClass !== CONTROLLER_CLASS;
      const onlyFargate = inventory.cluster.nodes().every(({ claims }) => claims);
      const limit = cluster.ipFamily === "ipv6" ? "pods with IPv6 addresses" : onlyFargate && "pods on Fargate";
      const report = (message: string, fix: string): Finding => ({
        path: inventory.pathOf(service, ["spec", "type"]),
        message: `The ${describeObject(service)} would never get a working load balancer. ${message}`,
        fix,
      });
      const isPublic =
        read("scheme") === "internet-facing" ||
        (hasController || isAuto
          ? read("scheme") === undefined && read("internal") === "false"
          : String(read("internal") ?? false) === "false");
      if (asked === AUTO_MODE_CLASS && !isAuto) {
        yield report(`Only Auto Mode serves the class ${AUTO_MODE_CLASS}.`, fixIn(service, `Use ${CONTROLLER_CLASS}.`));
      } else if (!hasController && !isAuto && (asked || limit)) {
        const why = asked
          ? "It is left to the load balancer controller"
          : `Only the load balancer controller can reach ${limit}`;
        yield report(`${why}, which this cluster lacks.`, 'Add "aws-load-balancer-controller: {}" under "addons".');
      } else if (isPublic && vpc && !hasPublicSubnets(vpc) && read("subnets") === undefined) {
        yield report(
          "It faces the internet, and the network has no public subnets.",
          `Set "publicSubnets: true" under "network", or annotate it with ${LOAD_BALANCER}-${hasController || isAuto ? "scheme: internal" : 'internal: "true"'}.`,
        );
      }
    }
  },
};

export function hasLoadBalancerController(inventory: Inventory): boolean {
  const binding = "elbv2.k8s.aws/TargetGroupBinding";
  return (
    inventory.cluster.installed.some(({ software }) =>
      software.some((name) => name.includes("load-balancer-controller")),
    ) ||
    inventory.definitions().has(binding) ||
    inventory.mayAlsoHave("apps/Deployment")
  );
}
