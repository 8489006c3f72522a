import { mapAt } from "../core";
import type { KubernetesKind, StoredObject, ObjectEdit, ResourceTypes } from "../kubernetes/resource-types";
import { dropsToZero, minorStepOf } from "../terraform/hazards";
import { changes, type Verdict } from "../terraform/resource-type";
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
    "*cluster.x-k8s.io": { judge: judgeClusterApi, fails: refusedByWebhook },
    "AWSClusterTemplate.infrastructure.cluster.x-k8s.io": { immutable: ["spec"] },
    "AWSMachineTemplate.infrastructure.cluster.x-k8s.io": { immutable: ["spec.template.spec"] },
    "*Template.*cluster.x-k8s.io": {
      removal: { effect: "update", why: "A template is deleted. Machines that were made from it stay." },
    },
    "Cluster.cluster.x-k8s.io": {
      holds: "cluster",
      loss: "Cluster API deletes the cluster, with its machines and its VPC.",
      move: () => "In another namespace it is another cluster: Cluster API builds a second one, with a second VPC.",
    },
    "MachineDeployment.cluster.x-k8s.io": { risk: emptied, loss: "Cluster API deletes its machines." },
    "MachinePool.cluster.x-k8s.io": { risk: emptied, loss: "Cluster API deletes its machines." },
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
function ofClusterRequest(sentence: string): (workflow: StoredObject) => string | undefined {
  return ({ body }) =>
    String(mapAt(body, "spec", "workflowTemplateRef").name).startsWith(createWorkflowName("")) ? sentence : undefined;
}

function refusedByWebhook(edit: ObjectEdit): string | undefined {
  const { kind } = edit.fresh;
  if (changes(edit, ...(FIXED[kind] ?? []))) return `The webhook of ${kind} refuses this change.`;
  const step = minorStepOf(edit, "spec.version");
  if (kind.endsWith("ControlPlane") && step > 1)
    return "A control plane moves one minor version at a time. Apply each in turn.";
  return kind === "AWSManagedControlPlane" && step < 0
    ? "The webhook of AWSManagedControlPlane refuses a downgrade."
    : undefined;
}

function emptied(edit: ObjectEdit): string | undefined {
  return dropsToZero(edit, "spec.replicas") ? "The pool goes to zero machines." : undefined;
}

function judgeClusterApi(edit: ObjectEdit): Verdict {
  const { fresh, neighbours } = edit;
  const { kind } = fresh;
  if (changes(edit, ...(FIXED[kind] ?? [])))
    return { effect: "replace", why: "A running cluster cannot take this change: it must be deleted and made anew." };
  if (changes(edit, ...(ROLLED_BY[kind] ?? [])) && !hasRefreshOff(fresh))
    return { effect: "rolls-nodes", why: "Cluster API replaces the machines." };

  if (changes(edit, "spec.additionalTags")) {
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

function followsLaunchTemplate(pool: StoredObject): boolean {
  return "awsLaunchTemplate" in mapAt(pool.body, "spec") && !hasRefreshOff(pool);
}

function hasRefreshOff({ body }: StoredObject): boolean {
  return mapAt(body, "spec", "refreshPreferences").disable === true;
}
