import { ARN, cluster, group, migrated, nodeClass, nodePool, operator, release, resource, role } from "./states";

const base = [cluster(), group("system")];
const IRSA = "eks.amazonaws.com/role-arn";

const association = (account: string, more = {}) =>
  resource("module.identity.aws_eks_pod_identity_association.this", {
    cluster_name: "shop",
    association_id: "a-1",
    namespace: "kube-system",
    service_account: account,
    role_arn: `${ARN}:role/pods/Operator`,
    ...more,
  });

const madeRoles = ({ additions }) => additions.filter(({ address }) => address.startsWith("aws_iam_role"));

test("a release with IRSA keeps its name, its service account and its role, and loses the values that are derived", () => {
  const serviceAccount = { name: "lbc-sa", annotations: { [IRSA]: `${ARN}:role/Lbc` } };
  const values = { clusterName: "shop", replicaCount: 3, serviceAccount };
  const result = migrated([
    ...base,
    role("aws_iam_role.lbc", "Lbc"),
    operator("aws-load-balancer-controller", values, { name: "lbc", wait: false }),
  ]);
  expect(result.shop.releases).toBeUndefined();
  expect(result.shop.addons["aws-load-balancer-controller"]).toEqual({
    releaseName: "lbc",
    version: "3.5.0",
    adopt: true,
    serviceAccount: { name: "lbc-sa" },
    identity: "irsa",
    roleArn: `${ARN}:role/Lbc`,
    values: { replicaCount: 3 },
  });
  expect(result.moves.find(({ from }) => from === "helm_release.lbc")?.to).toMatch(/aws-load-balancer-controller$/);
  expect(madeRoles(result)).toEqual([]);
  expect(result.notes.join()).toMatch(
    /lbc gains the values "region", .*keepTLSSecret.*keelson\/identity.*must be ready/,
  );
});

test("a Pod Identity association is found by the name that the chart gives its account, and is imported as it is", () => {
  const account = "cluster-autoscaler-aws-cluster-autoscaler";
  const target = `${ARN}:role/Elsewhere`;
  const result = migrated([...base, operator("cluster-autoscaler"), association(account, { target_role_arn: target })]);
  expect(result.shop.addons["cluster-autoscaler"]).toMatchObject({
    serviceAccount: { name: account },
    identity: "pod-identity",
    roleArn: `${ARN}:role/pods/Operator`,
    chartDefaults: expect.arrayContaining(["fullnameOverride", "image", "extraArgs"]),
  });
  const { to, changes } = result.moves.find(({ from }) => from.includes("association"))!;
  expect([result.shop.imports.addons[to], changes]).toEqual(["shop,a-1", []]);
  expect(result.shop.transform[to]).toEqual({ targetRoleArn: target });
});

test("an operator whose credentials come from elsewhere gets no role in their place", () => {
  const annotated = resource("kubernetes_service_account.ebs", {
    id: "kube-system/ebs-csi-controller-sa",
    metadata: [{ annotations: { [IRSA]: `${ARN}:role/Ebs` } }],
  });
  const result = migrated([
    ...base,
    annotated,
    operator("aws-ebs-csi-driver", { controller: { serviceAccount: { create: false } } }),
    operator("aws-for-fluent-bit"),
    operator("external-dns"),
  ]);
  expect(result.shop.addons).toMatchObject({
    "aws-ebs-csi-driver": { identity: "irsa", serviceAccount: { existing: true } },
    "aws-for-fluent-bit": { identity: "none" },
    "external-dns": { identity: "none", chartDefaults: ["policy", "txtOwnerId"] },
  });
  expect(result.shop.addons["aws-ebs-csi-driver"].serviceAccount.name).toBeUndefined();
  expect(madeRoles(result)).toEqual([]);
});

test.each([
  {},
  { "service.beta.kubernetes.io/aws-load-balancer-type": "external" },
  { "service.beta.kubernetes.io/aws-load-balancer-scheme": "internet-facing" },
])("a load balancer with the annotations %j keeps just those, and its scheme is not guessed", (annotations) => {
  const values = { controller: { service: { annotations } } };
  const { shop } = migrated([...base, operator("ingress-nginx", values), operator("aws-load-balancer-controller")]);
  expect(shop.addons["ingress-nginx"]).toEqual({
    ...{ version: "4.15.1", adopt: true, values },
    chartDefaults: ["controller.service.annotations", "controller.service.type"],
  });
});

test("an add-on that runs beside tainted groups gains no tolerations", () => {
  const tainted = group("system", { taint: [{ key: "dedicated", effect: "NO_SCHEDULE" }] });
  const { shop, notes } = migrated([cluster(), tainted, operator("aws-ebs-csi-driver")]);
  expect(shop.addons["aws-ebs-csi-driver"].tolerations).toEqual([]);
  expect(notes.join()).not.toContain("gains the values");
});

test("the termination handler keeps reading the instance metadata", () => {
  const { shop } = migrated([...base, operator("aws-node-termination-handler")]);
  expect(shop.addons["aws-node-termination-handler"].mode).toBe("metadata");
});

test("the report names what else changes: Karpenter's scraping, templated CRDs and Helm's options", () => {
  const { notes } = migrated([
    ...[...base, release("karpenter", {}), nodeClass(), nodePool()],
    operator("kube-prometheus-stack", {}, { atomic: true, disable_webhooks: true, verify: false }),
    operator("snapshot-controller"),
  ]);
  expect(notes.join()).toContain('kube-prometheus-stack is upgraded without "atomic" and "disable_webhooks".');
  expect(notes.join()).toContain("snapshot-controller leaves its CRDs to a release of their own");
  expect(notes.join()).toContain("Karpenter gains a ServiceMonitor");
});

test("monitoring brings its CRDs' add-on, and starts to scrape no other", () => {
  const { shop, notes } = migrated([...base, operator("kube-prometheus-stack"), operator("metrics-server")]);
  expect(shop.addons["prometheus-operator-crds"]).toEqual({ adopt: true });
  expect(shop.addons["metrics-server"].chartDefaults).toEqual(["metrics", "serviceMonitor"]);
  expect(notes.join()).toContain("prometheus-operator-crds 31.0.1 takes over the CRDs");
});

test.each([
  ["would make a queue", [operator("aws-node-termination-handler", { enableSqsTerminationDraining: true })]],
  ["knows no version", [operator("kube-prometheus-stack", {}, { version: "48.2.3" })]],
  ["skips its CRDs", [operator("keda", {}, { skip_crds: true })]],
  ["addons/no-backup-location", [operator("velero")]],
])("a release stays one, and still moves, where the add-on %s", (why, more) => {
  const { shop, notes, moves } = migrated([...base, ...more]);
  expect([shop.addons, Object.keys(shop.releases)]).toEqual([undefined, [more[0].name]]);
  expect(notes.join()).toContain(why);
  expect(moves.map(({ from }) => from)).toContain(`helm_release.${more[0].name}`);
});

test("another maker's chart of the same name is no add-on, nor is a second copy", () => {
  const { shop } = migrated([
    ...base,
    operator("metrics-server", {}, { repository: "https://charts.example.com" }),
    operator("ingress-nginx"),
    operator("ingress-nginx", {}, { name: "second", namespace: "second" }),
  ]);
  expect([Object.keys(shop.addons), Object.keys(shop.releases)]).toEqual([
    ["ingress-nginx"],
    ["metrics-server", "second"],
  ]);
});

test("a secret among an add-on's values becomes a variable", () => {
  const values = { configs: { secret: { githubSecret: "(sensitive value)" } } };
  const set_sensitive = [{ name: "configs.secret.githubSecret", value: "correct-horse" }];
  const { shop, everything } = migrated([...base, operator("argo-cd", values, { set_sensitive })]);
  expect(shop.addons["argo-cd"].values.configs.secret).toEqual({
    githubSecret: { $variable: "shop_argo_cd_configs_secret_github_secret" },
  });
  expect(everything).not.toContain("correct-horse");
});

test("on GKE, an add-on keeps its Google service account", () => {
  const email = "dns-writer@shop-project.iam.gserviceaccount.com";
  const gke = resource("data.google_container_cluster.shop", {
    name: "shop",
    project: "shop-project",
    location: "europe-west1",
    master_version: "1.35.1-gke.1",
  });
  const serviceAccount = { annotations: { "iam.gke.io/gcp-service-account": email } };
  const result = migrated([gke, operator("external-dns", { provider: { name: "google" }, serviceAccount })]);
  expect(result.shop.addons["external-dns"]).toMatchObject({
    googleServiceAccount: email,
    values: { provider: { name: "google" } },
  });
  expect(result.additions.map(({ address }) => address.split(".")[0])).not.toContain("google_service_account");
});
