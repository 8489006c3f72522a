// Asks the real controller what it would launch for pods, and lets it launch nothing.
import type { startKarpenter } from "../rig/karpenter";

type Site = Awaited<ReturnType<typeof startKarpenter>>;

/** The instance types of a pod's NodeClaim, or none and the controller's reason. */
export interface Decision {
  types: string[];
  why?: string;
}

/** A pool that requires this label to exist gives it the value that a pod selects, so a NodeClaim names its pod. */
export const POD_LABEL = "example.com/pod";

const PODS = "/api/v1/namespaces/default/pods";
const FAILURES = "/api/v1/namespaces/default/events?fieldSelector=reason=FailedScheduling,source=karpenter";

/** The controller adds a finalizer to a NodeClaim before it calls EC2, and this policy refuses that. */
export function preventLaunches({ cluster }: Site) {
  const common = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name: "no-launches" } };
  const rule = { apiGroups: ["karpenter.sh"], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["nodeclaims"] };
  return cluster.apply([
    {
      ...common,
      kind: "ValidatingAdmissionPolicy",
      spec: { matchConstraints: { resourceRules: [rule] }, validations: [{ expression: "false" }] },
    },
    {
      ...common,
      kind: "ValidatingAdmissionPolicyBinding",
      spec: { policyName: "no-launches", validationActions: ["Deny"] },
    },
  ]);
}

/** By pod's name. It leaves no pod and no NodeClaim: the controller schedules nothing while one is not launched. */
export async function decisionsOn({ cluster, controller }: Site, pods) {
  await cluster.apply(pods);
  const waiting = new Set<string>(pods.map(({ metadata }) => metadata.name));
  const decisions = new Map<string, Decision>();
  const record = async (pod: string, decision: Decision) => {
    if (!waiting.has(pod)) return;
    decisions.set(pod, decision);
    await cluster.request("DELETE", `${PODS}/${pod}`);
    waiting.delete(pod);
  };

  await controller.waitFor("a decision on every pod", async () => {
    const claims = await controller.list("nodeclaims");
    for (const { metadata, spec } of claims) {
      const { values } = spec.requirements.find(({ key }) => key === "node.kubernetes.io/instance-type");
      await record(metadata.labels[POD_LABEL], { types: values });
    }
    for (const { involvedObject, message } of (await cluster.request("GET", FAILURES)).body.items) {
      await record(involvedObject.name, { types: [], why: message });
    }
    for (const { metadata } of claims) {
      await cluster.request("DELETE", `/apis/karpenter.sh/v1/nodeclaims/${metadata.name}`);
    }
    if (waiting.size > 0) throw new Error(`There is none on ${[...waiting].join(", ")}.`);
    return true;
  });
  await cluster.request("DELETE", "/api/v1/namespaces/default/events");
  return decisions;
}
