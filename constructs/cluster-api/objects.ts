// The objects that make one cluster. The cluster's name is a mark in them, which the workflow fills in.
import { isToken, known, shortHash, unlessEmpty, type AnyMap } from "../core";
import { partitionOf } from "../aws/names";
import type { KubernetesObject } from "../kubernetes/fields";
import { calicoIngressRules } from "./installations";
import {
  CLUSTER_LABEL,
  DECLARED_LABEL,
  DECLARED_MARK,
  machinePoolName,
  NAME_MARK,
  MACHINE_POOL_LABEL,
  TEMPLATE_LABEL,
} from "./names";
import type { ClusterTemplate, MachinePool, Machines } from "./template";

/** The API group of each kind that a cluster is made of. All are `v1beta2`. */
export const GROUPS = {
  Cluster: "cluster.x-k8s.io",
  MachinePool: "cluster.x-k8s.io",
  KubeadmControlPlane: "controlplane.cluster.x-k8s.io",
  KubeadmConfig: "bootstrap.cluster.x-k8s.io",
  AWSCluster: "infrastructure.cluster.x-k8s.io",
  AWSMachineTemplate: "infrastructure.cluster.x-k8s.io",
  AWSMachinePool: "infrastructure.cluster.x-k8s.io",
} as const;
export type Kind = keyof typeof GROUPS;
export const CLUSTER_API_KINDS = Object.keys(GROUPS) as Kind[];

export function pluralOf(kind: Kind): string {
  return `${kind.toLowerCase()}s`;
}

const CERTIFICATE_MARGIN_DAYS = 21;
const EXTERNAL_CLOUD = { "cloud-provider": "external" };
/** cloud-init fills this in. The cloud controller manager finds an instance by this name. */
export const NODE_NAME = "{{ ds.meta_data.local_hostname }}";

export function clusterObjects(name: string, template: ClusterTemplate): KubernetesObject[] {
  const object = (kind: Kind, objectName: string, spec: AnyMap): KubernetesObject => ({
    apiVersion: `${GROUPS[kind]}/v1beta2`,
    kind,
    metadata: { name: objectName, labels: objectLabels(name, kind) },
    spec,
  });
  const version = `v${template.kubernetesVersion}`;
  const controlPlane = `${NAME_MARK}-control-plane`;
  const machine = controlPlaneMachine(template);
  // A machine template cannot be edited, so a corrected one needs a name of its own.
  const machineTemplate = `${controlPlane}-${fingerprint(machine)}`;
  const registration = { nodeRegistration: { name: NODE_NAME, kubeletExtraArgs: asList(EXTERNAL_CLOUD) } };

  return [
    object("Cluster", NAME_MARK, {
      clusterNetwork: clusterNetwork(template),
      infrastructureRef: reference("AWSCluster", NAME_MARK),
      controlPlaneRef: reference("KubeadmControlPlane", controlPlane),
    }),
    object("AWSCluster", NAME_MARK, awsCluster(template)),
    object("AWSMachineTemplate", machineTemplate, { template: { spec: machine } }),
    object("KubeadmControlPlane", controlPlane, {
      version,
      replicas: template.controlPlane.replicas,
      machineTemplate: { spec: { infrastructureRef: reference("AWSMachineTemplate", machineTemplate) } },
      rollout: { before: { certificatesExpiryDays: CERTIFICATE_MARGIN_DAYS } },
      kubeadmConfigSpec: {
        clusterConfiguration: { controllerManager: { extraArgs: asList(EXTERNAL_CLOUD) } },
        initConfiguration: registration,
        joinConfiguration: registration,
      },
    }),
    ...Object.entries(template.machinePools).flatMap(([key, pool]) => {
      const poolName = machinePoolName(key);
      const nodeRegistration = {
        name: NODE_NAME,
        kubeletExtraArgs: asList(kubeletArguments(key, pool)),
        taints: unlessEmpty(pool.taints),
      };
      return [
        // With no subnets or zones named, the provider uses this cluster's own private subnets.
        object("AWSMachinePool", poolName, { ...sizesOf(pool), awsLaunchTemplate: launchTemplate(template, pool) }),
        object("KubeadmConfig", poolName, { joinConfiguration: { nodeRegistration } }),
        object("MachinePool", poolName, {
          clusterName: NAME_MARK,
          replicas: pool.replicas,
          template: {
            spec: {
              clusterName: NAME_MARK,
              version,
              bootstrap: { configRef: reference("KubeadmConfig", poolName) },
              infrastructureRef: reference("AWSMachinePool", poolName),
            },
          },
        }),
      ];
    }),
  ];
}

export function objectLabels(template: string, kind: Kind): Record<string, string> {
  return {
    [CLUSTER_LABEL]: NAME_MARK,
    [TEMPLATE_LABEL]: template,
    ...(kind === "Cluster" && { [DECLARED_LABEL]: DECLARED_MARK }),
  };
}

export function clusterNetwork({ network }: ClusterTemplate): AnyMap {
  return { pods: { cidrBlocks: [network.podCidr] }, services: { cidrBlocks: [network.serviceCidr] } };
}

export function awsCluster(template: ClusterTemplate): AnyMap {
  const { region, network } = template;
  return {
    region,
    // The provider assumes "aws", whatever the region.
    partition: partitionOf(region),
    // Left out, this would mean a key pair named "default".
    sshKeyName: template.sshKeyName ?? "",
    identityRef: template.identityRef,
    additionalTags: unlessEmpty(template.tags),
    controlPlaneLoadBalancer: {
      loadBalancerType: "nlb",
      healthCheckProtocol: "HTTPS",
      scheme: template.controlPlane.scheme,
    },
    network: {
      vpc: { cidrBlock: network.cidr, availabilityZoneUsageLimit: network.zoneCount },
      cni: { cniIngressRules: calicoIngressRules(template) },
    },
  };
}

export function controlPlaneMachine(template: ClusterTemplate): AnyMap {
  // The second hop lets the EBS CSI controller, a pod, use the instance profile.
  return machineOf(template, template.controlPlane, 2);
}

export function launchTemplate(template: ClusterTemplate, pool: MachinePool): AnyMap {
  return machineOf(template, pool, 1);
}

export function sizesOf({ replicas, minSize, maxSize }: MachinePool): { minSize: number; maxSize: number } {
  return { minSize: minSize ?? replicas, maxSize: maxSize ?? (known(replicas) === 0 ? 1 : replicas) };
}

/** A pool's labels as the kubelet takes them. */
export function nodeLabels(name: string, pool: MachinePool): string {
  return Object.entries({ ...pool.labels, [MACHINE_POOL_LABEL]: name })
    .map(([key, value]) => `${key}=${value}`)
    .join(",");
}

export function kubeletArguments(name: string, pool: MachinePool): Record<string, string> {
  return { ...EXTERNAL_CLOUD, "node-labels": nodeLabels(name, pool) };
}

function machineOf(template: ClusterTemplate, machines: Machines, hopLimit: number): AnyMap {
  const id = machines.ami ?? template.ami;
  return {
    instanceType: machines.instanceType,
    ami: id && { id },
    iamInstanceProfile: machines.instanceProfile,
    sshKeyName: template.sshKeyName ?? "",
    rootVolume: { size: machines.diskSize, type: "gp3", encrypted: true },
    instanceMetadataOptions: { httpTokens: "required", httpPutResponseHopLimit: hopLimit },
  };
}

function reference(kind: Kind, name: string): AnyMap {
  return { apiGroup: GROUPS[kind], kind, name };
}

function asList(args: Record<string, string>): AnyMap[] {
  return Object.entries(args).map(([name, value]) => ({ name, value }));
}

/** A hash that leaves tokens out, since their text changes with unrelated edits. */
function fingerprint(settings: AnyMap): string {
  return shortHash(JSON.stringify(settings, (_, value: unknown) => (isToken(value) ? null : value)));
}
