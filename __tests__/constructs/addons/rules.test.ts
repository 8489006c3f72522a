import {
  addonPodRules,
  addonRules,
  catalogueRules,
  neighbourRules,
  prerequisiteRules,
  workloadRoleRules,
} from "../../../constructs/addons/rules";
import { unknownChartDefault } from "../../../constructs/addons/rules/unknown-chart-default";
import { derivedValues, leafPaths, type KnownCluster } from "../../../constructs/addons/plan";
import { setName } from "../../../constructs/kubernetes/helm/schema";
import { ACCOUNT, chosen, eksWith, KEY, newEksWith, ROLE, SHOP, VARIANTS, ZONE } from "../../support/addons";
import { fleetOf, problemsOf } from "../../support/check";
import { gkeCluster } from "../../support/gke";
import { karpenterCluster, SPOT_POOL } from "../../support/karpenter";

const LBC = "aws-load-balancer-controller";
const HANDLER = "aws-node-termination-handler";
const CA = "cluster-autoscaler";
const LISTS = [addonRules, catalogueRules, neighbourRules, prerequisiteRules, addonPodRules, workloadRoleRules];
const OURS = [
  ...new Set([
    ...LISTS.flat().map(({ name }) => name),
    "addons/two-owners",
    "addons/node-group-name",
    "karpenter/pool-in-manifests",
  ]),
];

const anyCluster = (addons, cluster = {}) => ({ kind: "kubernetes", addons, ...cluster });
const gkeWith = (addons) => ({
  kind: "gke",
  existing: true,
  project: "example-project",
  location: "asia-east1-a",
  addons,
});
const withKarpenter = (handler) => karpenterCluster({}, { addons: { [HANDLER]: handler } } as object);
const onFargate = (addons, cluster = {}) =>
  newEksWith(addons, { fargateProfiles: { system: { selectors: [{ namespace: "kube-*" }] } }, ...cluster });
const byArgo = (addons, cluster = {}) => eksWith(addons, { delivery: "argo-cd", ...cluster });
const asFiles = (addons, cluster = {}) => byArgo(addons, { argoCd: { output: "files" }, ...cluster });
const read = (count = 1, sid?) => ({
  sid,
  actions: ["s3:GetObject"],
  resources: Array(count).fill("arn:aws:s3:::a-bucket/*"),
});
const objects = (apiVersion, kind) => ({
  manifests: { web: { objects: [{ apiVersion, kind, metadata: { name: "web" } }] } },
});
const release = (more = {}) => ({ releases: { web: { chart: "oci://example.com/web", version: "1.0.0", ...more } } });
const workload = (more = {}) => ({
  workloadRoles: { web: { namespace: "kube-system", statements: [read()], ...more } },
});

const fargateOnly = (namespace, addons, cluster = {}) =>
  newEksWith(addons, {
    nodeGroups: {},
    fargateProfiles: { pods: { selectors: [{ namespace: "kube-system" }, { namespace }] } },
    ...cluster,
  } as object);
const selecting = (nodeSelector) => ({ "cert-manager": { nodeSelector } });
const labelledGroup = (more) => ({ nodeGroups: { system: { instanceTypes: ["m7g.large"], min: 2, max: 3, ...more } } });
const withPool = (template) =>
  karpenterCluster({ nodePools: { spot: { template: { ...SPOT_POOL.template, ...template } } } }, {
    addons: selecting({ role: "ops" }),
  } as object);
const ebs = (settings) => ({ "aws-ebs-csi-driver": settings });
const tagId = (name) => ebs({ values: { controller: { k8sTagClusterId: name } } });
const discovering = (autoDiscovery) => eksWith({ [CA]: { values: { autoDiscovery } } });
const SELECTOR = "addons.cert-manager.nodeSelector";

/** A rule, the path that it names, a cluster that breaks it, and the nearest cluster that does not. */
const CASES: [string, string, object, object][] = [
  [
    "addons/no-node",
    "addons.cert-manager",
    fargateOnly("shop", { "cert-manager": {} }),
    fargateOnly("cert-*", { "cert-manager": {} }),
  ],
  ["addons/no-node", SELECTOR, newEksWith(selecting({ role: "ops" })), eksWith(selecting({ role: "ops" }))],
  [
    "addons/no-node",
    SELECTOR,
    newEksWith(selecting({ role: "ops" }), labelledGroup({ labels: { role: "web" } })),
    newEksWith(
      selecting({ role: "ops", "eks.amazonaws.com/capacityType": "ON_DEMAND" }),
      labelledGroup({ labels: { role: "ops" } }),
    ),
  ],
  ["addons/no-node", SELECTOR, withPool({}), withPool({ metadata: { labels: { role: "ops" } } })],
  [
    "addons/no-node",
    SELECTOR,
    withPool({ metadata: { labels: { role: "web" } } }),
    withPool({ spec: { ...SPOT_POOL.template.spec, requirements: [{ key: "role", operator: "Exists" }] } }),
  ],
  [
    "addons/no-node",
    SELECTOR,
    gkeCluster({ addons: selecting({ role: "ops" }) }),
    gkeCluster({
      addons: selecting({ role: "ops", "node-pool": "general" }),
      pool: { nodeLabels: { role: "ops" } },
    }),
  ],
  [
    "addons/pods-may-not-run",
    "releases.web.namespace",
    fargateOnly("shop", {}, release()),
    fargateOnly("default", {}, release()),
  ],
  [
    "addons/pods-may-not-run",
    SELECTOR,
    newEksWith({ "argo-cd": {}, ...selecting({ role: "ops" }) }, { delivery: "argo-cd" } as object),
    newEksWith({ "argo-cd": {}, ...selecting({ "kubernetes.io/os": "linux" }) }, { delivery: "argo-cd" } as object),
  ],
  [
    "addons/key-in-another-region",
    "addons.aws-ebs-csi-driver.kmsKeyArn",
    eksWith(ebs({ kmsKeyArn: KEY }), { region: "us-east-1" }),
    eksWith(ebs({ kmsKeyArn: KEY })),
  ],
  [
    "addons/other-cluster-name",
    `addons.${LBC}.values.clusterName`,
    eksWith({ [LBC]: { values: { clusterName: "other" } } }),
    eksWith({ [LBC]: { values: { clusterName: "shop" } } }),
  ],
  [
    "addons/other-cluster-name",
    `addons.${LBC}.values.clusterName`,
    newEksWith({ [LBC]: { values: { clusterName: "other" } } }),
    newEksWith({ [LBC]: { roleArn: ROLE, values: { clusterName: "other" } } }),
  ],
  [
    "addons/other-cluster-name",
    `addons.${CA}.values.autoDiscovery.clusterName`,
    discovering({ clusterName: "other" }),
    discovering({ clusterName: "other", tags: ["k8s.io/cluster-autoscaler/shop"] }),
  ],
  [
    "addons/other-cluster-name",
    "addons.aws-ebs-csi-driver.values.controller.k8sTagClusterId",
    newEksWith(tagId("other")),
    eksWith(tagId("other")),
  ],
  ["addons/needs-aws", `addons.${CA}`, gkeWith({ [CA]: {} }), gkeWith({ "cert-manager": {} })],
  [
    "addons/needs-aws",
    "addons.cert-manager",
    anyCluster({ "cert-manager": { zones: [ZONE] } }),
    anyCluster({ "cert-manager": { zones: [] } }),
  ],
  [
    "addons/unused-role-setting",
    `addons.${CA}.statements`,
    eksWith({ [CA]: { roleArn: ROLE, statements: [read()] } }),
    eksWith({ [CA]: { roleArn: ROLE } }),
  ],
  [
    "addons/unused-role-setting",
    `addons.${CA}.roleName`,
    eksWith({ [CA]: { roleName: "a", serviceAccount: { existing: true } } }, { identity: "irsa" }),
    eksWith({ [CA]: { roleName: "a", serviceAccount: { existing: true } } }),
  ],
  [
    "addons/unused-role-setting",
    "addons.argo-cd.statements",
    eksWith({ "argo-cd": { statements: [read()] } }),
    eksWith({ "argo-workflows": { statements: [read()] } }),
  ],
  [
    "addons/pod-identity-on-fargate",
    `addons.${CA}.identity`,
    onFargate({ [CA]: { identity: "pod-identity" } }),
    onFargate({ [CA]: {} }),
  ],
  [
    "addons/invalid-policy",
    `addons.${LBC}.statements`,
    eksWith({ [LBC]: { statements: [read(250)] } }),
    eksWith({ [CA]: { statements: [read(250)] } }),
  ],
  [
    "addons/invalid-policy",
    `addons.${CA}.statements[0].sid`,
    eksWith({ [CA]: { statements: [read(1, "Discover")] } }),
    eksWith({ [CA]: { statements: [read(1, "Read")] } }),
  ],
  [
    "addons/overruled-option",
    `addons.${CA}.paused`,
    eksWith({ [CA]: { paused: true, chartDefaults: ["replicaCount"] } }),
    eksWith({ [CA]: { paused: true, chartDefaults: ["image"] } }),
  ],
  [
    "addons/unknown-chart-default",
    `addons.${CA}.chartDefaults[1]`,
    eksWith({ [CA]: { chartDefaults: ["image.tag", "fullnameOveride"] } }),
    eksWith({ [CA]: { chartDefaults: ["image.tag", "fullnameOverride"] } }),
  ],
  [
    "addons/wiring-overridden",
    `addons.${CA}.values.rbac.serviceAccount.name`,
    eksWith({ [CA]: { values: { rbac: { serviceAccount: { name: "other" } } } } }),
    eksWith({ [CA]: { serviceAccount: { name: "other" } } }),
  ],
  [
    "addons/unknown-value",
    `addons.${CA}.values.replicaCont`,
    eksWith({ [CA]: { values: { replicaCont: 2 } } }),
    eksWith({ [CA]: { values: { replicaCount: 2 } } }),
  ],
  ["addons/retired", "addons.ingress-nginx", anyCluster({ "ingress-nginx": {} }), anyCluster({ "metrics-server": {} })],
  [
    "addons/unstated-scheme",
    "addons.ingress-nginx.adopt",
    eksWith({ "ingress-nginx": { adopt: true } }),
    eksWith({ "ingress-nginx": { adopt: true, scheme: "internal" } }),
  ],
  [
    "addons/unenforced-scheme",
    "addons.ingress-nginx.scheme",
    anyCluster({ "ingress-nginx": { scheme: "internal" } }),
    gkeWith({ "ingress-nginx": { scheme: "internal" } }),
  ],
  [
    "addons/no-dns-provider",
    "addons.external-dns",
    gkeWith({ "external-dns": {} }),
    gkeWith({ "external-dns": { values: { provider: { name: "google" } } } }),
  ],
  [
    "addons/also-eks-addon",
    "addons.metrics-server",
    newEksWith({ "metrics-server": {} }, { eksAddons: { "metrics-server": {} } } as object),
    newEksWith({ [CA]: {} }, { eksAddons: { "metrics-server": {} } } as object),
  ],
  [
    "addons/built-into-gke",
    "addons.metrics-server",
    gkeWith({ "metrics-server": {} }),
    eksWith({ "metrics-server": {} }),
  ],
  [
    "addons/untested-autoscaler",
    `addons.${CA}`,
    eksWith({ [CA]: {} }, { kubernetesVersion: "1.37" }),
    eksWith({ [CA]: {} }, { kubernetesVersion: "1.36" }),
  ],
  ["addons/two-interruption-handlers", `addons.${HANDLER}`, withKarpenter({}), withKarpenter({ events: "rebalance" })],
  [
    "addons/relaunch-loop",
    `addons.${HANDLER}.events`,
    withKarpenter({ events: "rebalance" }),
    eksWith({ [HANDLER]: {} }),
  ],
  [
    "addons/two-owners",
    "workloadRoles.web",
    eksWith({ [CA]: {} }, workload({ serviceAccount: { name: CA } })),
    eksWith({ [CA]: {} }, workload()),
  ],
  [
    "addons/two-owners",
    "releases.web",
    eksWith({ [CA]: {} }, release({ name: CA, namespace: "kube-system" })),
    eksWith({ [CA]: {} }, release({ name: CA })),
  ],
  [
    "argo-cd/self-delivery",
    "addons.argo-cd.delivery",
    anyCluster({ "argo-cd": { delivery: "argo-cd" } }),
    byArgo({ "argo-cd": {} }),
  ],
  [
    "addons/generated-webhook-certificate",
    "addons.snapshot-controller.values.webhook.enabled",
    anyCluster({ "snapshot-controller": { values: { webhook: { enabled: true } } } }),
    anyCluster({ "snapshot-controller": { values: { webhook: { enabled: true, tls: { caBundle: "PEM" } } } } }),
  ],
  [
    "addons/chart-owns-namespace",
    "addons.envoy-gateway.values.createNamespace",
    anyCluster({ "envoy-gateway": { values: { createNamespace: true } } }),
    anyCluster({ "envoy-gateway": { values: { createNamespace: false } } }),
  ],
  ["argo-cd/not-installed", "delivery", newEksWith({ [CA]: {} }, { delivery: "argo-cd" }), byArgo({ [CA]: {} })],
  [
    "argo-cd/not-installed",
    "argoCd.namespace",
    byArgo({ "argo-cd": {}, [CA]: {} }, { argoCd: { namespace: "gitops" } }),
    byArgo({ "argo-cd": { namespace: "gitops" }, [CA]: {} }),
  ],
  [
    "argo-cd/unknown-in-files",
    `addons.${CA}`,
    asFiles({ [CA]: {} }, { identity: "irsa" }),
    asFiles({ [CA]: {} }, { identity: "irsa", accountId: ACCOUNT }),
  ],
  [
    "argo-cd/unknown-in-files",
    `addons.${LBC}`,
    asFiles({ [LBC]: {} }),
    newEksWith({ [LBC]: {} }, { delivery: "argo-cd", argoCd: { output: "files" } }),
  ],
  [
    "argo-cd/cannot-wait",
    "releases.web",
    byArgo({ [LBC]: {} }, release()),
    byArgo({ [LBC]: { delivery: "helm" }, [CA]: {} }, release()),
  ],
  [
    "argo-cd/cannot-wait",
    "releases.web.dependsOn",
    byArgo({ [CA]: {} }, release({ dependsOn: [CA] })),
    eksWith({ [CA]: {} }, release({ dependsOn: [CA] })),
  ],
  [
    "argo-cd/cannot-wait",
    "manifests.web.objects[0]",
    byArgo({ "cert-manager": {} }, objects("cert-manager.io/v1", "ClusterIssuer")),
    byArgo({ "argo-workflows": {} }, objects("argoproj.io/v1alpha1", "Application")),
  ],
  [
    "argo-cd/cannot-wait",
    "addons.ingress-nginx",
    byArgo({ [LBC]: {}, "ingress-nginx": { delivery: "helm" } }),
    byArgo({ [LBC]: {}, "ingress-nginx": { delivery: "helm", serviceType: "NodePort" } }),
  ],
  [
    "workload-roles/name-from-old-key",
    "workloadRoles.web.movedFrom",
    eksWith({}, workload({ movedFrom: "old" })),
    eksWith({}, workload({ movedFrom: "old", name: "old" })),
  ],
  ["workload-roles/not-on-eks", "workloadRoles.web", anyCluster({}, workload()), eksWith({}, workload())],
  [
    "workload-roles/unusable",
    "workloadRoles.web.statements",
    eksWith({}, workload({ statements: [read(500)] })),
    eksWith({}, workload({ statements: [read(300)] })),
  ],
  [
    "workload-roles/unusable",
    "workloadRoles.web.identity",
    onFargate({}, workload({ identity: "pod-identity" })),
    onFargate({}, workload()),
  ],
];

test.each(CASES)("%s at %s", (rule, path, broken, valid) => {
  const fired = problemsOf(fleetOf(broken)).filter((problem) => problem.rule === rule);
  expect(fired.map((problem) => problem.path)).toEqual([`clusters.shop.${path}`]);
  expect(problemsOf(fleetOf(valid)).filter((problem) => problem.rule === rule || problem.severity === "error")).toEqual(
    [],
  );
});

test("every rule has a case", () => {
  const inOtherFiles = [
    "order/missing-crd",
    "addons/incomplete-definition",
    "addons/built-into-auto-mode",
    "addons/auto-mode-volumes-skipped",
    "addons/cannot-share-gateway-api",
    "addons/companion-behind",
    "addons/no-kubectl-image",
    "addons/no-load-balancer-controller",
    "addons/not-on-fargate",
    "addons/too-old-for-pod-identity",
    "addons/unsupported-version",
    "addons/node-group-name",
    "addons/other-log-group",
    "addons/no-backup-location",
    "karpenter/pool-in-manifests",
    "addons/unusable-google-account",
    "addons/zone-of-other-cloud",
    "addons/zones-in-two-projects",
    "workload-roles/unused-setting",
  ];
  expect([...new Set(CASES.map(([rule]) => rule)), ...inOtherFiles].sort()).toEqual([...OURS].sort());
});

test.each([
  [{ "metric-server": {} }, 'Did you mean "metrics-server"?'],
  [{ "metrics-server": null }, "Write {} to take the defaults, or remove the key."],
  [
    { "cert-manager": { zones: ["example.com"] } },
    'Write the ID, such as "Z0123456789ABC", with no "/hostedzone/" before it, or on GKE the name, such as "example-zone". Do not write the domain.',
  ],
])("%j is refused with a fix", (addons, fix) => {
  expect(problemsOf(fleetOf(eksWith(addons))).map((problem) => problem.fix)).toEqual([fix]);
});

const ANNOTATIONS = "controller.service.annotations";

test.each([
  [CA, "image.tga", 'Did you mean "tag"?'],
  [CA, "imgae.tag", 'Did you mean "image"?'],
  [CA, "extraArgs.balance-similar-node-group", 'Did you mean "balance-similar-node-groups"?'],
  [CA, "nothingLikeIt", "Remove it, or look its name up in the chart's values.yaml."],
  [
    "ingress-nginx",
    `${ANNOTATIONS}.service.beta.kubernetes.io/aws-load-balancer-scheme`,
    String.raw`Put a backslash before each dot within a key: ${ANNOTATIONS}.service\.beta\.kubernetes\.io/aws-load-balancer-scheme`,
  ],
])("%s refuses %s under chartDefaults", (name, entry, fix) => {
  const problems = problemsOf(fleetOf(eksWith({ [name]: { chartDefaults: [entry] } })));
  expect(problems.filter(({ severity }) => severity === "error")).toMatchObject([
    { rule: "addons/unknown-chart-default", fix },
  ]);
});

test("chartDefaults takes all that Keelson derives for any cluster, since a profile serves many", () => {
  const fargate = [{ namespace: "*" }];
  const clusters: KnownCluster[] = [
    SHOP,
    { ...SHOP, isMonitored: true, fargate },
    { ...SHOP, existing: true, autoMode: true, addons: VARIANTS.map(([name]) => name) },
    { ...SHOP, ipFamily: "ipv6", isolated: true, windows: true, hasNodeGroups: true, vpcTags: { Name: "shop" } },
    { platform: "gke", project: "example-project", gatewayApi: true },
    { platform: "gke", autopilot: true },
    { platform: "kubernetes" },
  ];
  const uses = VARIANTS.flatMap(([name, options]) =>
    [options, {}, { ...options, version: "1.0.0" }].flatMap((settings) =>
      clusters.map((cluster) => ({ ...chosen(name, name === "velero" ? options : settings), cluster })),
    ),
  );
  const refused = uses.flatMap((use) => {
    const names = uses
      .filter(({ definition }) => definition === use.definition)
      .flatMap((other) => leafPaths(derivedValues(other, other.cluster)))
      .flatMap((path) => path.map((_, index) => setName(path.slice(0, index + 1))));
    const settings = { ...use.settings, chartDefaults: [...new Set(names)] };
    return [...unknownChartDefault.check({ ...use, settings })].map(({ message }) => message);
  });
  expect([...new Set(refused)]).toEqual([]);
});
