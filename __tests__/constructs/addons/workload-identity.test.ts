import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { Addon } from "../../../constructs/addons/addon.construct";
import { catalogue } from "../../../constructs/addons";
import { GkeAddon, GkeCluster, GkeWorkloadRole } from "../../../constructs/exports/gcp";
import { fleetOf, problemsOf } from "../../support/check";
import { ACCOUNT_EMAIL, gkeCluster, gkeSettings } from "../../support/gke";
import { synthStack, synthStacks, testStack, valuesOf } from "../../support/synth";

const ANNOTATION = "iam.gke.io/gcp-service-account";
const stacksOf = (settings, fleet = {}) => synthStacks(fleetOf(gkeCluster(settings), fleet));
const addonsOf = (settings, fleet = {}) => stacksOf(settings, fleet)["shop-addons"];

/** Each grant as "ROLE RESOURCE", without the binding of the Kubernetes service account. */
function grantsIn({ resource }) {
  return Object.entries(resource)
    .filter(([type]) => type.endsWith("_iam_member") && type !== "google_service_account_iam_member")
    .flatMap(([, members]) => Object.values(members))
    .map(({ role, project, managed_zone, secret_id, bucket, condition }) =>
      [role, project, managed_zone, secret_id, bucket, condition?.expression].filter(Boolean).join(" "),
    )
    .sort();
}

test("external-dns may change only its zones, and is told to look at no other", () => {
  const zones = ["projects/example-dns/managedZones/shop", "projects/example-dns/managedZones/blog"];
  const json = addonsOf({ addons: { "external-dns": { zones } } });
  expect(grantsIn(json)).toEqual([
    "roles/dns.admin example-dns blog",
    "roles/dns.admin example-dns shop",
    "roles/dns.reader example-dns",
  ]);
  expect(valuesOf(json, "external-dns")).toMatchObject({
    provider: { name: "google" },
    extraArgs: { "google-project": "example-dns", "zone-id-filter": ["shop", "blog"] },
    serviceAccount: { annotations: { [ANNOTATION]: "${google_service_account.external-dns_identity.email}" } },
  });
  const grants = Object.keys(json.resource.google_dns_managed_zone_iam_member);
  expect(json.resource.helm_release["external-dns"].depends_on).toEqual(
    expect.arrayContaining(grants.map((name) => `google_dns_managed_zone_iam_member.${name}`)),
  );
});

test("external-secrets may read only the secrets that are named", () => {
  const secrets = ["key", "projects/example-vault/secrets/token", "shop-*"];
  expect(grantsIn(addonsOf({ addons: { "external-secrets": { secrets } } }))).toEqual([
    "roles/secretmanager.secretAccessor example-project key",
    'roles/secretmanager.secretAccessor example-project resource.name.extract("/secrets/{name}").startsWith("shop-")',
    "roles/secretmanager.secretAccessor example-vault token",
  ]);
});

test("the binding follows the add-on's namespace and service account", () => {
  const settings = { zones: ["shop"], namespace: "certs", serviceAccount: { name: "issuer" } };
  const { resource } = addonsOf({ addons: { "cert-manager": settings } });
  expect(Object.values(resource.google_service_account_iam_member)).toMatchObject([
    { role: "roles/iam.workloadIdentityUser", member: "serviceAccount:example-project.svc.id.goog[certs/issuer]" },
  ]);
});

test.each([
  ["names nothing", {}],
  ["has its own credentials", { zones: ["shop"], identity: "none" }],
  ["runs as a service account that exists", { zones: ["shop"], serviceAccount: { existing: true } }],
])("an add-on that %s gets no account", (_, settings) => {
  expect(addonsOf({ addons: { "cert-manager": settings } }).resource).not.toHaveProperty("google_service_account");
});

test("an account that exists is granted nothing, and its binding is this cluster's own", () => {
  const json = addonsOf({ addons: { "external-dns": { zones: ["shop"], googleServiceAccount: ACCOUNT_EMAIL } } });
  expect(grantsIn(json)).toEqual([]);
  expect(json.resource.google_service_account_iam_member["external-dns_identity_binding"].condition.title).toContain(
    "shop",
  );
  expect(valuesOf(json, "external-dns").serviceAccount.annotations[ANNOTATION]).toBe(ACCOUNT_EMAIL);
});

test("external-dns with its own credentials still keeps Route 53 zones from GKE", () => {
  const zones = ["Z0123456789ABC", { $variable: "zone" }];
  const json = addonsOf(
    { addons: { "external-dns": { zones, identity: "none", values: { env: [] } } } },
    { variables: { zone: {} } },
  );
  expect(valuesOf(json, "external-dns").provider.name).toBe("aws");
});

test("on Autopilot, cert-manager keeps its leases out of kube-system", () => {
  const json = addonsOf({ autopilot: true, location: "asia-east1", nodePools: {}, addons: { "cert-manager": {} } });
  expect(valuesOf(json, "cert-manager").global.leaderElection.namespace).toBe("cert-manager");
});

test("a workload role gets its grants and an annotated service account, and its APIs are turned on first", () => {
  const role = {
    namespace: "shop",
    roles: ["roles/bigquery.jobUser"],
    secrets: ["key"],
    buckets: { reports: "roles/storage.objectUser" },
  };
  const { "shop-infra": infra, "shop-addons": json } = stacksOf({
    enableApis: ["bigquery"],
    workloadRoles: { web: role },
  });
  expect(grantsIn(json)).toEqual([
    "roles/bigquery.jobUser example-project",
    "roles/secretmanager.secretAccessor example-project key",
    "roles/storage.objectUser reports",
  ]);
  expect(valuesOf(json, "web_service-account").objects[0].metadata.annotations[ANNOTATION]).toBe(
    json.output.workload_service_account_web.value,
  );
  expect(Object.values(infra.resource.google_project_service).map(({ service }) => service.split(".")[0])).toEqual(
    expect.arrayContaining(["bigquery", "iamcredentials", "secretmanager", "storage"]),
  );
});

const role = (settings) => ({ workloadRoles: { web: { namespace: "shop", ...settings } } });
const dns = (settings) => ({ addons: { "external-dns": { zones: ["shop"], ...settings } } });
const EKS = { kind: "eks", existing: true, region: "eu-west-1", kubernetesVersion: "1.35" };

test.each([
  ["workload-roles/unused-setting", gkeCluster(role({ roleName: "web" }))],
  ["workload-roles/unused-setting", gkeCluster(role({ roles: ["roles/viewer"], googleServiceAccount: ACCOUNT_EMAIL }))],
  ["workload-roles/unused-setting", { ...EKS, ...role({ roles: ["roles/viewer"] }) }],
  ["addons/zone-of-other-cloud", { ...EKS, ...dns({}) }],
  ["addons/needs-aws", gkeCluster(dns({ zones: ["Z0123456789ABC"] }))],
  ["addons/needs-aws", gkeCluster({ addons: { "external-secrets": { secrets: ["shop/database"] } } })],
  ["addons/zones-in-two-projects", gkeCluster(dns({ zones: ["shop", "projects/example-dns/managedZones/blog"] }))],
  ["addons/wiring-overridden", gkeCluster(dns({ values: { serviceAccount: { name: "other" } } }))],
  ["addons/unusable-google-account", gkeCluster(dns({ googleServiceAccount: ACCOUNT_EMAIL, identity: "none" }))],
])("%s is reported", (rule, cluster) => {
  expect(problemsOf(fleetOf(cluster)).filter(({ severity }) => severity === "error")).toMatchObject([{ rule }]);
});

describe("as constructs", () => {
  function stackWithCluster() {
    const stack = testStack();
    new GoogleProvider(stack, "google");
    new HelmProvider(stack, "helm");
    return { stack, cluster: new GkeCluster(stack, "gke", { name: "shop", ...gkeSettings() }) };
  }

  test("a binding waits for the cluster, which makes the identity pool", () => {
    const { stack, cluster } = stackWithCluster();
    new GkeAddon(stack, "dns", { definition: catalogue["external-dns"], cluster, zones: ["shop"] });
    new GkeWorkloadRole(stack, "web", { cluster, namespace: "shop", roles: ["roles/bigquery.jobUser"] });
    const bindings = Object.values(synthStack(stack).resource.google_service_account_iam_member);
    expect(bindings.map(({ depends_on }) => depends_on)).toEqual(Array(2).fill(["google_container_cluster.gke"]));
  });

  test("Addon says that it cannot give an account", () => {
    const { stack } = stackWithCluster();
    new Addon(stack, "dns", { definition: catalogue["external-dns"], cluster: { platform: "gke" }, zones: ["shop"] });
    expect(() => synthStack(stack)).toThrow("Use the GkeAddon construct");
  });
});
