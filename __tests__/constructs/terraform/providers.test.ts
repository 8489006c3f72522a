import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { TerraformResource, TerraformStack } from "cdktf";
import { catalogue } from "../../../constructs/addons";
import {
  AwsAddon,
  connectToEks,
  EksCluster,
  InterruptionQueue,
  Karpenter,
  WorkloadRole,
} from "../../../constructs/exports/aws";
import { connectToGke, GkeAddon, GkeCluster, GkeNodePool } from "../../../constructs/exports/gcp";
import { HelmRelease, ReleaseRecovery } from "../../../constructs/exports/kubernetes";
import { BINDING_VERSIONS, createElement } from "../../../constructs/terraform/element.construct";
import { karpenterCluster, NODE_CLASS, SPOT_POOL } from "../../support/karpenter";
import { synthStack, testStack } from "../../support/synth";

const { kind, karpenter, region, ...EKS } = karpenterCluster({}, {});
const GKE = {
  name: "shop",
  project: "example-project",
  location: "europe-west1-b",
  network: { cidr: "10.40.0.0/20" },
  nodePools: { general: { machineType: "e2-medium", count: 1 } },
};

/** For each provider that blocks name, how many do. */
function providersNamed(json) {
  const named = {};
  for (const [type, blocks] of [json.resource, json.data, json.ephemeral].flatMap((part) =>
    Object.entries(part ?? {}),
  )) {
    if (type === "terraform_data" || type === "time_sleep") continue;
    for (const { provider = `default for ${type}` } of Object.values(blocks))
      named[provider] = (named[provider] ?? 0) + 1;
  }
  return named;
}

test("every block of an EKS cluster, and of all that is on it, goes to the given providers", () => {
  const stack = testStack();
  new AwsProvider(stack, "default", { region: "ap-south-1" });
  const aws = new AwsProvider(stack, "second", { region, alias: "second" });
  const cluster = new EksCluster(stack, "cluster", { ...EKS, name: "shop", region, providers: [aws] });
  const providers = connectToEks(stack, cluster, { alias: "shop", auth: "token" });
  const on = { cluster, providers };
  new Karpenter(stack, "karpenter", { ...on, nodeClasses: { default: NODE_CLASS }, nodePools: { spot: SPOT_POOL } });
  new AwsAddon(stack, "balancer", { ...on, definition: catalogue["aws-load-balancer-controller"] });
  new WorkloadRole(stack, "app", {
    ...on,
    namespace: "app",
    statements: [{ actions: ["s3:GetObject"], resources: ["*"] }],
  });
  InterruptionQueue.fromExisting(stack, "old", { queue: "old", providers: [aws] });
  new ReleaseRecovery(stack, "recovery", { providers });

  const json = synthStack(stack);
  const named = providersNamed(json);
  expect(Object.keys(named).sort()).toEqual(["aws.second", "helm.shop", "kubernetes.shop"]);
  expect(named["aws.second"]).toBeGreaterThan(50);
  expect(json.module.karpenter.providers).toEqual({ aws: "aws.second" });
});

test("so does every block of a GKE cluster", () => {
  const stack = testStack();
  const google = new GoogleProvider(stack, "second", { alias: "second" });
  const cluster = new GkeCluster(stack, "cluster", { ...GKE, providers: [google] });
  const providers = connectToGke(stack, cluster, { alias: "shop", auth: "token" });
  new GkeNodePool(stack, "extra", { cluster, machineType: "e2-medium", count: 1 });
  new GkeAddon(stack, "certificates", { cluster, providers, definition: catalogue["cert-manager"] });
  expect(Object.keys(providersNamed(synthStack(stack))).sort()).toEqual(["google.second", "helm.shop"]);
});

test("a provider is not inherited across stacks, and one of another stack is refused", () => {
  const first = testStack();
  const aws = new AwsProvider(first, "aws", { region, alias: "second" });
  const cluster = new EksCluster(first, "cluster", { ...EKS, name: "shop", providers: [aws] });
  const second = new TerraformStack(first.node.root, "other");
  new AwsProvider(second, "aws", { region });
  connectToEks(second, cluster);
  new Karpenter(second, "karpenter", { cluster });
  expect(JSON.stringify(synthStack(second))).not.toContain("aws.second");
  expect(() => new InterruptionQueue(second, "queue", { name: "a", providers: [aws] })).toThrow(
    "keelson/foreign-provider",
  );
});

describe("a region that is not the provider's", () => {
  const existing = (stack, props) =>
    EksCluster.fromExisting(stack, "cluster", { name: "shop", kubernetesVersion: "1.36", region, ...props });

  test.each([
    ["a new cluster", (stack) => new EksCluster(stack, "cluster", { ...EKS, name: "shop", region })],
    ["an existing cluster", existing],
  ])("is refused on %s, also when the provider comes later", (_, add) => {
    const stack = testStack();
    add(stack);
    new AwsProvider(stack, "aws", { region: "ap-south-1" });
    expect(() => synthStack(stack)).toThrow(/eks\/provider-region.*"ap-south-1"/s);
  });

  test.each([
    ["has no region", {}, () => ({})],
    [
      "is passed over by a transform's provider",
      { region: "ap-south-1" },
      (provider) => ({ transform: { lookup: (config) => ({ ...config, provider }) } }),
    ],
    ["is passed over by a transform's region", { region: "ap-south-1" }, () => ({ transform: { lookup: { region } } })],
  ])("is no fault when the default provider %s", (_, config, propsOf) => {
    const stack = testStack();
    new AwsProvider(stack, "aws", config);
    existing(stack, propsOf(new AwsProvider(stack, "second", { region, alias: "second" })));
    expect(() => synthStack(stack)).not.toThrow();
  });
});

describe("connectToEks", () => {
  function connected(add) {
    const stack = testStack();
    new AwsProvider(stack, "aws", { region });
    const cluster = add(stack);
    connectToEks(stack, cluster, { assumeRole: "arn:aws:iam::111122223333:role/deploy" });
    new HelmRelease(stack, "web", { chart: "oci://example.com/web", version: "1.0.0", dependsOn: [cluster] });
    return synthStack(stack);
  }

  test("asks an existing cluster at plan time, with no kubeconfig", () => {
    const json = connected((stack) =>
      EksCluster.fromExisting(stack, "cluster", { name: "shop", region, kubernetesVersion: "1.36" }),
    );
    const { host, exec, config_path } = json.provider.helm[0].kubernetes;
    expect({ host, config_path }).toEqual({ host: "${data.aws_eks_cluster.cluster.endpoint}" });
    expect(exec.args.join(" ")).toBe(
      `eks get-token --cluster-name shop --region ${region} --output json --role-arn arn:aws:iam::111122223333:role/deploy`,
    );
    expect(json.data.kubernetes_server_version["cluster-must-answer"].depends_on).toBeUndefined();
  });

  test("asks a cluster of the same stack only once it is made", () => {
    const json = connected((stack) => new EksCluster(stack, "cluster", { ...EKS, name: "shop" }));
    expect(json.data.kubernetes_server_version["cluster-must-answer"].depends_on).toEqual(
      expect.arrayContaining([expect.stringMatching(/^aws_eks_access_policy_association\./)]),
    );
  });
});

test("a binding that is older than the last release is refused, and a newer one is not", () => {
  const make = (providerVersion: string) => () => {
    const terraformGeneratorMetadata = { providerName: "aws", providerVersion };
    const config = { terraformResourceType: "aws_vpc", terraformGeneratorMetadata };
    return createElement(TerraformResource, testStack(), "vpc", config, "vpc");
  };
  expect(make("5.100.0")).toThrow(/keelson\/old-binding[^]*npm install @cdktf\/provider-aws@latest/);
  expect(make("6.24.0")).toThrow("keelson/old-binding");
  expect(make("6.25.0")).not.toThrow();
  expect(make("7.0.0")).not.toThrow();
});

test.each(Object.entries(BINDING_VERSIONS))("the %s binding that Keelson is built with is for %s", (name, version) => {
  expect(require(`@cdktf/provider-${name}/package.json`).cdktf.provider.version).toBe(version);
});
