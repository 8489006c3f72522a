// The real controller of Argo Workflows, run in place of its Deployment's pod, and a stand-in for the nodes of its pods.
import { controllerPath, Kubernetes, run, waitFor } from "../rig";
import { isolated } from "../rig/isolation";
import { repeat, startServer } from "../rig/resources";
import { environmentOf, runScript } from "./container";

/** The version that the add-on's chart installs. */
export const ARGO_CONTROLLER = "argo-workflows-4.0.6";

const API = "/apis/argoproj.io/v1alpha1";
const WORKFLOW_LABEL = "workflows.argoproj.io/workflow";
const COMPLETE_LABEL = "workflows.argoproj.io/report-outputs-completed";

export const stepOf = (pod): string => pod.metadata.annotations["workflows.argoproj.io/node-name"].split(".").at(-1);
export const mainOf = (pod) => pod.spec.containers.find(({ name }) => name === "main");
const workflowOf = (pod): string => pod.metadata.labels[WORKFLOW_LABEL];

export class ArgoController {
  /** Called before each step's pod starts. The pod stays pending until what this returns has settled. */
  onStep: (step: string, workflow: string) => unknown = () => {};
  /** Every pod that the controller has made, in order. */
  readonly pods = [];
  private log = "";
  private readonly outputs: Record<string, string> = {};

  constructor(
    private readonly hub: Kubernetes,
    private readonly namespace: string,
  ) {}

  /** Starts the controller that the chart describes, with its arguments, configuration and service account. */
  async start() {
    const [pod] = (await this.hub.get("pods", "-A", "-l", "app.kubernetes.io/component=workflow-controller")).items;
    const [{ image, args, env }] = pod.spec.containers;
    const version = ARGO_CONTROLLER.split("-").at(-1);
    if (!image.endsWith(`:v${version}`)) throw new Error(`The chart runs ${image}, not version ${version}.`);
    const valueOf = ({ fieldRef }) => fieldRef.fieldPath.split(".").reduce((parent, key) => parent[key], pod);
    const variables = {
      ...Object.fromEntries(env.map(({ name, value, valueFrom }) => [name, value ?? valueOf(valueFrom)])),
      KUBECONFIG: await this.hub.kubeconfigOf(pod.metadata.namespace, pod.spec.serviceAccountName),
      // Otherwise each step takes ten seconds.
      DEFAULT_REQUEUE_TIME: "1s",
      AWS_EC2_METADATA_DISABLED: "true",
      PATH: "/usr/bin:/bin",
    };
    const command = await isolated([controllerPath(ARGO_CONTROLLER), ...args], [this.hub.server]);
    const isLeader = () => this.log.includes("starting leading");
    await startServer(command, variables, isLeader, (text) => (this.log += text));
    repeat(() => this.startPods(), 250);
    return this;
  }

  /** The real command line. */
  async cli(...args: string[]) {
    return (await run("argo", [...args, "--namespace", this.namespace], { env: this.hub.env })).stdout;
  }

  /** Gives the Workflow's name, and does not wait. */
  async submit(template: string, parameters: Record<string, string>) {
    const flags = Object.entries(parameters).flatMap((pair) => ["-p", pair.join("=")]);
    return (await this.cli("submit", "--from", `workflowtemplate/${template}`, ...flags, "-o", "name")).trim();
  }

  async read(workflow: string) {
    return (await this.hub.request("GET", `${API}/namespaces/${this.namespace}/workflows/${workflow}`)).body;
  }

  podsOf(workflow: string) {
    return this.pods.filter((pod) => workflowOf(pod) === workflow);
  }

  async finished(workflow: string) {
    const { status } = await waitFor(
      `${workflow} to finish`,
      () => this.read(workflow).then((found) => found.status?.finishedAt && found),
      600,
    ).catch((error) => {
      throw new Error(`${error.message}\nArgo's log ends:\n${this.log.slice(-3000)}`);
    });
    const log = `${status.message ?? ""}\n${this.outputs[workflow] ?? ""}`;
    return { phase: status.phase, steps: this.podsOf(workflow).map(stepOf), log };
  }

  private async startPods() {
    const path = `/api/v1/namespaces/${this.namespace}/pods?labelSelector=${WORKFLOW_LABEL}`;
    for (const pod of (await this.hub.request("GET", path)).body.items) {
      if (this.pods.some(({ metadata }) => metadata.uid === pod.metadata.uid)) continue;
      this.pods.push(pod);
      this.runPod(pod)
        .catch((error) => this.setStatus(pod, { phase: "Failed", message: `The rig failed. ${error}` }))
        .catch(() => {});
    }
  }

  /** Does what the kubelet and Argo's executor would. */
  private async runPod(pod) {
    const workflow = workflowOf(pod);
    await this.onStep(stepOf(pod), workflow);
    await this.setStatus(pod, { phase: "Running" });
    // The init container writes the script from this variable, and the executor runs what follows "--" on it.
    const { source } = JSON.parse(environmentOf(pod.spec.initContainers[0]).ARGO_TEMPLATE).script;
    const main = mainOf(pod);
    const script = {
      ...main,
      source,
      command: main.command.slice(main.command.indexOf("--") + 1),
      volumeMounts: main.volumeMounts.filter(({ name }) => !name.startsWith("kube-api-access")),
    };
    const { status, output, reason } = await runScript(this.hub, this.namespace, pod.spec, script);
    this.outputs[workflow] = `${this.outputs[workflow] ?? ""}--- ${stepOf(pod)}\n${output}`;
    await this.writeResult(pod);

    const finishedAt = new Date().toISOString();
    const ended = (name: string, exitCode = 0, message = "") => ({
      ...{ name, image: main.image, imageID: "", ready: false, restartCount: 0 },
      state: { terminated: { exitCode, message, reason: exitCode ? "Error" : "Completed", finishedAt } },
    });
    await this.setStatus(pod, {
      phase: status === 0 ? "Succeeded" : "Failed",
      initContainerStatuses: [ended("init")],
      containerStatuses: [ended("main", status ?? 137, reason), ended("wait")],
    });
  }

  /** The executor's only calls: it creates this as the pod's service account, and then marks it as complete. */
  private async writeResult(pod) {
    const accounts = `/api/v1/namespaces/${this.namespace}/serviceaccounts`;
    const issued = await this.hub.request("POST", `${accounts}/${pod.spec.serviceAccountName}/token`, { spec: {} });
    const executor = new Kubernetes(this.hub.server, this.hub.ca, issued.body.status.token);
    const name = pod.metadata.annotations["workflows.argoproj.io/node-id"];
    const result = (isComplete: boolean) => ({
      apiVersion: "argoproj.io/v1alpha1",
      kind: "WorkflowTaskResult",
      metadata: { name, labels: { [WORKFLOW_LABEL]: workflowOf(pod), [COMPLETE_LABEL]: String(isComplete) } },
    });
    const path = `${API}/namespaces/${this.namespace}/workflowtaskresults`;
    const created = await executor.request("POST", path, result(false));
    const completed = await executor.request("PATCH", `${path}/${name}`, result(true));
    for (const { status, body } of [created, completed]) if (status >= 300) throw new Error(body.message);
  }

  private async setStatus(pod, status: object) {
    const path = `/api/v1/namespaces/${this.namespace}/pods/${pod.metadata.name}/status`;
    const answer = await this.hub.request("PATCH", path, { status });
    if (answer.status !== 200) throw new Error(answer.body.message);
  }
}
