import * as z from "zod";
import { identity, policyArn, policyStatement, roleArn, roleName, tags } from "../aws/fields";
import { exactVersion, freeMap, literalName, timeout, wholeNumber } from "../core";
import { labels, namespaceName, objectKey, objectName, resources, toleration } from "../kubernetes/fields";
import { queueReference, queueSchema } from "../aws/queue/schema";
import { nodeOverlaySchema } from "./node-overlays/schema";
import { nodeClassSchema } from "./node-pools/class-schema";
import { nodePoolSchema } from "./node-pools/pool-schema";
import { KARPENTER_MODULE, KARPENTER_VERSION } from "./versions";

export const karpenterSchema = z.strictObject({
  /** The version of the controller and of its CRDs. @default "1.14.1" */
  version: exactVersion.default(KARPENTER_VERSION),
  /** The version of `terraform-aws-modules/eks/aws//modules/karpenter`, from 21.8.0 to 21.19.0. @default "21.19.0" */
  moduleVersion: exactVersion.default(KARPENTER_MODULE.version),
  /** How the controller gets its AWS credentials. Defaults to the cluster's choice, or `irsa` on Fargate. */
  identity: identity.optional(),
  /** The controller's namespace. @default "kube-system" */
  namespace: namespaceName.default("kube-system"),
  /** The name of the controller's service account. @default "karpenter" */
  serviceAccountName: objectName.default("karpenter"),
  /** How many controllers run. Each needs a node of its own that Karpenter does not manage. @default 2 */
  replicas: wholeNumber(0).default(2),
  /** The controller's CPU and memory. Defaults to requests of 250m and 1Gi, and a limit of 1Gi. */
  resources: resources.optional(),
  /** More taints for the controller to tolerate. Those of the node groups that it needs are added for you. @default [] */
  tolerations: z.array(toleration).default([]),
  /** Labels of the nodes that the controller may run on. @default {} */
  nodeSelector: labels.default({}),
  /** Values for the `karpenter` chart, merged last. @default {} */
  values: freeMap.default({}),
  /** How long each release waits to become ready. @default "10m" */
  timeout: timeout.default("10m"),
  /** How long a destroy waits for Karpenter's nodes to go, before it stops and leaves the controller running. @default "10m" */
  teardownTimeout: timeout.default("10m"),
  /** Whether to take over a Karpenter, CRDs, NodePools and node classes that are on the cluster already. @default false */
  adopt: z.boolean().default(false),
  /** The controller role's name. Defaults to one derived from the cluster's name and region. */
  controllerRoleName: roleName.optional(),
  /** More statements for the controller's inline policy. @default [] */
  policyStatements: z.array(policyStatement).default([]),
  /** The node role's name. Defaults to one derived from the cluster's name and region. */
  nodeRoleName: roleName.optional(),
  /** The ARN of a node role that exists already, instead of a new one. */
  nodeRoleArn: roleArn.optional(),
  /** Whether to give the node role an access entry. Defaults to true, unless a node group has the same role. */
  createAccessEntry: z.boolean().optional(),
  /** More managed policies for a new node role, each under a name of your choice. @default {} */
  nodePolicies: z
    .record(literalName(/^[\w-]+$/, "a name for a policy", 'Use letters, digits, "-" and "_".'), policyArn)
    .default({}),
  /** The ARN of a permissions boundary for the roles. */
  permissionsBoundary: policyArn.optional(),
  /** Has no effect: the controller creates the account's role for Spot when it first needs it. @default false */
  createSpotServiceLinkedRole: z.boolean().default(false),
  /** Settings for the interruption queue; or the ARN, URL or name of one that exists; or false for none. @default {} */
  interruptionQueue: z.union([queueSchema, queueReference, z.literal(false)]).prefault({}),
  /** Tags for the roles, the queue and the nodes, beside the cluster's. @default {} */
  tags: tags.default({}),
  /** Whether the node classes get `tags` and the cluster's. A change of a class's tags replaces its nodes. @default true */
  tagNodes: z.boolean().default(true),
  /** EC2NodeClasses by name, each as its v1 `spec`. @default {} */
  nodeClasses: z.record(objectKey, nodeClassSchema).default({}),
  /** NodePools by name, each as its v1 `spec`. @default {} */
  nodePools: z.record(objectKey, nodePoolSchema).default({}),
  /** NodeOverlays by name, each as its `spec`. They correct the prices and resources that Karpenter assumes. @default {} */
  nodeOverlays: z.record(objectKey, nodeOverlaySchema).default({}),
});
export type KarpenterSpec = z.output<typeof karpenterSchema>;
