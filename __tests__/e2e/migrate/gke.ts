import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startGkeApi } from "../gke-api";
import { OldConfiguration, takeOver } from "./old-configuration";
import { startKubernetes } from "../rig";

export async function expectMigration(file: string, pools: string[], tainted: string[] = []) {
  const google = await startGkeApi(await startKubernetes({ controllers: false }));
  const writes: string[] = [];
  google.onAnswer = (call, reply) => {
    if (!call.startsWith("GET") && !call.endsWith(":getIamPolicy")) writes.push(call);
    if (/^PUT .*\/nodePools\//.test(call)) return { name: "operation", status: "DONE" };
    // The module asks for the versions on offer, and uses none under a release channel.
    return call.endsWith("/serverConfig") ? { validMasterVersions: ["1.35.1-gke.1"] } : reply;
  };
  const old = new OldConfiguration(google.env);
  const providers = { terraform: { required_providers: { google: { source: "hashicorp/google" } } } };
  writeFileSync(join(old.folder, "providers.tf.json"), JSON.stringify(providers));
  await old.add(file);
  // All but the features that Keelson sends as off.
  const snapshot = () => {
    const { binaryAuthorization, costManagementConfig, networkConfig, ...cluster } = google.state.cluster;
    return JSON.stringify([cluster, { ...networkConfig, gatewayApiConfig: undefined }, [...google.state.pools]]);
  };
  const before = snapshot();
  writes.length = 0;

  const { result, planned, project, stacks, removedTf } = await takeOver(old, google.env);
  expect(result.moves.map(({ to }) => to).sort()).toEqual([
    "google_container_cluster.cluster",
    ...pools.map((name) => `google_container_node_pool.cluster_pool-${name}`),
  ]);
  expect(await old.letGo(removedTf, file)).toContain("0 added, 0 changed, 0 destroyed");

  // The provider deletes the default pool, which is long gone, at every update of the cluster.
  const others = writes.filter((call) => !call.endsWith("/nodePools/default-pool"));
  // It imports no taints, and so sends them again. Nothing else of those pools changes.
  const changes = result.moves.flatMap(({ changes }) => changes);
  const features = changes.filter((field) =>
    /^(binary_authorization|cost_management_config|gateway_api_config)/.test(field),
  );
  expect(others.map((call) => call.replace(/ .*\//, " "))).toEqual([
    ...features.map(() => `PUT ${google.state.cluster.name}`),
    ...tainted.map((name) => `PUT ${name}`),
  ]);
  expect(changes.filter((field) => !features.includes(field))).toEqual(tainted.map(() => "node_config.taint"));
  expect(google.state.cluster).toMatchObject({
    binaryAuthorization: { evaluationMode: "DISABLED" },
    costManagementConfig: { enabled: false },
    networkConfig: { gatewayApiConfig: { channel: "CHANNEL_DISABLED" } },
  });
  const rest = ({ timeouts, node_config: [{ taint, ...node }], ...pool }) => ({ ...pool, node });
  for (const { change } of planned.filter(({ type }) => type === "google_container_node_pool"))
    expect(rest(change.after)).toEqual(rest(change.before));
  expect(snapshot()).toBe(before);
  expect(old.objects).toHaveLength(result.stays.length);
  await old.expectNoChanges();
  for (const name of stacks) expect(await project.stack(name).drift()).toBe("");
}
