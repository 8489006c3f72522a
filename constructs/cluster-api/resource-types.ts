import { mapAt, touches } from "../core/differences";
import type { KubernetesKind, KubernetesObject, ObjectEdit, ResourceTypes } from "../kubernetes/kind";
import type { Verdict } from "../terraform/resource-type";
import { createWorkflowName } from "./names";

/** The fields whose change makes new machines. */
const ROLLED_BY: Readonly<Record<string, readonly string[]>> = {
  KubeadmControlPlane: [
    "spec.version",
    "spec.kubeadmConfigSpec",
    "spec.machineTemplate.spec.infrastructureRef",
    "spec.machineTemplate.infrastructureRef",
  ],
  MachineDeployment: ["version", "bootstrap", "infrastructureRef", "failureDomain"].map(
    (name) => `spec.template.spec.${name}`,
  ),
  MachinePool: ["version", "bootstrap", "infrastructureRef"].map((name) => `spec.template.spec.${name}`),
  AWSMachinePool: ["spec.awsLaunchTemplate"],
  AWSManagedMachinePool: ["spec.awsLaunchTemplate", "spec.amiVersion"],
};

/** The fields that say which cluster an object is. Their webhooks refuse a change, so only a new cluster can have one. */
const FIXED: Readonly<Record<string, readonly string[]>> = {
  AWSCluster: ["spec.region"],
  AWSManagedControlPlane: ["spec.region", "spec.eksClusterName"],
};

/** Their tags go to each of the cluster's pools too. */
const CLUSTERS = ["AWSCluster", "AWSManagedControlPlane"];

/** A create workflow, or an object that holds what one makes. */
const CLUSTER_TEMPLATE: KubernetesKind = {
  judge: ({ fresh }) =>
    fresh.name.startsWith(createWorkflowName(""))
      ? { effect: "update", why: "Only clusters that are created or resubmitted later get this." }
      : undefined,
};

export const clusterApiTypes: ResourceTypes = {
  kinds: {
    "*cluster.x-k8s.io": { judge: judgeClusterApi },
    "*Template.*cluster.x-k8s.io": {
      removal: { effect: "update", why: "A template is deleted. Machines that were made from it stay." },
    },
    "Cluster.cluster.x-k8s.io": {
      holds: "cluster",
      loss: "Cluster API deletes the cluster, with its machines and its VPC.",
      move: () => "In another namespace it is another cluster: Cluster API builds a second one, with a second VPC.",
    },
    "MachineDeployment.cluster.x-k8s.io": { loss: "Cluster API deletes its machines." },
    "MachinePool.cluster.x-k8s.io": { loss: "Cluster API deletes its machines." },
    "Workflow.argoproj.io": {
      loss: ofClusterRequest(
        "The cluster and its VPC keep running, and costing, until the delete-cluster workflow is run.",
      ),
      move: ofClusterRequest(
        "The cluster stays in the old namespace. One in the new namespace would be a second cluster with a second VPC, which the workflow refuses.",
      ),
    },
    "WorkflowTemplate.argoproj.io": CLUSTER_TEMPLATE,
    ConfigMap: CLUSTER_TEMPLATE,
    Secret: CLUSTER_TEMPLATE,
  },
};

/** Says something only of the Workflow by which `ClusterRequest` has a cluster made. */
function ofClusterRequest(sentence: string): (workflow: KubernetesObject) => string | undefined {
  return ({ body }) =>
    String(mapAt(body, "spec", "workflowTemplateRef").name).startsWith(createWorkflowName("")) ? sentence : undefined;
}

function judgeClusterApi({ fresh, difference, neighbours }: ObjectEdit): Verdict {
  const { kind } = fresh;
  const changes = (fields: readonly string[] = []): boolean => fields.some((field) => touches(difference, field));
  if (changes(FIXED[kind]))
    return { effect: "replace", why: "A running cluster cannot take this change: it must be deleted and made anew." };
  if (changes(ROLLED_BY[kind]) && !hasRefreshOff(fresh))
    return { effect: "rolls-nodes", why: "Cluster API replaces the machines." };

  if (changes(["spec.additionalTags"])) {
    const tagged = CLUSTERS.includes(kind)
      ? neighbours().filter(({ namespace }) => namespace === fresh.namespace)
      : [fresh];
    if (tagged.some(followsLaunchTemplate))
      return {
        effect: "rolls-nodes",
        why: "A pool's launch template gets a new version, so its machines are replaced.",
      };
  }
  return { effect: "update", why: "Changed in place. Running machines stay." };
}

function followsLaunchTemplate(pool: KubernetesObject): boolean {
  return "awsLaunchTemplate" in mapAt(pool.body, "spec") && !hasRefreshOff(pool);
}

function hasRefreshOff({ body }: KubernetesObject): boolean {
  return mapAt(body, "spec", "refreshPreferences").disable === true;
}
