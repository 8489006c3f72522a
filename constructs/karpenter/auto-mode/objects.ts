import { isToken } from "../../core/tokens";
import type { KubernetesObject } from "../../kubernetes/fields";
import type { NodeClassSpec } from "../node-pools/class-schema";
import { nodeClassObject, nodePoolObject, type NodeClassDefaults } from "../node-pools/objects";
import type { NodePoolSpec } from "../node-pools/pool-schema";
import { AUTO_MODE_CLASS, type AutoModeClassSpec, type AutoModePoolSpec } from "./schema";

/** An Auto Mode pool is a NodePool that names another kind of class. */
export function autoModePoolObject(name: string, pool: AutoModePoolSpec): KubernetesObject {
  return nodePoolObject(name, pool as NodePoolSpec, AUTO_MODE_CLASS);
}

/** `podSubnets` selects the network's subnets for pods, where it has some. */
export function autoModeClassObject(
  name: string,
  nodeClass: AutoModeClassSpec,
  defaults: NodeClassDefaults,
  podSubnets: AutoModeClassSpec["podSubnetSelectorTerms"],
): KubernetesObject {
  const { podSubnetSelectorTerms = podSubnets, podSecurityGroupSelectorTerms, securityGroupSelectorTerms } = nodeClass;
  // Auto Mode takes the pods' subnets only together with their security groups.
  const pods = podSubnetSelectorTerms && {
    podSubnetSelectorTerms,
    podSecurityGroupSelectorTerms:
      podSecurityGroupSelectorTerms ?? securityGroupSelectorTerms ?? defaults.securityGroupSelectorTerms,
  };
  const spec = isToken(nodeClass) ? nodeClass : { ...nodeClass, ...pods };
  const object = nodeClassObject(name, spec as NodeClassSpec, defaults);
  return { ...object, apiVersion: `${AUTO_MODE_CLASS.group}/v1`, kind: AUTO_MODE_CLASS.kind };
}
