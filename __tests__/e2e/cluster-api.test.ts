// The workflows' real scripts, against one API server as the management cluster and another as the cluster that is made.
// The tests follow one cluster through its life, so they run in order.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { parse, stringify } from "yaml";
import { clusterTemplateSchema } from "../../constructs/cluster-api/template";
import { calicoInstallations } from "../../constructs/cluster-api/installations";
import { CLUSTER_CHART, clusterTemplate } from "../support/cluster-api";
import { Argo } from "./cluster-api/argo";
import {
  CHARTS,
  clusterPath,
  fillCalicoDefaults,
  joinNodes,
  machinePath,
  reconcileFirstMachine,
  serveMachines,
  switchOffMachinePools,
  NAMESPACE,
  pathOf,
  serveCharts,
  setConditions,
  startControlPlane,
} from "./cluster-api/controllers";
import { startGrpcReceiver, startHttpReceiver } from "./cluster-api/receivers";
import { type Kubernetes, needs, Project, readExample, run, startKubernetes, tempFolder, waitFor } from "./rig";

const CRDS = ["argo-workflows-4.1.2", "cluster-api-1.14.0", "cluster-api-provider-aws-2.11.1"];
const PARTS =
  "clusters,awsclusters,awsmachinetemplates,kubeadmcontrolplanes,machinepools,awsmachinepools,kubeadmconfigs";
const TOKEN = "s3cret.$(HOME)";
const ODD_TEXT = '{{workflow.name}} $(NAME) $$ ${HOME} %{x} "a\\b" é\n';
const REQUEST = `/apis/argoproj.io/v1alpha1/namespaces/${NAMESPACE}/workflows/request-tenant-a`;
const PROTO = `syntax = "proto3";
package tks_pb;
service ClusterInfoService { rpc UpdateClusterStatus(Update) returns (Reply); }
message Update { string cluster_id = 1; int32 status = 2; string status_desc = 3; string workflow_id = 4; }
message Reply {}`;

needs({ upstream: CRDS.map((folder) => `crds/${folder}`) }).describe("Cluster API", () => {
  let hub: Kubernetes, workload: Kubernetes, argo: Argo, receiver, fleet;
  const project = new Project();
  const settings = () => fleet.clusters.hub.clusterApi;
  const apply = async () => (await project.synth(fleet)).stack("hub-addons").apply();
  const partsOf = async (cluster) =>
    (await hub.get(PARTS, "-n", NAMESPACE, "-l", `cluster.x-k8s.io/cluster-name=${cluster}`)).items;
  const lastReport = () => receiver.reports.at(-1);
  const statuses = () => receiver.reports.map(({ status }) => status);

  beforeAll(async () => {
    [hub, workload, receiver] = await Promise.all([
      startKubernetes({ crds: CRDS, controllers: false, webhooks: true }),
      startKubernetes(),
      startHttpReceiver(),
      serveCharts(),
    ]);
    await serveMachines(hub);
    argo = new Argo(hub, NAMESPACE);

    fleet = parse(readExample("cluster-api-workflow.yaml"));
    // Argo's full CRDs stand in for the add-on, which installs CRDs with no schema.
    Object.assign(fleet.clusters.hub, { kubeconfig: hub.kubeconfig, context: "rig", addons: {} });
    const { standard } = settings().templates;
    standard.timeouts = { controlPlane: "1s" };
    standard.addons["ingress-nginx"].values = { controller: { podAnnotations: { note: ODD_TEXT } } };
    const charted = { ...structuredClone(standard), ami: "ami-0123456789abcdef0", tags: { team: "a" }, addons: {} };
    settings().templates.charted = { ...charted, chart: CLUSTER_CHART };
    settings().templates.newer = { ...structuredClone(charted), chart: { ...CLUSTER_CHART, version: "0.11.2" } };
    settings().deleteTimeout = "2m";
    settings().statusReport = { url: receiver.url, tokenSecret: { name: "status" }, retries: 1 };
    await apply();
    await hub.request("POST", `/api/v1/namespaces/${NAMESPACE}/secrets`, {
      metadata: { name: "status" },
      stringData: { token: `${TOKEN}\n` },
    });
  });

  beforeEach(() => {
    receiver.reports.length = 0;
    argo.onStep = () => {};
  });

  test("what is applied passes strict validation and Argo's linter", async () => {
    const { locals } = project.stack("hub-addons").config;
    const objects = Object.values<{ objects?: { kind: string }[] }>(locals).flatMap(({ objects = [] }) => objects);
    const strictly = [
      "apply",
      "--server-side",
      "--force-conflicts",
      "--validate=strict",
      "--dry-run=server",
      "-n",
      NAMESPACE,
      "-f",
      "-",
    ];
    await hub.kubectl(strictly, { input: JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }) });

    const { items } = await hub.get("workflowtemplates,workflows", "-n", NAMESPACE);
    expect(items).toHaveLength(6);
    const file = join(tempFolder(), "workflows.yaml");
    writeFileSync(file, items.map((item) => stringify(item, { lineWidth: 0 })).join("---\n"));
    expect((await run("argo", ["lint", "--offline", "--no-color", file])).output).toContain("no linting errors");
  });

  test("a bad name is refused and reported, and nothing is made", async () => {
    const names = ["Tenant_A", `a'"; $(exit 0) \\`, "a\nb", "$(NAMESPACE)", "9lives", "a".repeat(53)];
    for (const name of names) {
      const { phase, steps } = await argo.submit("create-cluster-standard", { name });
      expect({ phase, steps }).toEqual({ phase: "Failed", steps: ["check", "report-end"] });
      expect(lastReport()).toMatchObject({ cluster: name.replace("\n", " "), status: "error", step: "check" });
    }
    expect(receiver.reports[0].message).toMatch(/^The name must be made of lower-case letters, digits and '-', start/);
    expect(lastReport().message).toBe("The name has 53 characters, and at most 52 fit.");
    expect((await hub.request("GET", clusterPath())).body.items).toEqual([]);
  });

  test("a name that another namespace has, or a cluster that someone else made, is left alone", async () => {
    const foreign = (name) => ({
      apiVersion: "cluster.x-k8s.io/v1beta2",
      kind: "Cluster",
      metadata: { name },
      spec: { paused: true },
    });
    await hub.request("POST", clusterPath("", "default"), foreign("taken"));
    await hub.request("POST", clusterPath(), foreign("by-hand"));

    await argo.submit("create-cluster-standard", { name: "taken" });
    expect(lastReport().message).toContain(
      "exists in the namespace default. Making it here too would build a second VPC",
    );
    await argo.submit("delete-cluster", { name: "by-hand" });
    expect(lastReport().message).toContain("was not made by these workflows");
    expect((await hub.request("GET", clusterPath())).body.items.map(({ metadata }) => metadata.name)).toEqual([
      "by-hand",
    ]);
  });

  test("an AWS provider without the MachinePool feature is named in the first step", async () => {
    const switchOn = await switchOffMachinePools(hub);
    const { steps } = await argo.submit("create-cluster-standard", { name: "tenant-a" });
    await switchOn();
    expect(steps).toEqual(["check", "report-end"]);
    expect(lastReport().message).toMatch(/^The MachinePool feature is off.*EXP_MACHINE_POOL=true/);
  });

  test("a control plane that does not come is reported with its step and its cause", async () => {
    const { spec } = (await hub.request("GET", REQUEST)).body;
    argo.onStep = (step) =>
      step === "wait-for-control-plane" &&
      setConditions(hub, "tenant-a", { InfrastructureReady: 'No "Elastic IP" is left.' });
    const [{ name, value }] = spec.arguments.parameters;
    const { phase } = await argo.submit(spec.workflowTemplateRef.name, { [name]: value }, "request-tenant-a");

    expect(phase).toBe("Failed");
    const common = { cluster: "tenant-a", namespace: NAMESPACE, workflow: "request-tenant-a" };
    const message = expect.stringMatching(/^Gave up after 1 seconds .*No 'Elastic IP' is left/);
    expect(receiver.reports).toEqual([
      { ...common, status: "installing", step: "", message: "" },
      { ...common, status: "error", step: "wait-for-control-plane", message },
    ]);
    expect(receiver.headers.at(-1)).toMatchObject({
      authorization: `Bearer ${TOKEN}`,
      "content-type": "application/json",
    });
  });

  test("a first machine that never started is reported, and replaced once the template is corrected", async () => {
    const cause = "* Machine tenant-a-control-plane-x: InvalidKeyPair.NotFound";
    await setConditions(hub, "tenant-a", { ControlPlaneInitialized: "Not yet.", ControlPlaneMachinesReady: cause });
    const submitWith = async (status) => {
      let machine;
      argo.onStep = async (step) => {
        if (step === "wait-for-control-plane") machine = await reconcileFirstMachine(hub, "tenant-a", status);
      };
      await argo.submit("create-cluster-standard", { name: "tenant-a" });
      return (await hub.request("GET", machinePath(machine))).status === 200 ? "kept" : "deleted";
    };
    expect(await submitWith({})).toBe("kept");
    expect(lastReport().message).toContain(cause);

    const [first] = (await hub.get("awsmachinetemplates", "-n", NAMESPACE)).items;
    // In all templates, since a later test compares the chart's machines with these.
    for (const name of ["standard", "charted", "newer"]) settings().templates[name].controlPlane.diskSize = 60;
    await apply();
    expect(await submitWith({ nodeRef: { name: "ip-10-0-0-1" } })).toBe("kept");
    expect(await submitWith({ nodeRef: null })).toBe("deleted");
    await hub.kubectl(["delete", "awsmachinetemplate", first.metadata.name, "-n", NAMESPACE]);
  });

  test("run again, it continues to the end and duplicates nothing", async () => {
    const identities = async () =>
      (await partsOf("tenant-a")).map(({ metadata }) => [metadata.uid, metadata.generation]);
    const before = await identities();
    expect(before).toHaveLength(10);

    await startControlPlane(hub, "tenant-a", workload.kubeconfig);
    argo.onStep = (step) => {
      if (step === "wait-until-available")
        return setConditions(hub, "tenant-a", { ControlPlaneInitialized: true, Available: true });
      if (step === "wait-for-nodes") setTimeout(() => joinNodes(hub, workload, "tenant-a"), 1500);
    };
    // The first report fails for good, which must not stop the work. The last is retried.
    receiver.answers.push(403, 503);
    const { phase, steps, log } = await argo.submit("create-cluster-standard", { name: "tenant-a" });

    expect([phase, phase === "Failed" && log]).toEqual(["Succeeded", false]);
    expect(steps).toEqual([
      ...[
        "check",
        "report-start",
        "create",
        "wait-for-control-plane",
        "install-aws-cloud-controller-manager",
        "install-calico",
      ],
      ...[
        "wait-until-available",
        "install-aws-ebs-csi-driver",
        "wait-for-nodes",
        "install-ingress-nginx",
        "report-end",
      ],
    ]);
    expect(statuses()).toEqual(["installing", "running", "running"]);
    expect(await identities()).toEqual(before);
    expect(log).not.toContain(workload.token);
    expect(log).not.toContain(TOKEN);

    const taco = ["lma", "servicemesh", "ingress-gateway", "egress-gateway", "ingress-controller"].map(
      (key) => `taco-${key}=enabled`,
    );
    expect((await workload.get("nodes", "-l", taco.join())).items).toHaveLength(3);
    const values = await workload.helm(["get", "values", "ingress-nginx", "-n", "ingress-nginx", "-o", "json"]);
    expect(JSON.parse(values.stdout).controller.podAnnotations.note).toBe(ODD_TEXT);
  });

  needs({ sources: Object.entries(CHARTS).map((chart) => `charts/${chart.join("-")}`) }).test(
    "the real charts took their values",
    async () => {
      const podOf = async (...args) => (await workload.get(...args)).spec.template.spec;
      expect(await podOf("daemonset", "aws-cloud-controller-manager", "-n", "kube-system")).toMatchObject({
        hostNetwork: true,
        tolerations: expect.arrayContaining([expect.objectContaining({ key: "node.kubernetes.io/not-ready" })]),
        containers: [
          { image: expect.stringMatching(/:v1\.34\./), args: expect.arrayContaining(["--cluster-name=tenant-a"]) },
        ],
      });
      expect((await workload.get("installation", "default")).spec.calicoNetwork).toMatchObject({
        bgp: "Disabled",
        ipPools: [{ cidr: "192.168.0.0/16", encapsulation: "VXLAN" }],
      });
      const storage = await podOf("deployment", "ebs-csi-controller", "-n", "kube-system");
      expect(storage.nodeSelector).toHaveProperty(["node-role.kubernetes.io/control-plane"], "");
      const ingress = ["ingress-nginx-controller", "-n", "ingress-nginx"];
      expect((await podOf("deployment", ...ingress)).nodeSelector["taco-ingress-controller"]).toBe("enabled");
      expect((await workload.get("service", ...ingress)).spec.type).toBe("NodePort");
    },
  );

  test("a running cluster takes new pool labels, though Calico's operator has changed its Installation", async () => {
    await fillCalicoDefaults(workload);
    settings().templates.standard.machinePools.workers.labels = { tier: "web" };
    await apply();
    const { phase, log } = await argo.submit("create-cluster-standard", { name: "tenant-a" });
    expect([phase, phase === "Failed" && log]).toEqual(["Succeeded", false]);
    expect((await workload.get("nodes", "-l", "tier=web")).items).toHaveLength(2);
  });

  test("a cluster is not continued from another template", async () => {
    await argo.submit("create-cluster-charted", { name: "tenant-a" });
    expect(lastReport().message).toContain("was made from the template standard, not from charted");
  });

  test("the workflows can do no more than their own job", async () => {
    const may = async (account, verb, resource, group = "", namespace = NAMESPACE) => {
      const spec = {
        user: `system:serviceaccount:${NAMESPACE}:${account}`,
        resourceAttributes: { verb, resource, group, namespace },
      };
      return (await hub.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).body.status
        .allowed;
    };
    expect(await may("create-cluster-standard", "create", "workflowtaskresults", "argoproj.io")).toBe(true);
    expect(await may("create-cluster-standard", "get", "secrets")).toBe(false);
    expect(await may("create-cluster-standard", "delete", "clusters", "cluster.x-k8s.io")).toBe(false);
    expect(await may("create-cluster-standard", "create", "clusters", "cluster.x-k8s.io", "default")).toBe(false);
    expect(await may("delete-cluster", "create", "clusters", "cluster.x-k8s.io")).toBe(false);
  });

  needs({ sources: ["charts/cluster-api-aws-0.11.1", "charts/cluster-api-aws-0.11.2"] }).test(
    "the chart makes the same cluster, twice in one namespace, and is uninstalled with it",
    async () => {
      for (const name of ["charted", "newer"]) {
        const { log } = await argo.submit(`create-cluster-${name}`, { name });
        expect([lastReport().step, lastReport().step === "create" && log]).toEqual(["wait-for-control-plane", false]);

        // With no conversion webhook here, what was sent is read from the release.
        const { stdout } = await hub.helm(["get", "manifest", `capi-${name}`, "-n", NAMESPACE]);
        const objects = stdout
          .split(/^---$/m)
          .map((text) => parse(text))
          .filter(Boolean);
        const find = (kind, suffix = "") =>
          objects.find((one) => one.kind === kind && one.metadata.name === name + suffix).spec;
        expect(objects).toHaveLength(10);
        await hub.apply(
          objects.map((one) => ({ ...one, metadata: { ...one.metadata, name: `new-${one.metadata.name}` } })),
          { dryRun: true },
        );

        const direct = await partsOf("tenant-a");
        const like = (kind, suffix = "") =>
          direct.find((one) => one.kind === kind && one.metadata.name.startsWith(`tenant-a${suffix}`)).spec;
        const ami = { id: "ami-0123456789abcdef0" };
        expect({ ...like("AWSMachineTemplate").template.spec, ami }).toMatchObject(
          find("AWSMachineTemplate", "-control-plane").template.spec,
        );
        expect(find("AWSMachineTemplate", "-control-plane").template.spec).toMatchObject({
          ami,
          instanceMetadataOptions: { httpPutResponseHopLimit: 2 },
        });
        expect(find("AWSCluster")).toMatchObject({
          sshKeyName: "ops",
          additionalTags: { team: "a" },
          network: { cni: like("AWSCluster").network.cni },
        });
        expect(find("AWSMachinePool", "-mp-taco")).not.toHaveProperty("subnets");
        const { kubeletExtraArgs } = like("KubeadmConfig", "-mp-taco").joinConfiguration.nodeRegistration;
        expect(find("KubeadmConfig", "-mp-taco").joinConfiguration.nodeRegistration.kubeletExtraArgs).toEqual(
          Object.fromEntries(kubeletExtraArgs.map((argument) => [argument.name, argument.value])),
        );
        expect(
          JSON.stringify(find("KubeadmControlPlane").kubeadmConfigSpec.clusterConfiguration.apiServer ?? {}),
        ).not.toContain("cloud-provider");
      }

      // As a step that was cut off would leave it.
      const record = `/api/v1/namespaces/${NAMESPACE}/secrets/sh.helm.release.v1.capi-charted.v1`;
      await hub.request("PATCH", record, asPending((await hub.request("GET", record)).body));
      const { log } = await argo.submit("create-cluster-charted", { name: "charted" });
      expect(log).toContain("Rollback was a success");
      expect(lastReport().step).toBe("wait-for-control-plane");

      expect((await argo.submit("delete-cluster", { name: "charted" })).phase).toBe("Succeeded");
      expect(await partsOf("charted")).toEqual([]);
      expect((await hub.helm(["list", "-n", NAMESPACE, "-q", "-f", "^capi-"])).stdout).toBe("capi-newer\n");
    },
  );

  test("an edit does not request a cluster again, and a rename builds no second one", async () => {
    await hub.request("DELETE", REQUEST);
    settings().clusters["tenant-a"].template = "charted";
    settings().templates.standard.machinePools.workers.replicas = 4;
    await apply();
    expect((await hub.request("GET", REQUEST)).status).toBe(404);

    settings().clusters = { "tenant-b": { template: "standard" } };
    await apply();
    await argo.submit("create-cluster-standard", { name: "tenant-b" });
    expect(lastReport()).toMatchObject({
      step: "check",
      message: expect.stringContaining("tenant-a still exists but is no longer declared"),
    });
    expect(await partsOf("tenant-b")).toEqual([]);
    expect(await partsOf("tenant-a")).toHaveLength(10);
  });

  test("deletion waits for the load balancers, then for the cluster", async () => {
    const service = "/api/v1/namespaces/default/services/shop";
    await workload.request("POST", "/api/v1/namespaces/default/services", {
      metadata: { name: "shop", finalizers: ["service.kubernetes.io/load-balancer-cleanup"] },
      spec: { type: "LoadBalancer", ports: [{ port: 80 }] },
    });
    await hub.request("PATCH", clusterPath("tenant-a"), { metadata: { finalizers: ["cluster.cluster.x-k8s.io"] } });
    const isGoing = async (cluster, path) => !!(await cluster.request("GET", path)).body.metadata.deletionTimestamp;
    const release = (cluster, path) => cluster.request("PATCH", path, { metadata: { finalizers: null } });

    const finished = argo.submit("delete-cluster", { name: "tenant-a" });
    await waitFor("the Service's deletion", () => isGoing(workload, service));
    await new Promise((resolve) => setTimeout(resolve, 1500));
    expect(await isGoing(hub, clusterPath("tenant-a"))).toBe(false);
    await release(workload, service);

    await waitFor("the Cluster's deletion", () => isGoing(hub, clusterPath("tenant-a")));
    await argo.submit("create-cluster-standard", { name: "tenant-a" });
    expect(lastReport().message).toContain("is being deleted");
    // The network is the controller's to remove, after the machines.
    expect((await hub.request("GET", pathOf("awsclusters.infrastructure.cluster.x-k8s.io", "tenant-a"))).status).toBe(
      200,
    );
    await release(hub, clusterPath("tenant-a"));

    expect((await finished).phase).toBe("Succeeded");
    expect(statuses()).toEqual(["deleting", "error", "deleted"]);
    expect(await partsOf("tenant-a")).toEqual([]);
  });

  test("a cluster that cannot be asked for its load balancers is deleted only with force", async () => {
    await hub.request("PATCH", clusterPath("by-hand"), { metadata: { labels: { "keelson/template": "standard" } } });
    await setConditions(hub, "by-hand", { ControlPlaneInitialized: true });
    await argo.submit("delete-cluster", { name: "by-hand" });
    expect(lastReport()).toMatchObject({
      step: "remove-load-balancers",
      message: expect.stringContaining("force=true"),
    });
    expect((await hub.request("GET", clusterPath("by-hand"))).status).toBe(200);

    expect((await argo.submit("delete-cluster", { name: "by-hand", force: "true" })).phase).toBe("Succeeded");
    expect((await hub.request("GET", clusterPath("by-hand"))).status).toBe(404);
  });

  test("over gRPC, a report has the receiver's own fields and statuses", async () => {
    const { address, calls } = await startGrpcReceiver();
    settings().statusReport = {
      grpc: { address, method: "tks_pb.ClusterInfoService/UpdateClusterStatus", plaintext: true, proto: PROTO },
      tokenSecret: { name: "status" },
      fields: { cluster_id: "cluster", status: "status", status_desc: "message", workflow_id: "workflow" },
      statuses: { installing: 1, running: 2, deleting: 4, deleted: 5, error: 6 },
    };
    await apply();
    expect((await argo.submit("delete-cluster", { name: "tenant-a" }, "again")).phase).toBe("Succeeded");

    const call = (status) => ({
      method: "/tks_pb.ClusterInfoService/UpdateClusterStatus",
      authorization: `Bearer ${TOKEN}`,
      message: Buffer.from(`\x0a\x08tenant-a\x10${String.fromCharCode(status)}\x22\x05again`),
    });
    expect(calls).toEqual([call(4), call(5)]);
  });

  test("the plan is empty, and a management cluster without the AWS provider is told so", async () => {
    expect(await project.stack("hub-addons").drift()).toBe("");
    const crds = [
      "awsclusters",
      "awsmachinetemplates",
      "awsmachinepools",
      "awsmanagedclusters",
      "awsmanagedmachinepools",
    ];
    await hub.kubectl(["delete", "crd", ...crds.map((plural) => `${plural}.infrastructure.cluster.x-k8s.io`)]);
    await waitFor(
      "the API to go",
      async () => (await hub.request("GET", "/apis/infrastructure.cluster.x-k8s.io/v1beta2")).status === 404,
    );
    const { log } = await argo.submit("create-cluster-standard", { name: "tenant-c" });
    expect(log).toContain("does not serve infrastructure.cluster.x-k8s.io/v1beta2");
  });

  test("destroy removes the workflows and their rights", async () => {
    const kinds = "workflowtemplates,workflows,serviceaccounts,roles,configmaps,clusterroles,clusterrolebindings";
    const installed = async () => (await hub.get(kinds, "-A", "-l", "app.kubernetes.io/managed-by=Helm")).items;
    expect(await installed()).not.toEqual([]);
    await project.stack("hub-addons").destroy();
    expect(await installed()).toEqual([]);
  });
});

needs({ sources: ["charts/tigera-operator-v3.32.1", "charts/crd.projectcalico.org.v1-v3.32.1"] }).test(
  "the Calico for Kubernetes 1.36 installs after its CRDs, in IP-in-IP mode and from a mirror",
  async () => {
    const cluster = await startKubernetes({ controllers: false });
    const template = clusterTemplateSchema.parse(
      clusterTemplate({ kubernetesVersion: "1.36.1", calico: { encapsulation: "ipip" } }),
    );
    for (const one of calicoInstallations(template, { "quay.io": "mirror.test/quay" })) {
      const source = [one.chart, "--repo", one.repository, "--version", one.version];
      await cluster.helm(["install", one.name, ...source, "-n", one.namespace, "--create-namespace", "-f", "-"], {
        input: JSON.stringify(one.values),
      });
    }
    expect((await cluster.get("installation", "default")).spec).toMatchObject({
      registry: "mirror.test/",
      imagePath: "quay/calico",
      calicoNetwork: { bgp: "Enabled", ipPools: [{ encapsulation: "IPIP" }] },
    });
    const operator = await cluster.get("deployment", "tigera-operator", "-n", "tigera-operator");
    expect(operator.spec.template.spec.containers[0].image).toMatch(/^mirror\.test\/quay\/tigera\/operator:v/);
  },
);

function asPending({ data }) {
  const release = JSON.parse(gunzipSync(Buffer.from(atob(data.release), "base64")).toString());
  release.info.status = "pending-install";
  const encoded = btoa(gzipSync(JSON.stringify(release)).toString("base64"));
  return { metadata: { labels: { status: "pending-install" } }, data: { release: encoded } };
}
