import * as z from "zod";
import { addonsSchema } from "../addons";
import { region, tags } from "../aws/fields";
import { cidr, freeMap, literalName, someText, text, wholeNumber, type Path } from "../core";
import { labels, objectName, taint } from "../kubernetes/fields";
import { chartAddress } from "../kubernetes/mirrors";
import { poolName, templateName, workloadClusterName } from "./names";
import { deadline, deletionShape, placeShape, statusReportSchema } from "./workflows/schema";

const ami = text(/^ami-([0-9a-f]{8}|[0-9a-f]{17})$/, "an AMI's ID", 'Write one such as "ami-0123456789abcdef0".');
const instanceType = text(/^[a-z][a-z0-9-]*\.[a-z0-9-]+$/, "an instance type", 'Write one such as "m6i.large".');
const instanceProfile = text(/^[\w+=,.@-]{1,128}$/, "an instance profile's name", "Write its name, not its ARN.");

const machines = {
  /** The EC2 instance type. */
  instanceType,
  /** The AMI of these machines, instead of the template's. */
  ami: ami.optional(),
  /** The size of the encrypted root volume, in GiB. @default 50 */
  diskSize: wholeNumber(8, 16_384).default(50),
};

const controlPlane = z.strictObject({
  ...machines,
  /** How many machines. etcd runs on them, so the number is odd. @default 3 */
  replicas: wholeNumber(1).default(3),
  /** The machines' instance profile. @default "control-plane.cluster-api-provider-aws.sigs.k8s.io" */
  instanceProfile: instanceProfile.default("control-plane.cluster-api-provider-aws.sigs.k8s.io"),
  /** Whether the API's load balancer is reached from the internet, or only from networks joined to the VPC. @default "internet-facing" */
  scheme: z.enum(["internet-facing", "internal"]).default("internet-facing"),
});

const machinePool = z.strictObject({
  ...machines,
  /** How many nodes the pool starts with. */
  replicas: wholeNumber(0),
  /** The fewest nodes that the pool can be scaled to. Defaults to `replicas`. */
  minSize: wholeNumber(0).optional(),
  /** The most nodes that the pool can be scaled to. Defaults to `replicas`, and at least 1. */
  maxSize: wholeNumber(1).optional(),
  /** The nodes' instance profile. @default "nodes.cluster-api-provider-aws.sigs.k8s.io" */
  instanceProfile: instanceProfile.default("nodes.cluster-api-provider-aws.sigs.k8s.io"),
  /** Labels that the kubelet gives every node of the pool, also one that replaces another. @default {} */
  labels: labels.default({}),
  /** Taints that every node of the pool joins with. @default [] */
  taints: z.array(taint).default([]),
});
export type MachinePool = z.output<typeof machinePool>;
export type Machines = Pick<MachinePool, keyof typeof machines | "instanceProfile">;

const network = z.strictObject({
  /** The range of the VPC that each cluster gets. @default "10.0.0.0/16" */
  cidr: cidr.default("10.0.0.0/16"),
  /** How many availability zones to use. Each costs a NAT gateway and an Elastic IP. @default 3 */
  zoneCount: wholeNumber(1, 6).default(3),
  /** The range of the pods. @default "192.168.0.0/16" */
  podCidr: cidr.default("192.168.0.0/16"),
  /** The range of the Services. @default "10.96.0.0/12" */
  serviceCidr: cidr.default("10.96.0.0/12"),
});

const calico = z.strictObject({
  /** How packets travel between nodes. The security groups open what the mode needs. @default "vxlan" */
  encapsulation: z.enum(["vxlan", "ipip"]).default("vxlan"),
  /** Calico's version. Defaults to 3.31.7, or to 3.32.1 from Kubernetes 1.36. */
  version: literalName(/^\d+\.\d+\.\d+$/, "a Calico version", 'Write one such as "3.31.7", with no "v".').optional(),
  /** Values for the `tigera-operator` chart, merged last. @default {} */
  values: freeMap.default({}),
});

const chart = z.strictObject({
  /** The `https://` or `oci://` repository with your copy of `cluster-api-aws`. Its makers' Helm repository ends at 0.9.0. */
  repository: chartAddress,
  /** The chart's version. @default "0.11.1" */
  version: someText.default("0.11.1"),
  /** Values that are merged into those derived from the template. @default {} */
  values: freeMap.default({}),
});

/** A template without its add-ons, which come from the catalogue. */
const templateShape = {
  /** The AWS region of the clusters. */
  region,
  /** The Kubernetes version, with its patch number. The AMI must hold exactly this one. */
  kubernetesVersion: literalName(
    /^1\.\d+\.\d+$/,
    "a Kubernetes version with its patch number",
    'Write all three numbers, such as "1.34.3", with no "v".',
  ),
  /** The AMI of every machine, built for Cluster API. Without it, a public test image is looked up. */
  ami: ami.optional(),
  /** An EC2 key pair in the region, for SSH to the machines. Without it, they get no key. */
  sshKeyName: text(/^[!-~]([ -~]{0,253}[!-~])?$/, "a key pair's name", "Use up to 255 ASCII characters.").optional(),
  /** The AWS provider's identity to act as, for clusters in another account. Without it, the provider's own. */
  identityRef: z
    .strictObject({
      /** The identity's kind. */
      kind: z.enum(["AWSClusterRoleIdentity", "AWSClusterStaticIdentity", "AWSClusterControllerIdentity"]),
      /** The identity's name. */
      name: objectName,
    })
    .optional(),
  /** Tags for the AWS resources of each cluster. @default {} */
  tags: tags.default({}),
  /** The address ranges and zones of each cluster. @default {} */
  network: network.prefault({}),
  /** The machines that run the control plane. */
  controlPlane,
  /** The pools of nodes by name, each an Auto Scaling group in the cluster's private subnets. */
  machinePools: z.record(poolName, machinePool),
  /** The pod network. @default "calico" */
  cni: z.literal("calico").default("calico"),
  /** Calico's settings. @default {} */
  calico: calico.prefault({}),
  /** The AWS cloud controller manager's settings. @default {} */
  cloudController: z
    .strictObject({
      /** Values for the `aws-cloud-controller-manager` chart, merged last. @default {} */
      values: freeMap.default({}),
    })
    .prefault({}),
  /** Makes the cluster by installing the `cluster-api-aws` Helm chart, instead of applying the objects. */
  chart: chart.optional(),
  /** How long the workflow waits before it fails. @default {} */
  timeouts: z
    .strictObject({
      /** For the network and the first control plane machine. @default "30m" */
      controlPlane: deadline.default("30m"),
      /** For the cluster to become available, and again for the pools' nodes. @default "20m" */
      available: deadline.default("20m"),
    })
    .prefault({}),
};
export type ClusterTemplate = z.output<z.ZodObject<typeof templateShape>>;

/** The minor version, such as `1.34`. */
export function minorOf({ kubernetesVersion }: Pick<ClusterTemplate, "kubernetesVersion">): string {
  return kubernetesVersion.replace(/\.\d+$/, "");
}

/** Both the label and the taint of a control plane node. */
export const CONTROL_PLANE_ROLE = "node-role.kubernetes.io/control-plane";

/** The control plane and each pool, with the path to its settings. */
export function machineGroups(template: ClusterTemplate): { path: Path; machines: Machines }[] {
  return [
    { path: ["controlPlane"], machines: template.controlPlane },
    ...Object.entries(template.machinePools).map(([name, machines]) => ({ path: ["machinePools", name], machines })),
  ];
}

// The settings of Cluster API.

export const clusterTemplateSchema = z.strictObject({
  ...templateShape,
  /** The add-ons of each cluster. Of those that call AWS, only the EBS CSI driver can run there. @default {} */
  addons: addonsSchema.default({}),
});
export type ClusterTemplateSpec = z.output<typeof clusterTemplateSchema>;

export const declaredClusterSchema = z.strictObject({
  /** The entry of `templates` to make the cluster from. */
  template: templateName,
});

export const clusterApiSchema = z.strictObject({
  ...placeShape,
  /** Where the workflows report a cluster's status. Without it, they only log it. */
  statusReport: statusReportSchema.optional(),
  /** Kinds of cluster by name. Each becomes the WorkflowTemplate `create-cluster-NAME`. @default {} */
  templates: z.record(templateName, clusterTemplateSchema).default({}),
  /** Clusters by name, each requested once. Taking one out does not delete it: the delete workflow does. @default {} */
  clusters: z.record(workloadClusterName, declaredClusterSchema).default({}),
  ...deletionShape,
});
export type ClusterApiSpec = z.output<typeof clusterApiSchema>;
