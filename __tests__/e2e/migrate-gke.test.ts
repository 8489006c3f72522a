// `keelson migrate` with the real google provider, against the stand-in for Google's APIs.
import { startGkeApi } from "./gke-api";
import { modulesFor, OldConfiguration } from "./migrate/old-configuration";
import { takeOver } from "./migrate/take-over";
import { needs, startKubernetes } from "./rig";

needs({ sources: modulesFor("gke-module") }).test(
  "a cluster of Google's module moves whole with its network, no pool is rolled, and a destroy leaves nothing",
  () => migrate("gke-module", ["batch", "general"], ["batch"]),
);

test("so does a cluster of plain resources", () => migrate("gke-plain", ["general"]));

async function migrate(configuration: string, pools: string[], tainted: string[] = []) {
  const google = await startGkeApi(await startKubernetes({ controllers: false }));
  const writes: string[] = [];
  google.onAnswer = (call, reply) => {
    if (!call.startsWith("GET") && !call.endsWith(":getIamPolicy")) writes.push(call);
    // The module asks for the versions on offer, and uses none under a release channel.
    return call.endsWith("/serverConfig") ? { validMasterVersions: ["1.35.1-gke.1"] } : reply;
  };
  const old = new OldConfiguration(configuration, google.env);
  await old.apply();
  // All but the features that Keelson sends as off.
  const snapshot = () => {
    const { binaryAuthorization, costManagementConfig, networkConfig, ...cluster } = google.state.cluster;
    // And but the two things that let a pool be replaced without an outage.
    const without = (key, value) => (["node-pool", "nodeDrainConfig"].includes(key) ? undefined : value);
    const pools = [...google.state.pools.values()].map((one) => ({
      ...one,
      config: { ...one.config, labels: undefined },
      labels: { ...one.config.labels },
    }));
    return JSON.stringify([cluster, { ...networkConfig, gatewayApiConfig: undefined }, pools], without);
  };
  const [before, inventory] = [snapshot(), google.inventory()];
  writes.length = 0;

  const { result, forgotten, destroy } = await takeOver(old, google.env);
  expect(forgotten).toEqual([]);
  // The provider deletes the default pool, which is long gone, at every update of the cluster.
  const others = writes.filter((call) => !call.endsWith("/nodePools/default-pool"));
  // It imports no taints, and so sends them again. Each pool gets its label and its drain setting, and nothing else.
  const changes = result.moves.flatMap(({ changes }) => changes);
  const features = changes.filter((field) =>
    /^(binary_authorization|cost_management_config|gateway_api_config)/.test(field),
  );
  expect(others.map((call) => call.replace(/ .*\//, " ")).sort()).toEqual(
    [...features.map(() => google.state.cluster.name), ...tainted, ...pools, ...pools]
      .map((name) => `PUT ${name}`)
      .sort(),
  );
  expect(changes.filter((field) => !features.includes(field)).sort()).toEqual([
    ...pools.map(() => "node_config.labels"),
    ...tainted.map(() => "node_config.taint"),
    ...pools.map(() => "node_drain_config"),
  ]);
  expect(google.state.cluster).toMatchObject({
    binaryAuthorization: { evaluationMode: "DISABLED" },
    costManagementConfig: { enabled: false },
    networkConfig: { gatewayApiConfig: { channel: "CHANNEL_DISABLED" } },
  });
  expect([snapshot(), google.inventory()]).toEqual([before, inventory]);

  await destroy();
  expect(google.inventory()).toEqual([]);
}
