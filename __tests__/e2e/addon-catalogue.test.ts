import { parse } from "yaml";
import { catalogue } from "../../constructs/addons";
import { needs, Project, readExample, run, sourcePath, startAws, startKubernetes } from "./rig";

const fleet = parse(readExample("operators-catalogue.yaml"));
const { addons } = fleet.clusters.shop;
// A queue takes minutes to make and delete, and an API service that no pod answers holds up discovery.
addons["aws-node-termination-handler"] = { mode: "metadata" };
addons["metrics-server"].values.apiService = { create: false };

const charts = [...Object.keys(addons), "snapshot-controller"].map(
  (name) => `charts/${name}-${catalogue[name].chart.version}`,
);

needs({ sources: charts }).test("the rest of the catalogue applies, settles, and is destroyed", async () => {
  const [aws, cluster] = await Promise.all([startAws(), startKubernetes()]);
  await aws.createCluster("shop", "eu-west-1", cluster);
  const stack = (await new Project({ env: aws.env }).synth(fleet)).stack("shop-addons");
  const roles = async () =>
    (await aws.call("us-east-1", "iam", "ListRoles")).match(/(?<=<RoleName>)shop-[\w-]+/g) ?? [];

  await stack.apply();
  expect(await stack.drift()).toBe("");
  expect((await cluster.get("volumesnapshotclass", "ebs")).driver).toBe("ebs.csi.aws.com");
  expect((await cluster.get("serviceaccount", "uploads", "-n", "shop")).kind).toBe("ServiceAccount");
  expect(await roles()).toHaveLength(6);

  await stack.destroy();
  expect((await cluster.get("deployments,daemonsets,storageclasses", "-A")).items).toEqual([]);
  expect(await roles()).toEqual([]);
});

const SNAPSHOTS = `charts/snapshot-controller-${catalogue["snapshot-controller"].chart.version}`;

needs({ sources: [SNAPSHOTS] }).test("VolumeSnapshots outlast an upgrade, a removal and a reinstall", async () => {
  const cluster = await startKubernetes();
  const hub = { kind: "kubernetes", kubeconfig: cluster.kubeconfig, context: "rig" };
  const project = new Project();
  const stackWith = async (chosen) => {
    const note = { objects: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "note" } }] };
    await project.synth({ version: 1, clusters: { hub: { ...hub, addons: chosen, manifests: { note } } } });
    return project.stack("hub-addons");
  };
  const snapshot = async () => (await cluster.get("volumesnapshot", "nightly", "-n", "default")).metadata;

  // The chart's own release holds the CRDs at first, as it did with Keelson 0.1.0.
  const where = ["--namespace", "kube-system", "--kubeconfig", cluster.kubeconfig];
  await run("helm", ["install", "snapshot-controller", sourcePath(SNAPSHOTS), "--server-side=false", ...where]);
  await cluster.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  await cluster.apply([
    {
      apiVersion: "snapshot.storage.k8s.io/v1",
      kind: "VolumeSnapshot",
      metadata: { name: "nightly", namespace: "default" },
      spec: { source: { persistentVolumeClaimName: "data" } },
    },
  ]);
  const first = await snapshot();
  const crds = async () => (await cluster.get("crds")).items.map(({ metadata }) => [metadata.name, metadata.uid]);
  const installed = await crds();

  const foreign = await stackWith({ "snapshot-controller": { releaseName: "other" } });
  await expect(foreign.apply()).rejects.toThrow(/Something\s+else\s+installed/);

  for (const chosen of [{ "snapshot-controller": {} }, {}, { "snapshot-controller": { namespace: "storage" } }]) {
    const stack = await stackWith(chosen);
    await stack.apply();
    expect(await stack.drift()).toBe("");
    expect(await snapshot()).toEqual(first);
    expect(await crds()).toEqual(installed);
    expect((await cluster.get("deployments", "-A")).items).toHaveLength(Object.keys(chosen).length);
  }
});
