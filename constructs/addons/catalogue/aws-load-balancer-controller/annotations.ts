import { awsLoadBalancerController } from ".";
import type { AddonCluster } from "../../definition";

const AWS = "service.beta.kubernetes.io/aws-load-balancer";

/**
 * What a Service needs for a load balancer of a scheme, with or without this controller. The two AWS controllers default
 * to opposite schemes and read different annotations, so both are told.
 */
export function loadBalancerAnnotations(
  { platform, addons, autoMode, ipFamily }: AddonCluster,
  scheme: string,
): Record<string, string> {
  const isInternal = scheme === "internal";
  if (platform === "kubernetes") return {};
  if (platform === "gke") return isInternal ? { "networking.gke.io/load-balancer-type": "Internal" } : {};
  return {
    [`${AWS}-type`]: "nlb",
    ...((addons.includes(awsLoadBalancerController.name) || autoMode) && {
      [`${AWS}-type`]: "external",
      [`${AWS}-nlb-target-type`]: "ip",
    }),
    ...(ipFamily === "ipv6" && { [`${AWS}-ip-address-type`]: "dualstack" }),
    [`${AWS}-scheme`]: scheme,
    ...(isInternal && { [`${AWS}-internal`]: "true" }),
  };
}
