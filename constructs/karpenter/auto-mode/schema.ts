// NodePools and NodeClasses for EKS Auto Mode. AWS publishes no CRD for the class, so its fields follow the user guide.
import * as z from "zod";
import { freeMap, isToken, list, someText, timeout, wholeNumber } from "../../core";
import { objectKey, objectName, type KubernetesObject } from "../../kubernetes/fields";
import { AUTO_MODE_GROUP } from "../model/requirements";
import { nodeClassSchema, volumeSize, type NodeClassSpec } from "../node-pools/class-schema";
import { nodeClassObject, nodePoolObject, type NodeClassDefaults } from "../node-pools/objects";
import { nodePoolSchema, type NodePoolSpec } from "../node-pools/pool-schema";

export const AUTO_MODE_CLASS = { group: AUTO_MODE_GROUP, kind: "NodeClass" } as const;

/** The class that EKS makes while a built-in pool is on. */
export const BUILT_IN_CLASS = "default";

const { template } = nodePoolSchema.shape;
const ofKarpenter = nodeClassSchema.shape;

const autoModePoolSchema = nodePoolSchema.extend({
  /** What every node of the pool is like. */
  template: template.extend({
    /** The nodes' class, limits on what may be launched, taints and lifetime. A node lives for at most 21 days. */
    spec: template.shape.spec.extend({
      /** The node class that holds the AWS settings of these nodes. */
      nodeClassRef: z.strictObject({
        /** The class's API group. @default "eks.amazonaws.com" */
        group: z.literal(AUTO_MODE_CLASS.group).optional(),
        /** The class's kind. @default "NodeClass" */
        kind: z.literal(AUTO_MODE_CLASS.kind).optional(),
        /** A key of `nodeClasses`, or `default` for the class of the built-in pools. */
        name: objectName,
      }),
      /** The age at which a node is replaced. With `terminationGracePeriod`, at most 504h. Auto Mode's default is 336h. */
      expireAfter: template.shape.spec.shape.expireAfter,
      /** How long a node may drain before its pods are deleted by force. Auto Mode's default is 24h. */
      terminationGracePeriod: template.shape.spec.shape.terminationGracePeriod,
    }),
  }),
});
export type AutoModePoolSpec = z.output<typeof autoModePoolSchema>;

const autoModeClassSchema = z.strictObject({
  /** The name of the nodes' IAM role, which needs an access entry of type `EC2`. Without it, Keelson makes both. */
  role: someText.optional(),
  /** The name of an instance profile that you manage, in place of `role`. */
  instanceProfile: someText.optional(),
  /** The subnets that nodes start in. On a network that Keelson makes, its private subnets unless you say otherwise. */
  subnetSelectorTerms: ofKarpenter.subnetSelectorTerms,
  /** The nodes' security groups. On a cluster that Keelson makes, the cluster's own unless you say otherwise. */
  securityGroupSelectorTerms: ofKarpenter.securityGroupSelectorTerms,
  /** Other subnets for the pods. On a network with `podCidr`, its subnets for pods unless you say otherwise. */
  podSubnetSelectorTerms: ofKarpenter.subnetSelectorTerms,
  /** The security groups of pods in those subnets. Defaults to the nodes' own. */
  podSecurityGroupSelectorTerms: ofKarpenter.securityGroupSelectorTerms,
  /** The capacity reservations that the capacity type `reserved` draws on, by `id` or `tags`. */
  capacityReservationSelectorTerms: list(freeMap, { min: 1 }).optional(),
  /** The placement group that nodes start in. */
  placementGroupSelector: ofKarpenter.placementGroupSelector,
  /** The volume that holds images and pods' scratch space. */
  ephemeralStorage: z
    .strictObject({
      /** The size, in whole `Gi`, `G`, `Ti` or `T`. Auto Mode's default is 80Gi. */
      size: volumeSize.optional(),
      /** Provisioned operations a second, from 3,000 to 16,000. */
      iops: wholeNumber(3000, 16_000).optional(),
      /** Provisioned MiB a second, from 125 to 1,000. */
      throughput: wholeNumber(125, 1000).optional(),
      /** The ID, alias or ARN of a KMS key, whose policy must let the cluster's role use it. */
      kmsKeyID: someText.optional(),
    })
    .optional(),
  /** Whether traffic that leaves the VPC takes the node's address. */
  snatPolicy: z.enum(["Random", "Disabled"]).optional(),
  /** Whether a new pod may talk before its network policies are in place. */
  networkPolicy: z.enum(["DefaultAllow", "DefaultDeny"]).optional(),
  /** Whether the decisions of network policies are logged. */
  networkPolicyEventLogs: z.enum(["Enabled", "Disabled"]).optional(),
  /** Passed on as it is: `associatePublicIPAddress`, `httpsProxy`, `noProxy`, `ipv4PrefixSize` and so on. */
  advancedNetworking: freeMap.optional(),
  /** Passed on as it is, such as `fips`. */
  advancedSecurity: freeMap.optional(),
  /** Passed on as it is: more certificate authorities for the nodes to trust. */
  certificateBundles: z.array(freeMap).optional(),
  /** Tags for instances and volumes. On a cluster that Keelson makes, on top of the cluster's. */
  tags: ofKarpenter.tags,
});
export type AutoModeClassSpec = z.output<typeof autoModeClassSchema>;

export const autoModePoolsSchema = z.strictObject({
  /** Auto Mode's NodeClasses by name, each as its `spec`. @default {} */
  nodeClasses: z.record(objectKey, autoModeClassSchema).default({}),
  /** NodePools by name, each as its v1 `spec`. Instance labels start with `eks.amazonaws.com/`. @default {} */
  nodePools: z.record(objectKey, autoModePoolSchema).default({}),
  /** How long a destroy waits for the nodes of these pools to go. @default "10m" */
  timeout: timeout.default("10m"),
});
export type AutoModePoolsSpec = z.output<typeof autoModePoolsSchema>;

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
