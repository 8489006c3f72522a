import { parse } from "yaml";
import { catalogue } from "../../constructs/addons";
import { needs, Project, readExample, startAws, startKubernetes } from "./rig";

const fleet = parse(readExample("operators-monitoring.yaml"));
const { addons } = fleet.clusters.shop;
Object.assign(addons, { "nvidia-device-plugin": {}, "aws-efa-device-plugin": {} });
// An API service that no pod answers holds up discovery.
addons.keda.values = { metricsServer: { enabled: false } };

const charts = [...Object.keys(addons), "prometheus-operator-crds"].map(
  (name) => `charts/${catalogue[name].chart.name}-${catalogue[name].chart.version}`,
);

needs({ sources: charts }).test("monitoring and a Gateway apply at once, settle, and are destroyed", async () => {
  const [aws, cluster] = await Promise.all([startAws(), startKubernetes()]);
  await aws.createCluster("shop", "eu-west-1", cluster);
  const stack = (await new Project({ env: aws.env }).synth(fleet)).stack("shop-addons");
  const namesOf = async (kinds) => (await cluster.get(kinds, "-A")).items.map(({ metadata }) => metadata.name);

  await stack.apply();
  expect(await stack.drift()).toBe("");
  expect(await namesOf("servicemonitors")).toEqual(
    expect.arrayContaining(["aws-load-balancer-controller", "aws-for-fluent-bit", "keda-operator", "velero"]),
  );
  expect(await namesOf("gateways,backupstoragelocations")).toEqual(["web", "default"]);

  await stack.destroy();
  expect(await namesOf("deployments,daemonsets,servicemonitors,gateways")).toEqual([]);
});
