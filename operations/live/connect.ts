import { definitions } from "../../constructs/addons";
import { KeelsonError, maskText, quote, refusal, secondsOf } from "../../constructs/core";
import { loadFleet, type Fleet } from "../../stacks/fleet/check";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import { realName } from "../../stacks/fleet/cluster-kind";
import type { FleetInput } from "../../stacks/fleet/input";
import { Api } from "./api";
import { anotherCluster, chooseContext, howToConnect, type ContextChoice } from "./context";
import { kubeconfigFiles, loadKubeconfig } from "./kubeconfig";
import { containersOf, field, titleOf, TYPES, variableOf, type LiveObject } from "./objects";
import { ApiError, sender } from "./request";

/** How to reach running clusters. */
export interface Access {
  /** The kubeconfig. By default the fleet file's, or else the one that kubectl would use. */
  readonly kubeconfig?: string;
  /** How long to wait for each answer of the API server. @default "30s" */
  readonly requestTimeout?: string;
  /** Called once a cluster's context is chosen, before the first request. */
  readonly onContext?: (choice: ChosenContext) => void;
}

export interface ChosenContext {
  readonly cluster: string;
  readonly context: string;
  readonly server: string;
}

export interface LiveConnection {
  readonly api: Api;
  readonly context: string;
  readonly server: string;
  /** The API server's version, such as `v1.34.3-eks-1`. */
  readonly version: string;
}

/** Connects through the context that is asked for, or else the likeliest one, unless that is another cluster. */
export async function connect(
  cluster: CheckedCluster,
  names: readonly string[],
  access: Access,
  wanted?: string,
): Promise<LiveConnection> {
  const config = await loadKubeconfig(kubeconfigFiles(cluster, access.kubeconfig));
  const all = config.contexts.flatMap((context) => {
    const server = config.getCluster(context.cluster)?.server;
    const execArgs = field<unknown[]>(config.getUser(context.user)?.exec, "args") ?? [];
    return server === undefined ? [] : [{ ...context, server, execArgs: execArgs.map(String) }];
  });
  const choice = chooseContext(cluster, names, { all, current: config.currentContext }, wanted);
  const { name, server } = choice.context;
  access.onContext?.({ cluster: cluster.name, context: name, server: maskText(server) });

  config.setCurrentContext(name);
  const api = new Api(sender(config, server, secondsOf(access.requestTimeout ?? "30s")));
  const version = field<string>(await api.document("/version"), "gitVersion");
  if (version === undefined) {
    throw refusal("live/unreachable", `${maskText(server)} is no Kubernetes API server.`, howToConnect(cluster));
  }
  if (choice.evidence !== "cloud") await askCluster(api, cluster, choice);
  return { api, context: name, server: maskText(server), version };
}

/** Kubernetes does not know its own name, but the controllers that call AWS are told it. */
async function askCluster(api: Api, cluster: CheckedCluster, { context, evidence }: ContextChoice): Promise<void> {
  const workloads = cluster.spec.kind === "eks" ? await systemWorkloads(api) : [];
  const witnesses = workloads.filter((workload) => clusterNameIn(workload) !== undefined);
  if (witnesses.some((workload) => clusterNameIn(workload) === realName(cluster))) return;
  const [witness] = witnesses;
  if (witness)
    throw anotherCluster(cluster, context, `its ${titleOf(witness)} serves ${quote(clusterNameIn(witness))}`);
  if (evidence === "none") {
    const message = `Nothing shows that the current context, ${quote(context.name)}, is the cluster ${quote(cluster.name)}.`;
    throw refusal("live/unconfirmed-context", message, howToConnect(cluster));
  }
}

async function systemWorkloads(api: Api): Promise<LiveObject[]> {
  const lists = [TYPES.deployment, TYPES.daemonSet].map((type) =>
    api.list(type, { namespace: "kube-system" }).catch((error: unknown) => {
      if (error instanceof ApiError) return [];
      throw error;
    }),
  );
  return (await Promise.all(lists)).flat();
}

function clusterNameIn(workload: LiveObject): string | undefined {
  const { name } = workload.metadata;
  if (name === "karpenter" || name === "aws-node") return variableOf(workload, "CLUSTER_NAME") || undefined;
  const addon = definitions.find((one) => one.clusterNameArgument && name.includes(one.name));
  const words = containersOf(workload).flatMap(({ command, args }) => [...(command ?? []), ...(args ?? [])]);
  return addon?.clusterNameArgument?.exec(words.join(" "))?.[1];
}

/** Loads the named clusters of a file, in that order. Errors stop it; warnings are left to `keelson check`. */
export function loadClusters<const Names extends readonly string[]>(
  file: string | FleetInput,
  names: Names,
): { fleet: Fleet; clusters: { [Index in keyof Names]: CheckedCluster } } {
  const { fleet, problems } = loadFleet(file, { only: names });
  if (fleet === undefined) throw new KeelsonError(problems);
  const clusters = names.map((name) => fleet.clusters.find((cluster) => cluster.name === name));
  const pattern = names.find((_, index) => clusters[index] === undefined);
  if (pattern !== undefined)
    throw refusal("fleet/unknown-cluster", `${quote(pattern)} is a pattern.`, "Name one cluster.");
  return { fleet, clusters: clusters as { [Index in keyof Names]: CheckedCluster } };
}
