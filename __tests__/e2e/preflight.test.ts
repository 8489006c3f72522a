// The built command, with the real AWS CLI, a real API server, and what the real google provider made.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { stringify } from "yaml";
import { fleetOf } from "../support/check";
import { eksCluster } from "../support/eks";
import { gkeCluster, SOUND_PROJECT } from "../support/preflight-gke";
import { startGkeApi } from "./gke-api";
import { completeForPreflight } from "./preflight/aws";
import { keelson, Project, startAws, startKubernetes, tempFolder } from "./rig";

/** The problems as `SEVERITY RULE PATH`. The project's folder must stay as it was. */
async function preflightIn(cwd: string, env: object, ...flags: string[]) {
  const before = readdirSync(cwd);
  const { stdout } = await keelson(["preflight", "shop", "--format", "json", ...flags], {
    cwd,
    env,
    allowFailure: true,
  });
  expect(readdirSync(cwd)).toEqual(before);
  return JSON.parse(stdout).problems.map(({ severity, rule, path }) => `${severity} ${rule} ${path}`);
}

/** The same in a new project, which has no state. */
function preflight(cluster: object, env: object, ...flags: string[]) {
  const cwd = tempFolder("project");
  writeFileSync(join(cwd, "fleet.yaml"), stringify(fleetOf(cluster)));
  return preflightIn(cwd, env, ...flags);
}

test("on AWS it finds what is there and what is missing, and only reads", async () => {
  const aws = await startAws();
  aws.onAnswer = completeForPreflight;
  const trust = {
    Version: "2012-10-17",
    Statement: [{ Effect: "Allow", Principal: { Service: "eks.amazonaws.com" }, Action: "sts:AssumeRole" }],
  };
  await aws.call("eu-west-1", "iam", "CreateRole", {
    RoleName: "taken",
    AssumeRolePolicyDocument: JSON.stringify(trust),
  });
  const cluster = eksCluster({
    clusterRoleArn: "arn:aws:iam::123456789012:role/taken",
    nodeRoleName: "taken",
    secretsKey: "arn:aws:kms:eu-west-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab",
    network: { zones: ["eu-west-1a", "eu-west-1f"] },
    nodeGroups: { main: { zones: ["eu-west-1a"] } },
    karpenter: {},
  });
  aws.calls.length = 0;
  expect(await preflight(cluster, aws.env)).toEqual([
    "error preflight/name-taken clusters.shop.nodeRoleName",
    "error preflight/zone clusters.shop.network.zones[1]",
    "error preflight/key clusters.shop.secretsKey",
  ]);
  expect(aws.calls.length).toBeGreaterThan(20);
  expect(aws.calls.filter(({ action }) => !/^(Describe|Get|List|GET )/.test(action))).toEqual([]);
});

test("on Google it knows what an apply made by the state alone, counts its nodes, and only reads", async () => {
  const google = await startGkeApi({ server: "https://127.0.0.1:1", ca: "", token: "" });
  // The stand-in has no regions, machine types or quotas.
  const answers = structuredClone(
    Object.fromEntries(Object.entries(SOUND_PROJECT).filter(([key]) => /machineTypes|regions\/[^/]+$/.test(key))),
  );
  google.onAnswer = (call, reply) =>
    answers[call.replace(/^GET \/compute\/v1\/projects\/[^/]+\//, "compute ")] ?? reply;
  const cluster = gkeCluster();
  const project = await new Project({ env: google.env }).synth(fleetOf(cluster));
  const found = () => preflightIn(project.folder, google.env);

  google.state.services.add("iam.googleapis.com");
  expect(await found()).toEqual([]);
  await project.stack("shop-infra").apply();
  google.state.calls.length = 0;

  const cpus = answers["compute regions/europe-west4"].quotas.find(({ metric }) => metric === "N2_CPUS");
  Object.assign(cpus, { usage: 12, limit: 12 });
  expect(await found()).toEqual([]);
  // Without the state, the name of the cluster is taken, and that of every other object.
  const taken = Array(1 + google.state.objects.size).fill("error preflight/name-taken clusters.shop.name");
  expect(await preflight(cluster, google.env)).toEqual(taken);

  await project.synth(fleetOf(gkeCluster({ nodePools: { main: { count: 6 } } })));
  expect(await found()).toEqual(["error preflight/quota clusters.shop.nodePools.main"]);
  expect(google.state.calls.filter(({ method }) => !/\.(get|list)$/.test(method))).toEqual([]);
  expect(google.state.refused).toEqual([]);
});

test("in a cluster it finds removed APIs, budgets and releases, with the right to list and no other", async () => {
  const kubernetes = await startKubernetes({ controllers: false });
  const put = async (method: string, path: string, object: object) =>
    expect((await kubernetes.request(method, path, object)).status).toBeLessThan(300);
  const rbac = "/apis/rbac.authorization.k8s.io/v1";
  const metadata = { name: "reader" };
  const rule = (group: string, resource: string) => ({ apiGroups: [group], resources: [resource], verbs: ["list"] });
  await put("POST", "/api/v1/namespaces/default/serviceaccounts", { metadata });
  await put("POST", `${rbac}/clusterroles`, {
    metadata,
    rules: [rule("", "secrets"), rule("policy", "poddisruptionbudgets")],
  });
  const env = { KUBECONFIG: await kubernetes.kubeconfigOf("default", "reader") };
  const releases = { web: { chart: "oci://example.com/web", version: "1.0.0", namespace: "default" } };
  const found = () => preflight({ kind: "kubernetes", context: "rig", releases }, env, "--to", "1.35");
  expect(await found()).toEqual(Array(3).fill("error preflight/unchecked clusters.shop"));

  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "reader" };
  const subjects = [{ kind: "ServiceAccount", namespace: "default", name: "reader" }];
  await put("POST", `${rbac}/clusterrolebindings`, { metadata, roleRef, subjects });
  const record = (name: string, apiVersion: string) => {
    const manifest = `---\n# Source: flow.yaml\n${stringify({ apiVersion, kind: "FlowSchema", metadata: { name } })}`;
    const release = gzipSync(JSON.stringify({ info: { status: "deployed" }, manifest })).toString("base64");
    const labels = { owner: "helm", name, status: "deployed", version: "1" };
    const secret = { type: "helm.sh/release.v1", metadata: { name, labels }, stringData: { release } };
    return put("POST", "/api/v1/namespaces/default/secrets", secret);
  };
  const budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
  const budget = async (name: string, status: object) => {
    await put("POST", budgets, { metadata: { name }, spec: { minAvailable: 2, selector: {} } });
    await put("PATCH", `${budgets}/${name}/status`, { status });
  };
  await record("other", "flowcontrol.apiserver.k8s.io/v1");
  await budget("roomy", { expectedPods: 3, currentHealthy: 3, disruptionsAllowed: 1 });
  await budget("unused", { expectedPods: 0, disruptionsAllowed: 0 });
  expect(await found()).toEqual([]);

  await record("web", "flowcontrol.apiserver.k8s.io/v1beta3");
  await budget("tight", { expectedPods: 2, currentHealthy: 2, disruptionsAllowed: 0 });
  await budget("unwell", { expectedPods: 3, currentHealthy: 2, disruptionsAllowed: 0 });
  expect(await found()).toEqual([
    "warning preflight/release-taken clusters.shop.releases.web",
    "error preflight/removed-api clusters.shop.releases.web",
    "error preflight/blocked-drain clusters.shop.kubernetesVersion",
    "warning preflight/blocked-drain clusters.shop.kubernetesVersion",
  ]);
});
