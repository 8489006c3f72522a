// Upstream's Karpenter controller, run in place of one pod of its Deployment for as long as that pod lives.
import { randomUUID } from "node:crypto";
import { isolated } from "../isolation";
import { repeat, startServer, waitFor } from "../resources";
import { controllerPath, needs } from "../sources";
import { AwsFront } from "./aws-front";
import { joinInstances, joinNodeGroups, type Site } from "./nodes";

/** The controller's version, and so the version of the charts that it is run with. */
export const KARPENTER_VERSION = "1.14.0";
const EXECUTABLE = `karpenter-${KARPENTER_VERSION}`;

/** `describe` and `test`, skipped by name without the controller, its charts and these other sources. */
export const needsKarpenter = (...sources: string[]) =>
  needs({
    controllers: [EXECUTABLE],
    sources: [`charts/karpenter-${KARPENTER_VERSION}`, `charts/karpenter-crd-${KARPENTER_VERSION}`, ...sources],
  });

const PODS = "/api/v1/pods?labelSelector=app.kubernetes.io/name=karpenter&fieldSelector=status.phase=Running";

export const conditionOf = ({ status }, type: string) => status?.conditions?.find((one) => one.type === type);

export class KarpenterController {
  /** All that the controller has printed, as JSON lines. */
  log = "";
  private running?: { uid: string; stop: () => Promise<void> };

  constructor(
    private readonly site: Site,
    readonly front: AwsFront,
  ) {}

  get isRunning() {
    return this.running !== undefined;
  }

  /** Like `waitFor`, but a failure holds the controller's last words. */
  waitFor<T>(what: string, probe: () => T | Promise<T>, seconds = 300) {
    return waitFor(what, probe, seconds, 1000).catch((error) => {
      const lines = this.log.split("\n").filter((line) => !line.includes("updating pricing"));
      throw new Error(`${error.message}\nKarpenter's log ends:\n${lines.slice(-15).join("\n")}`);
    });
  }

  /** The objects of one of Karpenter's kinds. */
  async list(kind: "nodepools" | "nodeclaims" | "ec2nodeclasses") {
    const group = kind === "ec2nodeclasses" ? "karpenter.k8s.aws" : "karpenter.sh";
    return (await this.site.cluster.request("GET", `/apis/${group}/v1/${kind}`)).body.items;
  }

  /** Waits until the controller has read the present spec of every class and pool, and found it Ready. */
  async untilReady() {
    await this.waitFor(
      "the node classes and pools to be Ready",
      async () => {
        for (const object of [...(await this.list("ec2nodeclasses")), ...(await this.list("nodepools"))]) {
          const ready = conditionOf(object, "Ready");
          if (ready?.status === "True" && ready.observedGeneration === object.metadata.generation) continue;
          throw new Error(`${object.kind} ${object.metadata.name}: ${ready?.message}`);
        }
        return true;
      },
      600,
    );
  }

  /** Puts an event of EC2's about an instance on the bus, such as `EC2 Spot Instance Interruption Warning`. */
  async putEvent(DetailType: string, detail: { "instance-id": string }) {
    const { aws, region } = this.site;
    const Entries = [{ Source: "aws.ec2", DetailType, Detail: JSON.stringify(detail) }];
    await aws.call(region, "events", "AWSEvents.PutEvents", { Entries });
  }

  async followPods() {
    const { body } = await this.site.cluster.request("GET", PODS);
    const pods = body.items.filter(({ metadata }) => !metadata.deletionTimestamp);
    if (this.running && !pods.some(({ metadata }) => metadata.uid === this.running!.uid)) {
      await this.running.stop();
      this.running = undefined;
    }
    if (this.running || pods.length === 0) return;
    try {
      this.running = { uid: pods[0].metadata.uid, stop: await this.start(pods[0]) };
    } catch (error) {
      this.log += `${error}\n`;
    }
  }

  private async start(pod) {
    const { aws, cluster, region } = this.site;
    const { namespace } = pod.metadata;
    this.front.permissions.roleArn = await this.roleOf(pod);
    const env = {
      ...environmentOf(pod),
      // What EKS and the kubelet give to a pod.
      ...(await aws.envAs(this.front.permissions.roleArn)),
      AWS_SECRET_ACCESS_KEY: randomUUID(),
      AWS_REGION: region,
      KUBECONFIG: await cluster.kubeconfigOf(namespace, pod.spec.serviceAccountName),
      LEADER_ELECTION_NAMESPACE: namespace,
      // What keeps it on the rig.
      AWS_ENDPOINT_URL: this.front.endpoint,
      AWS_EC2_METADATA_DISABLED: "true",
      PATH: "/usr/bin:/bin",
      GOGC: "400",
    };
    const command = await isolated([controllerPath(EXECUTABLE)], [cluster.server, this.front.endpoint]);
    const start = this.log.length;
    const isLeader = () => /successfully acquired lease/i.test(this.log.slice(start));
    return startServer(command, env, isLeader, (text) => (this.log += text));
  }

  /** The role that IRSA or Pod Identity gives to the pod. IRSA comes first in the SDK's chain. */
  private async roleOf({ metadata: { namespace }, spec: { serviceAccountName } }) {
    const { aws, cluster, name, region } = this.site;
    const { body } = await cluster.request(
      "GET",
      `/api/v1/namespaces/${namespace}/serviceaccounts/${serviceAccountName}`,
    );
    const query = `namespace=${namespace}&serviceAccount=${serviceAccountName}`;
    const { associations } = await aws.call(region, "eks", `GET /clusters/${name}/pod-identity-associations?${query}`);
    const roleArn = body.metadata.annotations?.["eks.amazonaws.com/role-arn"] ?? associations[0]?.roleArn;
    if (!roleArn) throw new Error(`The service account ${namespace}/${serviceAccountName} has no IAM role.`);
    return roleArn;
  }
}

/** The container's variables, with the downward API's filled in. */
function environmentOf(pod) {
  const [{ env, resources }] = pod.spec.containers;
  const amount = ({ resource, divisor }) => {
    const [kind, name] = resource.split(".");
    return String(Math.ceil(quantity(resources[kind]?.[name] ?? "0") / (quantity(divisor) || 1)));
  };
  const valueOf = ({ fieldRef, resourceFieldRef }) =>
    fieldRef ? fieldRef.fieldPath.split(".").reduce((parent, key) => parent[key], pod) : amount(resourceFieldRef);
  return Object.fromEntries(
    env.map(({ name, value = "", valueFrom }) => [name, valueFrom ? valueOf(valueFrom) : value]),
  );
}

function quantity(text: string) {
  return parseFloat(text) * { "": 1, m: 1e-3, Mi: 2 ** 20, Gi: 2 ** 30 }[text.replace(/^[\d.]+/, "")]!;
}

/**
 * Gives a cluster with a scheduler its nodes, and runs the controller whenever its chart is installed there. EC2 has a
 * thousand instance types, which the controller weighs for every pool; `instanceTypes` makes the region offer only these.
 */
export async function attachKarpenter(site: Site, instanceTypes?: string[]) {
  const controller = new KarpenterController(site, await new AwsFront(site.aws, site.region, instanceTypes).start());
  joinNodeGroups(site);
  joinInstances(site, controller.front);
  repeat(() => controller.followPods(), 1000);
  return controller;
}
