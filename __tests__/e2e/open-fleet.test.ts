// What a fleet file reaches beyond Keelson's own keys: files, plain Terraform and private charts.
import { randomBytes } from "node:crypto";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import {
  ACCOUNT,
  demandLogin,
  makeChart,
  needs,
  Project,
  readExample,
  ROOT,
  serveChart,
  sourcePath,
  startAws,
  startKubernetes,
} from "./rig";

const GATEWAY_API = "crds/gateway-api-1.6.1";
const PASSWORD = "s3cret-${x}";
const TEMPLATES = {
  "values.yaml": `apiVersion: v1
kind: ConfigMap
metadata: { name: {{ .Release.Name }} }
data: { values: {{ toJson .Values | quote }} }`,
};

beforeAll(() => serveChart(makeChart("shipper", "1.2.3", TEMPLATES)));

needs({ sources: ["charts/metrics-server-3.13.1"] }).test(
  "open-fleet.yaml applies from a registry that demands the login, settles, and is destroyed",
  async () => {
    const [aws, cluster] = await Promise.all([startAws(), startKubernetes()]);
    aws.attach("dev", cluster);
    await demandLogin("registry.example.com", "deploy", PASSWORD);
    const project = new Project({ env: { ...aws.env, TF_VAR_registry_password: PASSWORD } });
    cpSync(join(ROOT, "examples/open-fleet"), join(project.folder, "open-fleet"), { recursive: true });
    await project.synth(readExample("open-fleet.yaml"));
    const [infra, addons] = [project.stack("dev-infra"), project.stack("dev-addons")];
    await infra.apply();

    const refused = await addons.apply({ env: { TF_VAR_registry_password: "wrong" }, allowFailure: true });
    expect([refused.status, refused.output]).toEqual([1, expect.stringContaining("OCI Registry login failed")]);
    await addons.apply();

    expect(JSON.parse((await cluster.get("configmap", "shipper", "-n", "logging")).data.values)).toEqual({
      batchSize: 500,
      format: "${LEVEL} %{message}",
      cluster: "dev",
      vpc: (await infra.outputs()).vpc_id,
      bucket: "example-logs-dev",
    });
    expect((await cluster.get("crd", "servicemonitors.monitoring.coreos.com")).spec.names.kind).toBe("ServiceMonitor");
    expect((await cluster.get("deployment", "metrics-server", "-n", "kube-system")).kind).toBe("Deployment");
    const state = readFileSync(join(project.folder, "terraform.dev-addons.tfstate"), "utf8");
    expect(state).toContain("arn:aws:s3:::example-logs-dev/*");
    expect(state).not.toContain("s3cret");
    expect([await infra.drift(), await addons.drift()]).toEqual(["", ""]);

    await addons.destroy();
    expect((await cluster.helm(["list", "--all-namespaces", "--short"])).stdout.trim()).toBe("");
  },
);

test("a chart comes from ECR through the stack's own identity, and the token is in no plan", async () => {
  const [aws, cluster] = await Promise.all([startAws(), startKubernetes()]);
  await aws.createCluster("shop", "eu-west-1", cluster, { version: "1.36" });
  const [host, token] = [`${ACCOUNT}.dkr.ecr.us-east-1.amazonaws.com`, `${ACCOUNT}-auth-token`];
  await demandLogin(host, "AWS", token);
  const shop = {
    kind: "eks",
    existing: true,
    region: "eu-west-1",
    kubernetesVersion: "1.36",
    auth: "token",
    registries: { [host]: {} },
    releases: { shipper: { chart: `oci://${host}/charts/shipper`, version: "1.2.3" } },
  };
  const project = await new Project({ env: aws.env }).synth({ version: 1, clusters: { shop } });
  const stack = project.stack("shop-addons");

  const plan = join(project.folder, "saved.plan");
  await stack.run(["plan", `-out=${plan}`]);
  await stack.run(["apply", plan]);
  expect((await cluster.get("configmap", "shipper")).kind).toBe("ConfigMap");
  const stored = [
    ...Object.values(unzipSync(readFileSync(plan))),
    readFileSync(join(project.folder, "terraform.shop-addons.tfstate")),
  ];
  expect(Buffer.concat(stored).includes(token)).toBe(false);
});

describe("on any cluster", () => {
  let lab, cluster;
  beforeAll(async () => {
    cluster = await startKubernetes();
    lab = { kind: "kubernetes", kubeconfig: cluster.kubeconfig, context: "rig" };
  });
  const stackOf = async (settings, more = {}) => {
    const project = new Project({ env: { TF_VAR_password: PASSWORD } });
    return (await project.synth({ version: 1, ...more, clusters: { lab: { ...lab, ...settings } } })).stack(
      "lab-addons",
    );
  };

  test("a chart comes from an https repository that demands a login", async () => {
    await demandLogin("charts.example.com", "deploy", PASSWORD);
    const registries = { "charts.example.com": { username: "deploy", password: { $variable: "password" } } };
    const releases = { private: { repository: "https://charts.example.com", chart: "shipper", version: "1.2.3" } };
    const stack = await stackOf({ registries, releases }, { variables: { password: { sensitive: true } } });
    expect((await stack.apply()).output).not.toContain("s3cret");
    expect((await cluster.get("configmap", "private")).kind).toBe("ConfigMap");
  });

  needs({ sources: [GATEWAY_API] }).test("the Gateway API's CRDs install from their folder, and settle", async () => {
    const stack = await stackOf({ manifests: { "gateway-api": { files: [sourcePath(GATEWAY_API)] } } });
    await stack.apply();
    expect((await cluster.get("crd", "httproutes.gateway.networking.k8s.io")).spec.names.kind).toBe("HTTPRoute");
    expect(await stack.drift()).toBe("");
  });

  test("helm/record-too-large draws the line where the API server does", async () => {
    const holding = (name, bytes) => {
      const data = { a: randomBytes(bytes * 0.75).toString("base64") };
      return {
        manifests: { [name]: { objects: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data }] } },
      };
    };
    await (await stackOf(holding("fits", 500_000))).apply();
    const waivers = [{ rule: "helm/record-too-large", path: "manifests", reason: "To see it fail." }];
    await expect(stackOf(holding("over", 540_000))).rejects.toThrow("helm/record-too-large");
    const { output } = await (await stackOf({ ...holding("over", 540_000), waivers })).apply({ allowFailure: true });
    expect(output.replace(/\s+/g, " ")).toMatch(/Too long/);
  });
});
