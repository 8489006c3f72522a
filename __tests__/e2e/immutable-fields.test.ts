// Sends edits to a real API server, and compares its answer with what diff says will fail.
import { changesOf, manifests } from "../operations/diff/support";
import { startKubernetes } from "./rig";

const labels = (app) => ({ matchLabels: { app } });
const pod = (app, rest = {}) => ({
  metadata: { labels: { app } },
  spec: { containers: [{ name: "a", image: "a" }], ...rest },
});
const workload = { spec: { selector: labels("a"), template: pod("a") } };
const RESELECTED = { spec: { selector: labels("b"), template: pod("b") } };
const claim = { accessModes: ["ReadWriteOnce"], storageClassName: "a", resources: { requests: { storage: "1Gi" } } };
const roleRef = (name) => ({ roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name } });
const SUBJECTS = { subjects: [{ kind: "Group", name: "a" }] };
const spec = (settings) => ({ spec: settings });

/** An object's type, its body, and edits of it. An edit's `spec` is merged into the body's. */
const CASES = [
  ["rbac.authorization.k8s.io/v1 RoleBinding", roleRef("view"), [roleRef("edit"), SUBJECTS]],
  ["rbac.authorization.k8s.io/v1 ClusterRoleBinding", roleRef("view"), [roleRef("edit"), SUBJECTS]],
  ["apps/v1 Deployment", workload, [RESELECTED, spec({ replicas: 3 })]],
  ["apps/v1 DaemonSet", workload, [RESELECTED]],
  ["apps/v1 ReplicaSet", workload, [RESELECTED]],
  [
    "apps/v1 StatefulSet",
    workload,
    [
      RESELECTED,
      ...[
        { serviceName: "b" },
        { podManagementPolicy: "Parallel" },
        { podManagementPolicy: "OrderedReady" },
        { volumeClaimTemplates: [{ metadata: { name: "a" }, spec: claim }] },
        { replicas: 3 },
      ].map(spec),
    ],
  ],
  [
    "batch/v1 Job",
    spec({ template: pod("a", { restartPolicy: "Never" }) }),
    [{ template: pod("a", { restartPolicy: "OnFailure" }) }, { completionMode: "Indexed" }, { parallelism: 2 }].map(
      spec,
    ),
  ],
  ["v1 ConfigMap", { data: { a: "1" } }, [{ data: { a: "2" } }, { immutable: true }]],
  ["v1 ConfigMap", { data: { a: "1" }, immutable: true }, [{ data: { a: "2" } }, { immutable: false }]],
  ["v1 Secret", { data: { a: "YQ==" } }, [{ type: "example.com/a" }, { type: "Opaque" }, { data: { a: "Yg==" } }]],
  ["v1 Service", spec({ ports: [{ port: 80 }] }), [{ clusterIP: "None" }, { type: "NodePort" }].map(spec)],
  [
    "v1 Service",
    spec({ ports: [{ port: 80 }], type: "LoadBalancer", loadBalancerClass: "a.io/a" }),
    [spec({ loadBalancerClass: "a.io/b" })],
  ],
  [
    "v1 PersistentVolumeClaim",
    spec(claim),
    [
      { storageClassName: "b" },
      { accessModes: ["ReadWriteMany"] },
      { volumeMode: "Block" },
      { volumeMode: "Filesystem" },
    ].map(spec),
  ],
  [
    "v1 PersistentVolume",
    spec({ accessModes: ["ReadWriteOnce"], capacity: { storage: "1Gi" }, nfs: { server: "a", path: "/" } }),
    [{ nfs: { server: "b", path: "/" } }, { capacity: { storage: "2Gi" } }].map(spec),
  ],
  ["v1 ResourceQuota", spec({ hard: { pods: "1" } }), [{ scopes: ["BestEffort"] }, { hard: { pods: "2" } }].map(spec)],
  ["networking.k8s.io/v1 IngressClass", spec({ controller: "a.io/a" }), [spec({ controller: "a.io/b" })]],
  ["node.k8s.io/v1 RuntimeClass", { handler: "a" }, [{ handler: "b" }]],
  [
    "scheduling.k8s.io/v1 PriorityClass",
    { value: 1 },
    [{ value: 2 }, { preemptionPolicy: "Never" }, { description: "a" }],
  ],
  [
    "storage.k8s.io/v1 StorageClass",
    { provisioner: "a.io/a" },
    [
      { provisioner: "a.io/b" },
      { parameters: { a: "1" } },
      { reclaimPolicy: "Retain" },
      { reclaimPolicy: "Delete" },
      { volumeBindingMode: "WaitForFirstConsumer" },
      { allowVolumeExpansion: true },
    ],
  ],
] as const;

test("diff says that an edit fails exactly when the API server refuses it", async () => {
  const cluster = await startKubernetes({ controllers: false });
  const objects = CASES.map(([type, body], index) => {
    const [apiVersion, kind] = type.split(" ");
    return { apiVersion, kind, metadata: { name: `case-${index}` }, ...body };
  });
  await cluster.apply(objects);

  const results = [];
  for (const [index, before] of objects.entries()) {
    for (const edit of CASES[index][2]) {
      const after = { ...before, ...edit, ...("spec" in edit && { spec: { ...before.spec, ...edit.spec } }) };
      const { status } = await cluster.apply([after], { dryRun: true, allowFailure: true });
      const isSaid = changesOf(manifests(before), manifests(after)).some(({ fails }) => fails);
      results.push({ edit: `${before.kind} ${JSON.stringify(edit)}`, isRefused: status !== 0, isSaid });
    }
  }
  expect(results.filter(({ isRefused, isSaid }) => isRefused !== isSaid)).toEqual([]);
  expect(results.filter(({ isRefused }) => isRefused).length).toBeGreaterThan(25);
});
