import { TerraformVariable } from "cdktf";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { ClusterCreateWorkflow } from "../../../constructs/cluster-api/workflows/create-workflow.construct";
import { ClusterDeleteWorkflow } from "../../../constructs/cluster-api/workflows/delete-workflow.construct";
import { ClusterRequest } from "../../../constructs/cluster-api/workflows/request.construct";
import { ClusterStatusReporter } from "../../../constructs/cluster-api/workflows/status-reporter.construct";
import { fleetOf } from "../../support/check";
import { AMI, CLUSTER_CHART, clusterTemplate, managementCluster } from "../../support/cluster-api";
import { synthStack, synthStacks, testStack, valuesOf, warningsOf } from "../../support/synth";

function synth(template = {}, settings = {}, fleet = {}, cluster = {}) {
  const json = synthStacks(fleetOf(managementCluster(template, settings, cluster), fleet))["shop-addons"];
  const objects = Object.keys(json.resource.helm_release)
    .filter((release) => release.startsWith("cluster-api_"))
    .flatMap((release) => valuesOf(json, release).objects);
  const workflows = objects.filter(({ kind }) => kind === "WorkflowTemplate");
  const local = (name) => json.locals[`cluster-api_create-standard_${name}`];
  return {
    json,
    workflows,
    scripts: workflows.flatMap(({ spec }) => spec.templates.filter(({ script }) => script)),
    all: (kind) => local("cluster").items.filter((one) => one.kind === kind),
    values: (chart) => local(`install-${chart}_values`),
  };
}

const envOf = ({ script }) => Object.fromEntries(script.env.map(({ name, value }) => [name, value]));
const everything = { chart: CLUSTER_CHART, addons: { "aws-ebs-csi-driver": { snapshots: true }, "argo-cd": {} } };

test.each([
  ["vxlan", "Disabled", ["udp 4789", "tcp 5473"]],
  ["ipip", "Enabled", ["tcp 179", "4 -1", "tcp 5473"]],
])("Calico in %s mode gets the ports that it needs, and the cluster's pod range", (encapsulation, bgp, ports) => {
  const { all, values } = synth({ calico: { encapsulation }, network: { podCidr: "100.64.0.0/16" } });
  const rules = all("AWSCluster")[0].spec.network.cni.cniIngressRules;
  expect(rules.map(({ protocol, fromPort }) => `${protocol} ${fromPort}`)).toEqual(ports);
  expect(all("Cluster")[0].spec.clusterNetwork.pods.cidrBlocks).toEqual(["100.64.0.0/16"]);
  const ipPools = [{ cidr: "100.64.0.0/16", encapsulation: encapsulation.toUpperCase() }];
  expect(values("calico").installation.calicoNetwork).toMatchObject({ bgp, ipPools });
});

test("only pods on the control plane can reach an instance profile, and no machine gets a key pair unasked", () => {
  const { all } = synth();
  const machine = (hops) => ({
    ami: { id: AMI },
    sshKeyName: "",
    rootVolume: { encrypted: true },
    instanceMetadataOptions: { httpTokens: "required", httpPutResponseHopLimit: hops },
  });
  expect(all("AWSMachineTemplate")[0].spec.template.spec).toMatchObject(machine(2));
  expect(all("AWSMachinePool")[0].spec).toEqual({ minSize: 2, maxSize: 2, awsLaunchTemplate: expect.anything() });
  expect(all("AWSMachinePool")[0].spec.awsLaunchTemplate).toMatchObject(machine(1));
});

test("the chart's nodes get the name by which the cloud controller manager finds their instances", () => {
  const { json } = synth({ chart: CLUSTER_CHART });
  const patches = Object.keys(json.locals)
    .filter((name) => name.startsWith("cluster-api_create-standard_patch_"))
    .map((name) => json.locals[name]);
  expect(patches.filter(({ kind, spec }) => kind === "KubeadmConfig" && spec)).toMatchObject([
    { spec: { joinConfiguration: { nodeRegistration: { name: "{{ ds.meta_data.local_hostname }}" } } } },
  ]);
});

test("a corrected control plane gets a new machine template, since one cannot be edited", () => {
  const nameWith = (changes) => {
    const { all } = synth(changes);
    const { name } = all("AWSMachineTemplate")[0].metadata;
    expect(all("KubeadmControlPlane")[0].spec.machineTemplate.spec.infrastructureRef.name).toBe(name);
    return name;
  };
  expect(nameWith({ ami: "ami-11111111" })).not.toBe(nameWith({}));
  expect(nameWith({ controlPlane: { replicas: 5 } })).toBe(nameWith({}));
});

test("versions and the partition follow the template, and storage comes before the other add-ons", () => {
  const { scripts, values, all } = synth({ ...everything, kubernetesVersion: "1.36.2", region: "cn-north-1" });
  const installs = scripts.filter(({ name }) => name.startsWith("install-"));
  expect(installs.map(({ name }) => name.slice("install-".length))).toEqual([
    ...["aws-cloud-controller-manager", "calico-crds", "calico"],
    ...["snapshot-controller", "aws-ebs-csi-driver", "argo-cd"],
  ]);
  expect(envOf(installs[2]).VERSION).toBe("v3.32.1");
  expect(values("aws-cloud-controller-manager").image.tag).toBe("v1.36.0");
  expect(all("AWSCluster")[0].spec.partition).toBe("aws-cn");
});

test.each([
  ["no receiver", undefined],
  ["HTTP", { url: "https://example.com/{{a}}$(B)" }],
  ["gRPC", { grpc: { address: "a:1", method: "a.B/C", proto: "{{a}}$(B)" } }],
])("with %s, nothing is spliced into a script, and mirrors redirect every image and chart", (_, statusReport) => {
  const images = Object.fromEntries(
    ["ghcr.io", "quay.io", "docker.io/fullstorydev/grpcurl", "registry.k8s.io"].map((from) => [
      from,
      `mirror.test/${from}`,
    ]),
  );
  const hosts = ["charts.example.com", "docs.tigera.io", "kubernetes.github.io"];
  const charts = Object.fromEntries(hosts.map((host) => [`https://${host}`, `oci://mirror.test/${host}`]));
  const { scripts, workflows, values } = synth(
    { chart: CLUSTER_CHART, tags: { a: "b" } },
    { statusReport },
    { mirrors: { images, charts } },
  );

  expect(JSON.stringify(workflows)).not.toContain("{{a}}");
  for (const step of scripts) {
    // Terraform reads "$${" as "${".
    expect(step.script.source.replaceAll("$${", "${")).not.toMatch(/\{\{|\$\$/);
    expect(step.script.image).toMatch(/^mirror\.test\/\S+:v?\d+\.\d+\.\d+/);
    expect(step).not.toHaveProperty("outputs");
  }
  const repositories = scripts.map((step) => envOf(step).REPOSITORY).filter(Boolean);
  expect(repositories).toEqual(Array(3).fill(expect.stringMatching(/^oci:\/\/mirror\.test\//)));
  expect(values("aws-cloud-controller-manager").image.repository).toMatch(/^mirror\.test\//);
  expect(values("calico")).toMatchObject({
    tigeraOperator: { registry: "mirror.test", image: "quay.io/tigera/operator" },
    installation: { registry: "mirror.test/", imagePath: "quay.io/calico" },
  });
});

test("a request waits for its template, which waits for Argo Workflows and the cluster's releases", () => {
  const releases = { capi: { chart: "oci://example.com/operator", version: "1.0.0" } };
  const { json } = synth(
    {},
    { clusters: { a: { template: "standard" } } },
    {},
    { addons: { "argo-workflows": {} }, releases },
  );
  const all = json.resource.helm_release;
  const awaited = (address) =>
    (all[address]?.depends_on ?? [])
      .map((one) => one.replace("helm_release.", ""))
      .flatMap((one) => [one, ...awaited(one)]);
  const names = awaited("cluster-api_request-a_objects").map((address) => all[address]?.name);
  expect(names).toEqual(
    expect.arrayContaining(["create-cluster-standard", "cluster-status", "argo-workflows", "capi"]),
  );
});

describe("used alone", () => {
  function stackWithHelm() {
    const stack = testStack();
    new HelmProvider(stack, "helm");
    return stack;
  }

  test("the constructs take tokens, and report through a template of another name", () => {
    const stack = stackWithHelm();
    const [namespace, ami] = ["namespace", "ami"].map((id) => new TerraformVariable(stack, id, {}).stringValue);
    const replicas = new TerraformVariable(stack, "replicas", {}).numberValue;
    const { name: statusTemplate } = new ClusterStatusReporter(stack, "status", {
      name: "tell-lcm",
      namespace: namespace!,
    });
    const shared = { namespace: namespace!, statusTemplate };
    const create = new ClusterCreateWorkflow(stack, "small", {
      ...shared,
      ...clusterTemplate({ ami, machinePools: { main: { replicas } } }),
    });
    new ClusterDeleteWorkflow(stack, "delete", shared);
    new ClusterRequest(stack, "tenant-a", { namespace: namespace!, template: create.template, dependsOn: [create] });

    const json = synthStack(stack);
    const { objects } = valuesOf(json, "small_objects");
    expect(objects.find(({ kind }) => kind === "ConfigMap").data.pools).toBe(
      "main ${var.replicas} keelson/machine-pool=main\n",
    );
    expect(objects.find(({ kind }) => kind === "ClusterRole").metadata.name).toBe(
      "keelson:${var.namespace}:create-cluster-small",
    );
    expect(objects.at(-1).spec.templates[1].steps[0][0].templateRef.name).toBe("tell-lcm");
    expect(JSON.stringify(json.locals.small_cluster)).toContain('"id":"${var.ami}"');
    expect(valuesOf(json, "tenant-a_objects").objects[0].spec.workflowTemplateRef.name).toBe("create-cluster-small");
  });

  test("the same rules run", () => {
    const stack = stackWithHelm();
    const template = { ...clusterTemplate({ controlPlane: { replicas: 2 } }), ami: undefined };
    new ClusterCreateWorkflow(stack, "small", { namespace: "tenants", ...template });
    expect(warningsOf(stack)).toEqual([expect.stringContaining("cluster-api/no-ami")]);
    expect(() => synthStack(stack)).toThrow("cluster-api/even-control-plane");
    expect(() => new ClusterRequest(stack, "Tenant", { namespace: "tenants", template: "small" })).toThrow(
      "not a name for a Cluster API cluster",
    );
  });
});
