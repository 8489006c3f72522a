// Autopilot, Workload Identity and GKE's features, with the real provider against a stand-in for Google's APIs.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { ACCOUNT_EMAIL, gkeCluster, gkePool, keyIn } from "../support/gke";
import { startGkeApi } from "./gke-api";
import { needs, Project, readExample, startKubernetes } from "./rig";

const RESOURCE_MANAGER = "google_project_service.cluster_cloudresourcemanager";
let kubernetes;
beforeAll(async () => {
  kubernetes = await startKubernetes({ controllers: false });
});

async function start(fleet) {
  const google = await startGkeApi(kubernetes);
  const env = { ...google.env, GOOGLE_OAUTH_ACCESS_TOKEN: kubernetes.token };
  return { google, project: await new Project({ env }).synth(fleet) };
}

function shapes() {
  const fleet = parse(readExample("gke-shapes.yaml"));
  // The auth plugin is not installed here.
  fleet.profiles.base.auth = "token";
  return fleet;
}

test("the Standard cluster of gke-shapes.yaml applies, and its second plan is empty", async () => {
  const { google, project } = await start(shapes());
  await project.stack("works-infra").apply();
  expect(await project.stack("works-infra").drift()).toBe("");
  expect(google.state.pools.get("general").config).toMatchObject({
    kubeletConfig: { cpuManagerPolicy: "static", cpuCfsQuota: true },
    ephemeralStorageLocalSsdConfig: { localSsdCount: 1 },
  });
});

needs({ sources: ["charts/external-dns-1.21.1", "charts/external-secrets-2.9.0"] }).test(
  "its Autopilot cluster applies, and its add-ons run as accounts that hold their grants",
  async () => {
    const { google, project } = await start(shapes());
    await project.stack("pilot-infra").apply();
    expect(await project.stack("pilot-infra").drift()).toBe("");

    const addons = project.stack("pilot-addons");
    const { changes } = await addons.plan();
    expect(changes.filter(({ type }) => type === "helm_release")).toHaveLength(3);
    // Nothing here would make the pods ready.
    const override = { resource: { helm_release: { "external-dns": { wait: false } } } };
    writeFileSync(join(addons.folder, "wait_override.tf.json"), JSON.stringify(override));
    const targets = ["helm_release.external-dns", "helm_release.reports_service-account"];
    await addons.run(["apply", "-auto-approve", "-no-color", ...targets.map((one) => `-target=${one}`)]);

    const bindings = (resource) => google.state.policies.get(`projects/example-project${resource}`).bindings;
    const { metadata } = await kubernetes.get("serviceaccount", "external-dns", "-n", "external-dns");
    const email = metadata.annotations["iam.gke.io/gcp-service-account"];
    expect(bindings("/managedZones/example-zone")).toEqual([
      { role: "roles/dns.admin", members: [`serviceAccount:${email}`] },
    ]);
    expect(bindings(`/serviceAccounts/${email}`)[0].members).toEqual([
      "serviceAccount:example-project.svc.id.goog[external-dns/external-dns]",
    ]);
    const { spec } = await kubernetes.get("deployment", "external-dns", "-n", "external-dns");
    expect(spec.template.spec.containers[0].args).toEqual(
      expect.arrayContaining([
        "--provider=google",
        "--google-project=example-project",
        "--zone-id-filter=example-zone",
      ]),
    );
  },
);

test("a cluster with the other features applies in a project whose APIs are all off", async () => {
  const shop = gkeCluster({
    enableApis: true,
    auth: "token",
    encryption: { diskKey: keyIn("asia-east1") },
    ranges: { dualStack: true, additionalPodRanges: { batch: "10.44.0.0/16" } },
    confidentialNodes: true,
    pool: { machineType: "n2d-standard-2", podRange: "batch", confidential: true },
    features: { secretManager: true, binaryAuthorization: true },
    logging: { components: ["WORKLOADS"] },
    monitoring: { components: ["APISERVER"] },
    googleGroups: "gke-security-groups@example.com",
    notifications: { events: ["SECURITY_BULLETIN_EVENT"] },
    fleetMembership: { project: "example-host" },
  });
  const { google, project } = await start({ version: 1, clusters: { shop } });
  google.state.services.clear();
  const infra = project.stack("shop-infra");
  await infra.apply();
  expect(await infra.drift()).toBe("");
  expect(google.state.pools.get("general").networkConfig).toMatchObject({
    podRange: "batch",
    enablePrivateNodes: true,
  });

  // As in a state from before Keelson turned this API on.
  await infra.run(["state", "rm", RESOURCE_MANAGER]);
  const { changes } = await infra.plan();
  expect(changes.filter(({ type }) => type === "google_kms_crypto_key_iam_member")).toEqual([]);

  const added = gkePool({ serviceAccount: ACCOUNT_EMAIL, podRange: "batch" });
  const existing = gkeCluster({ existing: true, auth: "token", network: undefined, nodePools: { added } });
  const other = await new Project({ env: google.env }).synth({ version: 1, clusters: { shop: existing } });
  await other.stack("shop-addons").apply();
  expect(await other.stack("shop-addons").drift()).toBe("");
  expect(google.state.pools.get("added").networkConfig.enablePrivateNodes).toBe(true);
});

test("the older datapath plans", async () => {
  const { project } = await start({ version: 1, clusters: { shop: gkeCluster({ ranges: { datapath: "CALICO" } }) } });
  const { changes } = await project.stack("shop-infra").plan();
  expect(changes.find(({ type }) => type === "google_container_cluster").change.after).toMatchObject({
    datapath_provider: "LEGACY_DATAPATH",
    network_policy: [{ enabled: true, provider: "CALICO" }],
  });
});
