import type { Api } from "../../live/api";
import {
  conditionsOf,
  describeCondition,
  field,
  fullName,
  titleOf,
  TYPES,
  type KubernetesObject,
} from "../../live/objects";
import { maskText } from "../../../constructs/core/masking";

const EVENTS_EACH = 3;

export interface Scene {
  readonly pool: KubernetesObject;
  readonly deployment: KubernetesObject;
  /** The NodeClaims and nodes that came during the test, and are still there. */
  readonly claims: readonly KubernetesObject[];
  readonly nodes: readonly KubernetesObject[];
}

/** Why nodes did not come, or did not go, in the words of the cluster. */
export async function explain(
  api: Api,
  { pool, deployment, claims, nodes }: Scene,
  isShrinking: boolean,
): Promise<string[]> {
  const about = async (object: KubernetesObject): Promise<string[]> => {
    const unmet = conditionsOf(object).filter(({ type, status }) => status !== "True" && type !== "Ready");
    const conditions = object.kind === "Node" ? [] : unmet.map(describeCondition);
    const events = await eventsOf(api, {
      fieldSelector: `involvedObject.kind=${object.kind},involvedObject.name=${object.metadata.name}`,
    });
    return [...conditions, ...events].map((line) => `${titleOf(object)}: ${line}`);
  };
  const aboutPods = async (): Promise<string[]> =>
    (await eventsOf(api, { namespace: deployment.metadata.namespace, fieldSelector: "type=Warning" })).map(
      (line) => `The pods: ${line}`,
    );
  const aboutPool = async (): Promise<string[]> => {
    const live = await api.get(pool, pool.metadata);
    return live ? about(live) : [`${titleOf(pool)} is missing.`];
  };

  const parts = [
    ...[...claims, ...nodes].map(about),
    ...(isShrinking ? nodes.map((node) => aboutTenants(api, node)) : [aboutPods()]),
    aboutPool(),
  ];
  const lines = await Promise.all(parts.map((part) => part.catch((error: Error) => [`Not seen: ${error.message}`])));
  const silence =
    !isShrinking && claims.length === 0 ? ["Karpenter made no NodeClaim that still exists. Read its log."] : [];
  return [...new Set([...silence, ...lines.flat()])];
}

async function eventsOf(api: Api, selection: Parameters<Api["list"]>[1]): Promise<string[]> {
  const timeOf = (event: KubernetesObject): string => field(event, "lastTimestamp") ?? field(event, "eventTime") ?? "";
  const events = (await api.list(TYPES.event, selection)).sort((a, b) => timeOf(a).localeCompare(timeOf(b)));
  return [...new Set(events.map(({ reason, message }) => `${String(reason)}: ${maskText(String(message))}`))].slice(
    -EVENTS_EACH,
  );
}

/** A node's pods, without those that every node has: a DaemonSet's, and static ones. */
export async function tenantsOf(api: Api, node: string): Promise<KubernetesObject[]> {
  const pods = await api.list(TYPES.pod, { fieldSelector: `spec.nodeName=${node}` });
  return pods.filter(
    ({ metadata }) => !metadata.ownerReferences?.some(({ kind }) => ["DaemonSet", "Node"].includes(kind)),
  );
}

/** Pods that others put on a new node keep it alive. */
async function aboutTenants(api: Api, node: KubernetesObject): Promise<string[]> {
  const tenants = await tenantsOf(api, node.metadata.name);
  return tenants.length === 0
    ? []
    : [`${titleOf(node)} holds ${tenants.map(({ metadata }) => fullName(metadata)).join(", ")}.`];
}
