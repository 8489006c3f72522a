import type { V1Container, V1Pod, V1Service } from "@kubernetes/client-node";
import type { Kubernetes } from "./kubernetes";
import { repeat } from "./resources";

/**
 * Stands in for nodes. A server's pod becomes ready and a Job's pod succeeds without running, except that a container of
 * the kubectl image runs the real kubectl as the pod's service account. Load balancer Services get an address.
 * With a scheduler, only the pods that it has bound to a node start.
 */
export function startKubelet(cluster: Kubernetes, hasScheduler: boolean) {
  const started = new Set<string>();

  async function startPendingPods() {
    const selector = `status.phase=Pending${hasScheduler ? ",spec.nodeName!=" : ""}`;
    // A test that runs Argo's controller runs its pods too.
    const path = `/api/v1/pods?fieldSelector=${selector}&labelSelector=!workflows.argoproj.io/workflow`;
    const { body } = await cluster.request("GET", path);
    for (const pod of body.items as V1Pod[]) {
      const uid = pod.metadata!.uid!;
      if (started.has(uid) || pod.spec!.containers.some(({ image }) => cluster.brokenImages.has(image!))) continue;
      started.add(uid);
      runPod(cluster, pod).catch(() => started.delete(uid));
    }
  }

  async function addressLoadBalancers() {
    const { body } = await cluster.request("GET", "/api/v1/services?fieldSelector=spec.type=LoadBalancer");
    for (const { metadata, status } of body.items as V1Service[]) {
      if (status?.loadBalancer?.ingress) continue;
      await cluster.request("PATCH", `/api/v1/namespaces/${metadata!.namespace}/services/${metadata!.name}/status`, {
        status: { loadBalancer: { ingress: [{ hostname: `${metadata!.name}.elb.invalid` }] } },
      });
    }
  }

  /** A pod on a node stays until its kubelet says that the containers have stopped. */
  async function finishDeletedPods() {
    const { body } = await cluster.request("GET", "/api/v1/pods?fieldSelector=spec.nodeName!=");
    for (const { metadata } of (body.items as V1Pod[]).filter((pod) => pod.metadata!.deletionTimestamp)) {
      const path = `/api/v1/namespaces/${metadata!.namespace}/pods/${metadata!.name}`;
      await cluster.request("DELETE", `${path}?gracePeriodSeconds=0`);
    }
  }

  repeat(() => Promise.allSettled([startPendingPods(), addressLoadBalancers()]));
  if (hasScheduler) repeat(finishDeletedPods, 2000);
}

async function runPod(cluster: Kubernetes, pod: V1Pod) {
  const { namespace, name } = pod.metadata!;
  const setStatus = (status: object) =>
    cluster.request("PATCH", `/api/v1/namespaces/${namespace}/pods/${name}/status`, { status });
  const { initContainers = [], containers, restartPolicy, serviceAccountName } = pod.spec!;

  if (restartPolicy === "Always") {
    const now = new Date().toISOString();
    await setStatus({
      phase: "Running",
      conditions: ["ContainersReady", "Ready"].map((type) => ({ type, status: "True", lastTransitionTime: now })),
    });
    return;
  }

  for (const { args = [] } of [...initContainers, ...containers].filter(isKubectl)) {
    const env = { KUBECONFIG: await cluster.kubeconfigOf(namespace!, serviceAccountName!) };
    const { status, output } = await cluster.kubectl(args, { env, allowFailure: true });
    if (status !== 0) {
      // There are no logs without a node, so the output goes where a test can read it.
      await setStatus({ phase: "Failed", message: output });
      return;
    }
  }
  await setStatus({ phase: "Succeeded" });
}

function isKubectl({ image, command }: V1Container) {
  return /\/kubectl[:@]/.test(image!) && command === undefined;
}
