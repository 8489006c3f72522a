import { fleetOf } from "../../support/check";
import { karpenterCluster } from "../../support/karpenter";
import { synthStacks, valuesOf } from "../../support/synth";

const GUARD = "karpenter_teardown_hook";

function guardOf({ karpenter = {}, ...cluster } = {}, settings = {}) {
  const json = synthStacks(fleetOf(karpenterCluster(karpenter, cluster), settings))["shop-addons"];
  const { objects } = valuesOf(json, GUARD);
  const job = objects.find(({ kind }) => kind === "Job");
  return { releases: json.resource.helm_release, objects, job, pod: job.spec.template.spec };
}

test("the guard stands between the controller and its pools, does all the waiting, and may only read", () => {
  const { releases, objects } = guardOf();
  const { rules } = objects.find(({ kind }) => kind === "ClusterRole");
  expect(new Set(rules.flatMap(({ verbs }) => verbs))).toEqual(new Set(["get", "list", "watch"]));
  expect(releases[GUARD].depends_on).toContain("helm_release.karpenter_controller");
  expect(releases["karpenter_node-classes"]).toMatchObject({
    wait: false,
    depends_on: [`helm_release.${GUARD}`, "helm_release.keelson_recovery"],
  });
  expect(releases["karpenter_node-pools"].wait).toBe(false);
});

test.each([
  ["exec", 3600],
  ["token", 600],
])("with auth %s an hour's wait lasts %i s, and the Job gives up before Helm", (auth, seconds) => {
  const { releases, job } = guardOf({ auth, karpenter: { teardownTimeout: "1h" } });
  expect(releases[GUARD].timeout).toBe(seconds);
  expect(job.spec.activeDeadlineSeconds).toBe(seconds - 15);
});

test("kubectl has the cluster's version and follows the image mirror", () => {
  const mirrors = { images: { "registry.k8s.io": "registry.example.com/k8s" } };
  const { pod } = guardOf({ kubernetesVersion: "1.33" }, { mirrors });
  expect(pod.containers[0].image).toBe("registry.example.com/k8s/kubectl:v1.33.0");
});

test("the Job runs where the controller does, and never on a node that it waits for", () => {
  const taint = { key: "system", value: "true", effect: "NoSchedule" };
  const { pod } = guardOf({
    nodeGroups: { system: { instanceTypes: ["m7g.large"], min: 2, max: 3, taints: [taint] } },
  });
  expect(pod.tolerations).toContainEqual(expect.objectContaining(taint));
  expect(pod.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms).toEqual([
    { matchExpressions: [{ key: "karpenter.sh/nodepool", operator: "DoesNotExist" }] },
  ]);
});

test("on Fargate the Job matches the controller's profile", () => {
  const labels = { "app.kubernetes.io/name": "karpenter" };
  const fargateProfiles = { karpenter: { selectors: [{ namespace: "karpenter", labels }] } };
  const { job } = guardOf({ fargateProfiles, karpenter: { namespace: "karpenter" } });
  expect(job.metadata.namespace).toBe("karpenter");
  expect(job.spec.template.metadata.labels).toMatchObject(labels);
});

test("moving the controller leaves the guard alone, since replacing it would wait for every node", () => {
  expect(guardOf({ karpenter: { namespace: "karpenter" } }).releases[GUARD].namespace).toBe("kube-system");
});
