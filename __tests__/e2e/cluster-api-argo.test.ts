// The real controller of Argo Workflows, as the add-on installs it, on the WorkflowTemplates of the example.
// The tests follow one cluster through its life, so they run in order.
import { parse } from "yaml";
import { Argo } from "./cluster-api/argo";
import { ARGO_CONTROLLER, ArgoController, mainOf, stepOf } from "./cluster-api/argo-controller";
import { environmentOf } from "./cluster-api/container";
import {
  clusterPath,
  joinNodes,
  NAMESPACE,
  serveCharts,
  serveMachines,
  setConditions,
  startControlPlane,
} from "./cluster-api/controllers";
import { startHttpReceiver } from "./cluster-api/receivers";
import { type Kubernetes, needs, Project, readExample, startKubernetes, waitFor } from "./rig";

const CRDS = ["cluster-api-1.14.0", "cluster-api-provider-aws-2.11.1"];
const REQUEST = "request-tenant-a";
const ODD_TEXT = '{{workflow.name}} {{=1+1}} $(NAME) $$ ${HOME} %{x} "a\\b" é\n';

needs({
  controllers: [ARGO_CONTROLLER],
  sources: ["charts/argo-workflows-1.0.18"],
  upstream: CRDS.map((folder) => `crds/${folder}`),
}).describe("Argo's controller", () => {
  let hub: Kubernetes, workload: Kubernetes, argo: ArgoController, receiver;
  const runToEnd = async (template, parameters) => argo.finished(await argo.submit(template, parameters));
  const lastReport = () => receiver.reports.at(-1);
  const statuses = () => receiver.reports.map(({ status }) => status);

  beforeAll(async () => {
    [hub, workload, receiver] = await Promise.all([
      startKubernetes({ crds: CRDS, watchCache: false }),
      startKubernetes(),
      startHttpReceiver(),
      serveCharts(),
    ]);
    await serveMachines(hub);
    const fleet = parse(readExample("cluster-api-workflow.yaml"));
    Object.assign(fleet.clusters.hub, { kubeconfig: hub.kubeconfig, context: "rig" });
    const { clusterApi } = fleet.clusters.hub;
    clusterApi.statusReport = { url: receiver.url };
    clusterApi.templates.standard.timeouts = { controlPlane: "1s" };
    clusterApi.templates.standard.addons["ingress-nginx"].values = {
      controller: { podAnnotations: { note: ODD_TEXT } },
    };
    await (await new Project().synth(fleet)).stack("hub-addons").apply();
    argo = new ArgoController(hub, NAMESPACE);
  });

  beforeEach(() => {
    receiver.reports.length = 0;
    argo.onStep = () => {};
  });

  test("runs a declared cluster's request through its steps, in order, and then removes its pods", async () => {
    argo.onStep = (step) => {
      if (step === "wait-for-control-plane") return startControlPlane(hub, "tenant-a", workload.kubeconfig);
      if (step === "wait-until-available")
        return setConditions(hub, "tenant-a", { ControlPlaneInitialized: true, Available: true });
      if (step === "wait-for-nodes") return joinNodes(hub, workload, "tenant-a");
    };
    // A first report that is refused must not stop the work.
    receiver.answers.push(403);
    await argo.start();
    const { phase, steps, log } = await argo.finished(REQUEST);

    expect([phase, phase !== "Succeeded" && log]).toEqual(["Succeeded", false]);
    expect(steps).toEqual([
      ...["check", "report-start", "create", "wait-for-control-plane"],
      ...["install-aws-cloud-controller-manager", "install-calico", "wait-until-available"],
      ...["install-aws-ebs-csi-driver", "wait-for-nodes", "install-ingress-nginx", "report-end"],
    ]);
    const common = { cluster: "tenant-a", namespace: NAMESPACE, workflow: REQUEST, step: "", message: "" };
    expect(receiver.reports).toEqual([
      { ...common, status: "installing" },
      { ...common, status: "running" },
    ]);
    const values = await workload.helm(["get", "values", "ingress-nginx", "-n", "ingress-nginx", "-o", "json"]);
    expect(JSON.parse(values.stdout).controller.podAnnotations.note).toBe(ODD_TEXT);
    await waitFor("the pods to go", async () => (await hub.get("pods", "-n", NAMESPACE)).items.length === 0);
  });

  test("gives each pod the workflow's account, a deadline and the unchanged script, with nothing left to fill in", async () => {
    const templates = (await hub.get("workflowtemplates", "-n", NAMESPACE)).items.flatMap(({ spec }) => spec.templates);
    const pods = argo.podsOf(REQUEST);
    expect(pods).toHaveLength(11);
    for (const pod of pods) {
      const { script, timeout } = templates.find(
        ({ name, script }) =>
          name === stepOf(pod).replace(/^report-.*/, "report") && !script.env.some(({ name }) => name === "FORCE"),
      );
      expect(JSON.parse(environmentOf(pod.spec.initContainers[0]).ARGO_TEMPLATE).script.source).toBe(script.source);
      expect(JSON.stringify(pod.spec)).not.toContain("{{");
      expect(pod.spec).toMatchObject({
        serviceAccountName: "create-cluster-standard",
        securityContext: { runAsNonRoot: true },
      });
      expect(parseInt(timeout) - pod.spec.activeDeadlineSeconds).toBeLessThan(60);
      const main = mainOf(pod);
      expect(main).toMatchObject({ image: script.image, securityContext: { readOnlyRootFilesystem: true } });
      expect([...main.command.slice(-2), ...main.args]).toEqual(["--", "sh", "/argo/staging/script"]);
      const { NAME, CLUSTER, NAMESPACE: namespace } = environmentOf(main);
      expect([NAME ?? CLUSTER, namespace]).toEqual(["tenant-a", NAMESPACE]);
    }
    const { volumes } = pods.find((pod) => stepOf(pod) === "install-calico").spec;
    expect(volumes.flatMap(({ secret }) => secret?.secretName ?? []).sort()).toEqual([
      "create-cluster-standard",
      "tenant-a-kubeconfig",
    ]);
  });

  test("hands a failed step and its cause to the last report, just as the stand-in does", async () => {
    const onStep = (step) =>
      step === "wait-for-control-plane" &&
      setConditions(hub, "tenant-b", { InfrastructureReady: 'No "Elastic IP" <is> left & {{none}} comes.' });
    argo.onStep = onStep;
    receiver.answers.push(403);
    const workflow = await argo.submit("create-cluster-standard", { name: "tenant-b" });
    const { phase, steps } = await argo.finished(workflow);
    const reports = receiver.reports.splice(0);

    expect(phase).toBe("Failed");
    expect(reports.at(-1)).toMatchObject({
      status: "error",
      step: "wait-for-control-plane",
      message: expect.stringMatching(/^Gave up after 1 seconds .*No 'Elastic IP' <is> left & none comes\./),
    });

    receiver.answers.push(403);
    const standIn = Object.assign(new Argo(hub, NAMESPACE), { onStep });
    expect(await standIn.submit("create-cluster-standard", { name: "tenant-b" }, workflow)).toMatchObject({
      phase,
      steps,
    });
    expect(receiver.reports).toEqual(reports);
  });

  test.each([[`a/é'"; $(exit 0) \\`], ["$(NAMESPACE)"], ["a$$b"]])(
    "takes the name %j as text, which the first step refuses",
    async (name) => {
      const { phase, steps, log } = await runToEnd("create-cluster-standard", { name });
      expect({ phase, steps, log }).toMatchObject({ phase: "Failed", steps: ["check", "report-end"] });
      expect(lastReport()).toMatchObject({
        cluster: name.replace("é", "  "),
        step: "check",
        message: expect.stringMatching(/^The name must be made of/),
      });
    },
  );

  test("lets a user's own workflow report, with its text unchanged", async () => {
    const message = 'It cost $$5 in $(NAMESPACE), "they" said \\ ${HOME}.';
    const inputs = { cluster: "tenant-a", status: "error", step: "audit", message };
    const parameters = Object.entries(inputs).map(([name, value]) => ({ name, value }));
    const step = {
      name: "tell",
      templateRef: { name: "cluster-status", template: "report" },
      arguments: { parameters },
    };
    await hub.apply([
      {
        apiVersion: "argoproj.io/v1alpha1",
        kind: "Workflow",
        metadata: { name: "own", namespace: NAMESPACE },
        spec: {
          serviceAccountName: "delete-cluster",
          entrypoint: "main",
          templates: [{ name: "main", steps: [[step]] }],
        },
      },
    ]);
    expect(await argo.finished("own")).toMatchObject({ phase: "Succeeded" });
    expect(receiver.reports).toEqual([{ ...inputs, namespace: NAMESPACE, workflow: "own" }]);
  });

  test("holds a deletion back while a workflow for that name runs, and reports one that is stopped", async () => {
    argo.onStep = (step) => step === "create" && new Promise(() => {});
    const creation = await argo.submit("create-cluster-standard", { name: "tenant-b" });
    await waitFor("the step create", () => argo.podsOf(creation).map(stepOf).includes("create"));
    const deletion = await argo.submit("delete-cluster", { name: "tenant-b" });
    expect((await runToEnd("delete-cluster", { name: "another" })).phase).toBe("Succeeded");
    expect((await argo.read(deletion)).status).toMatchObject({
      phase: "Pending",
      message: expect.stringContaining("Mutex/cluster-tenant-b"),
    });
    expect(argo.podsOf(deletion)).toEqual([]);

    receiver.reports.length = 0;
    await argo.cli("stop", creation);
    expect((await argo.finished(creation)).phase).toBe("Failed");
    expect((await argo.finished(deletion)).phase).toBe("Succeeded");
    expect(statuses()).toEqual(["error", "deleting", "deleted"]);
    expect(receiver.reports[0]).toMatchObject({ step: "create", message: expect.stringContaining("Stop") });
  });

  test("runs delete-cluster under its own account, and fails a workflow whose last report is refused", async () => {
    receiver.answers.push(204, 403);
    const workflow = await argo.submit("delete-cluster", { name: "tenant-a" });
    expect(await argo.finished(workflow)).toMatchObject({
      phase: "Failed",
      steps: ["check", "report-start", "remove-load-balancers", "delete", "report-end"],
    });
    expect(statuses()).toEqual(["deleting", "deleted"]);
    const pods = argo.podsOf(workflow);
    expect(new Set(pods.map(({ spec }) => spec.serviceAccountName))).toEqual(new Set(["delete-cluster"]));
    expect(environmentOf(mainOf(pods[2])).FORCE).toBe("false");
    expect((await hub.request("GET", clusterPath())).body.items).toEqual([]);
  });
});
