// The cluster-api-aws chart as another way to make a cluster.
import { mergeValues, unlessEmpty, type AnyMap } from "../core";
import { machinePoolName, NAME_MARK } from "./names";
import {
  awsCluster,
  clusterNetwork,
  controlPlaneMachine,
  CLUSTER_API_KINDS,
  kubeletArguments,
  launchTemplate,
  NODE_NAME,
  objectLabels,
  sizesOf,
} from "./objects";
import type { ClusterTemplate, Machines } from "./template";

export const CHART_NAME = "cluster-api-aws";

export function chartValues(template: ClusterTemplate): AnyMap {
  const { region, network, identityRef } = awsCluster(template);
  const disk = ({ diskSize }: Machines): AnyMap => ({ rootVolume: { size: diskSize, type: "gp3" } });
  return mergeValues(
    {
      // The chart prints this without quotes, so it brings its own.
      sshKeyName: `'${(template.sshKeyName ?? "").replaceAll("'", "''")}'`,
      cluster: {
        name: NAME_MARK,
        region,
        network,
        multitenancyId: identityRef,
        kubernetesVersion: `v${template.kubernetesVersion}`,
        podCidrBlocks: [template.network.podCidr],
      },
      kubeadmControlPlane: {
        replicas: template.controlPlane.replicas,
        controlPlaneMachineType: template.controlPlane.instanceType,
        ...disk(template.controlPlane),
        // The chart gives the API server --cloud-provider, a flag that Kubernetes 1.33 removed.
        clusterConfiguration: { apiServer: { extraArgs: { "cloud-provider": null } } },
      },
      machinePool: Object.entries(template.machinePools).map(([name, pool]) => ({
        name,
        machineType: pool.instanceType,
        replicas: pool.replicas,
        ...sizesOf(pool),
        ...disk(pool),
      })),
    },
    template.chart?.values,
  );
}

/** Kustomize patches for what the chart has no value for, to be applied before Helm sends its objects. */
export function chartPatches(name: string, template: ClusterTemplate): Patch[] {
  const { partition, additionalTags, controlPlaneLoadBalancer } = awsCluster(template);
  // The chart has a value for the AMI, but 0.11.1 prints the wrong thing for it.
  const unset = ({ ami, iamInstanceProfile, instanceMetadataOptions }: AnyMap): AnyMap => ({
    ami,
    iamInstanceProfile,
    instanceMetadataOptions,
    rootVolume: { encrypted: true },
  });
  return [
    // From 0.11.2 it brings a cloud controller manager for Kubernetes 1.28, under names that all clusters share.
    patch({ kind: "ClusterResourceSet" }, { $patch: "delete" }),
    patch({ kind: "ConfigMap", name: "cloud-controller-manager-addon" }, { $patch: "delete" }),
    ...CLUSTER_API_KINDS.map((kind) => patch({ kind }, { metadata: { labels: objectLabels(name, kind) } })),
    patch({ kind: "Cluster" }, { spec: { clusterNetwork: { services: clusterNetwork(template).services } } }),
    patch({ kind: "AWSCluster" }, { spec: { partition, additionalTags, controlPlaneLoadBalancer } }),
    patch(
      { kind: "AWSMachineTemplate", name: `${NAME_MARK}-control-plane` },
      { spec: { template: { spec: unset(controlPlaneMachine(template)) } } },
    ),
    ...Object.entries(template.machinePools).flatMap(([key, pool]) => {
      // An early revision of 0.11.2 names a node only if it is given arguments for the kubelet.
      const nodeRegistration = {
        name: NODE_NAME,
        kubeletExtraArgs: kubeletArguments(key, pool),
        taints: unlessEmpty(pool.taints),
      };
      return [
        // The chart finds subnets by "*NAME*", which also matches those of a cluster with a longer name.
        patch(
          { kind: "AWSMachinePool", name: machinePoolName(key) },
          { spec: { subnets: null, awsLaunchTemplate: unset(launchTemplate(template, pool)) } },
        ),
        patch(
          { kind: "KubeadmConfig", name: machinePoolName(key) },
          { spec: { joinConfiguration: { nodeRegistration } } },
        ),
      ];
    }),
  ];
}

export interface Patch {
  readonly target: { readonly kind: string; readonly name?: string };
  readonly body: AnyMap;
}

function patch(target: Patch["target"], change: AnyMap): Patch {
  // Kustomize wants a kind and a name in a patch, though the target alone decides where it applies.
  return { target, body: mergeValues({ kind: target.kind, metadata: { name: "any" } }, change) };
}
