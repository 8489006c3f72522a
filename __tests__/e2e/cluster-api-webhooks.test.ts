// What the workflows apply, against the real webhooks of Cluster API, its kubeadm providers and its AWS provider.
// The tests share one management cluster, so they run in order.
import { parse } from "yaml";
import { AMI, CLUSTER_CHART, clusterTemplate } from "../support/cluster-api";
import { Argo } from "./cluster-api/argo";
import { clusterPath, NAMESPACE, pathOf } from "./cluster-api/controllers";
import { AWS, CORE, installProvider, manifestOf, PROVIDERS } from "./cluster-api/providers";
import { startHttpReceiver } from "./cluster-api/receivers";
import { type Kubernetes, needs, Project, readExample, startKubernetes } from "./rig";

const PARTS =
  "clusters,awsclusters,awsmachinetemplates,kubeadmcontrolplanes,machinepools,awsmachinepools,kubeadmconfigs";
const CHARTS = ["charts/cluster-api-aws-0.11.1", "charts/cluster-api-aws-0.11.2"];
const NEW_AMI = "ami-0fedcba9876543210";
const LONGEST_NAME = "c".repeat(52);
const MACHINE_POOLS = { EXP_MACHINE_POOL: "true" };
/** No machine boots, so a workflow whose objects were admitted ends here. */
const ADMITTED = { step: "wait-for-control-plane" };

/** Every setting that reaches an object, away from its default. */
const EVERYTHING = clusterTemplate({
  region: "cn-north-1",
  kubernetesVersion: "1.36.1",
  sshKeyName: `it's a "key" $(HOME)`,
  identityRef: { kind: "AWSClusterRoleIdentity", name: "tenants" },
  tags: { "cost centre": "a_b.c:d/e=f+g-h@i", empty: "" },
  network: { cidr: "10.8.0.0/20", zoneCount: 1, podCidr: "100.64.0.0/16", serviceCidr: "172.20.0.0/16" },
  calico: { encapsulation: "ipip" },
  controlPlane: { replicas: 1, scheme: "internal", diskSize: 8, instanceProfile: "masters" },
  machinePools: {
    main: { minSize: 1, maxSize: 9, taints: [{ key: "gpu", effect: "NoSchedule" }], labels: { empty: "" } },
    ["p".repeat(40)]: { instanceType: "m7g.large", ami: NEW_AMI, replicas: 0 },
  },
});

needs({
  controllers: PROVIDERS,
  sources: PROVIDERS.map(manifestOf),
  upstream: ["crds/argo-workflows-4.1.2"],
}).describe("Cluster API's webhooks", () => {
  let hub: Kubernetes, argo: Argo, receiver, fleet;
  const project = new Project();
  const stop = {};
  const templates = () => fleet.clusters.hub.clusterApi.templates;
  const apply = async () => (await project.synth(fleet)).stack("hub-addons").apply();
  const partsOf = async (cluster) =>
    (await hub.get(PARTS, "-n", NAMESPACE, "-l", `cluster.x-k8s.io/cluster-name=${cluster}`)).items;
  const specsOf = async (cluster, kind) =>
    (await partsOf(cluster)).filter((one) => one.kind === kind).map(({ spec }) => spec);
  const generationsOf = async (cluster) =>
    (await partsOf(cluster)).map(({ kind, metadata }) => `${kind} ${metadata.name} ${metadata.generation}`);

  async function create(template: string, name: string) {
    await argo.submit(`create-cluster-${template}`, { name });
    const { step, message } = receiver.reports.at(-1);
    return step === ADMITTED.step ? ADMITTED : { step, message };
  }

  async function install(provider: string, variables = {}) {
    await stop[provider]?.();
    stop[provider] = await installProvider(hub, provider, variables);
  }

  beforeAll(async () => {
    [hub, receiver] = await Promise.all([
      startKubernetes({ crds: ["argo-workflows-4.1.2"], webhooks: true }),
      startHttpReceiver(),
    ]);
    for (const provider of PROVIDERS) await install(provider);
    argo = new Argo(hub, NAMESPACE);

    fleet = parse(readExample("cluster-api-workflow.yaml"));
    Object.assign(fleet.clusters.hub, { kubeconfig: hub.kubeconfig, context: "rig", addons: {} });
    fleet.clusters.hub.clusterApi.statusReport = { url: receiver.url };
    Object.assign(templates(), {
      everything: structuredClone(EVERYTHING),
      charted: { ...structuredClone(templates().standard), ami: AMI, chart: CLUSTER_CHART },
      newer: { ...structuredClone(EVERYTHING), chart: { ...CLUSTER_CHART, version: "0.11.2" } },
    });
    for (const template of Object.values<object>(templates()))
      Object.assign(template, { timeouts: { controlPlane: "1s" } });
    await apply();
  });

  test("without the MachinePool feature, which the AWS provider has off by default, the first step names it", async () => {
    const refusal = (cause: string) => ({
      step: "check",
      message: expect.stringMatching(`^The MachinePool feature is off.*EXP_MACHINE_POOL=true.*${cause}`),
    });
    expect(await create("standard", "tenant-a")).toEqual(refusal("awsmachinepool"));
    await install(AWS, MACHINE_POOLS);
    await install(CORE, { EXP_MACHINE_POOL: "false" });
    expect(await create("standard", "tenant-a")).toEqual(refusal("MachinePool feature flag"));
    await install(CORE, MACHINE_POOLS);
    expect(await partsOf("tenant-a")).toEqual([]);
  });

  test("the example's objects are admitted and defaulted, and sending them again changes nothing", async () => {
    expect(await create("standard", "tenant-a")).toEqual(ADMITTED);
    const made = await generationsOf("tenant-a");
    expect(made).toHaveLength(10);
    // Neither Keelson nor a CRD sets these.
    expect(await specsOf("tenant-a", "AWSCluster")).toMatchObject([{ identityRef: { name: "default" } }]);
    expect((await specsOf("tenant-a", "AWSMachinePool"))[0].defaultCoolDown).toBe("5m0s");
    expect(await specsOf("tenant-a", "KubeadmControlPlane")).toMatchObject([
      { rollout: { strategy: { type: "RollingUpdate" } } },
    ]);

    expect(await create("standard", "tenant-a")).toEqual(ADMITTED);
    expect(await generationsOf("tenant-a")).toEqual(made);
  });

  test.each([
    ["Cluster", { clusterNetwork: { pods: { cidrBlocks: ["none"] } } }],
    ["MachinePool", { template: { spec: { version: "vnone" } } }],
    ["KubeadmControlPlane", { replicas: 2 }],
    ["KubeadmConfig", { files: [{ path: "/a" }, { path: "/a" }] }],
    ["AWSCluster", { region: "eu-west-1" }],
    ["AWSMachineTemplate", { template: { spec: { instanceType: "t3.xlarge" } } }],
    ["AWSMachinePool", { additionalTags: { team: "é" } }],
  ])("the %s is refused an edit that only a webhook can fault", async (kind, spec) => {
    const { apiVersion, metadata } = (await partsOf("tenant-a")).find((one) => one.kind === kind);
    const path = pathOf(`${kind.toLowerCase()}s.${apiVersion.split("/")[0]}`, metadata.name);
    const { body } = await hub.request("PATCH", `${path}?dryRun=All`, { spec });
    expect(body.message).toMatch(new RegExp(`^admission webhook "validation\\.${kind.toLowerCase()}\\..* denied`));
  });

  test("every other setting is admitted, with the longest names", async () => {
    const name = "c".repeat(19);
    expect(await create("everything", name)).toEqual(ADMITTED);
    expect(await specsOf(name, "AWSCluster")).toMatchObject([
      { partition: "aws-cn", sshKeyName: EVERYTHING["sshKeyName"], additionalTags: EVERYTHING["tags"] },
    ]);
    expect(await create("standard", LONGEST_NAME)).toEqual(ADMITTED);
  });

  test("a resubmission with a new AMI, key pair, version, pool labels and size is admitted", async () => {
    const { standard } = templates();
    Object.assign(standard, { ami: NEW_AMI, sshKeyName: "other", kubernetesVersion: "1.35.0" });
    Object.assign(standard.machinePools.workers, { labels: { tier: "web" }, replicas: 4 });
    await apply();
    expect(await create("standard", "tenant-a")).toEqual(ADMITTED);

    const parts = await partsOf("tenant-a");
    const find = (kind, name) => parts.find((one) => one.kind === kind && one.metadata.name === name).spec;
    const machine = { ami: { id: NEW_AMI }, sshKeyName: "other" };
    const { version, machineTemplate } = find("KubeadmControlPlane", "tenant-a-control-plane");
    expect(version).toBe("v1.35.0");
    expect(find("AWSMachineTemplate", machineTemplate.spec.infrastructureRef.name).template.spec).toMatchObject(
      machine,
    );
    expect(find("AWSMachinePool", "tenant-a-mp-workers")).toMatchObject({ maxSize: 4, awsLaunchTemplate: machine });
    expect(JSON.stringify(find("KubeadmConfig", "tenant-a-mp-workers"))).toContain("tier=web");
  });

  test.each([
    ["another region", { region: "us-east-1" }, "spec.region"],
    ["a skipped minor version", { kubernetesVersion: "1.36.1" }, "cannot update Kubernetes version"],
  ])("a resubmission with %s is refused before any object changes", async (_, edit, cause) => {
    const before = await generationsOf(LONGEST_NAME);
    const { standard } = templates();
    templates().standard = { ...standard, ...edit };
    await apply();
    templates().standard = standard;
    const result = await create("standard", LONGEST_NAME);
    expect(await generationsOf(LONGEST_NAME)).toEqual(before);
    expect(result).toEqual({ step: "check", message: expect.stringContaining(cause) });
  });

  needs({ sources: CHARTS }).test(
    "the chart's v1beta1 objects are converted and admitted, also after an edit",
    async () => {
      for (const name of ["charted", "newer"]) {
        expect(await create(name, name)).toEqual(ADMITTED);
        expect(await specsOf(name, "Cluster")).toMatchObject([
          { controlPlaneRef: { apiGroup: "controlplane.cluster.x-k8s.io", name } },
        ]);
        Object.assign(templates()[name].machinePools[name === "newer" ? "main" : "workers"], {
          ami: "ami-22222222",
          labels: { tier: "web" },
        });
      }
      await apply();
      for (const name of ["charted", "newer"]) {
        expect(await create(name, name)).toEqual(ADMITTED);
        expect(JSON.stringify(await specsOf(name, "KubeadmConfig"))).toContain("tier=web");
      }

      templates().charted.controlPlane.ami = NEW_AMI;
      await apply();
      expect(await create("charted", "charted")).toEqual({
        step: "create",
        message: expect.stringMatching(/^Cluster API cannot edit the machines of this control plane/),
      });
    },
  );

  test("a deletion is admitted", async () => {
    const { phase, log } = await argo.submit("delete-cluster", { name: "tenant-a" });
    expect([phase, phase === "Failed" && log]).toEqual(["Succeeded", false]);
    expect((await hub.request("GET", clusterPath("tenant-a"))).status).toBe(404);
    expect(await partsOf("tenant-a")).toEqual([]);
  });
});
