import { createWorkflowName } from "../../../constructs/cluster-api/names";
import type { Verdict } from "../change";
import { mapAt, touches } from "../../../constructs/core/differences";
import type { KubernetesObject, ObjectEdit } from "./objects";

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

/** Whether an object is the Workflow by which `ClusterRequest` has a cluster made. */
export function isClusterRequest({ type, body }: KubernetesObject): boolean {
  const template = String(mapAt(body, "spec", "workflowTemplateRef").name);
  return type === "Workflow.argoproj.io" && template.startsWith(createWorkflowName(""));
}

/** Whether an object is a create workflow, or holds what one makes. */
export function isClusterTemplate({ kind, name }: KubernetesObject): boolean {
  return ["WorkflowTemplate", "ConfigMap", "Secret"].includes(kind) && name.startsWith(createWorkflowName(""));
}

export function judgeClusterApi({ fresh, difference, neighbours }: ObjectEdit): Verdict {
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
