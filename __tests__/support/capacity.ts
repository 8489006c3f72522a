import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { capacity } from "../../operations/capacity";
import { fleetOf } from "./check";
import { eksCluster } from "./eks";
import { requirement } from "./node-pools";

export const folder = mkdtempSync(join(tmpdir(), "keelson-capacity-"));
afterAll(() => rmSync(folder, { recursive: true }));

let files = 0;
export function fileWith(content, name = `${files++}.yaml`) {
  writeFileSync(
    join(folder, name),
    typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  );
  return join(folder, name);
}

/** A pool from requirements such as `"family In m7g; cpu Lt 9"`. `node` goes into its `template.spec`. */
export function pool(requirements = "", { node = {}, labels, ...rest } = {}) {
  const spec = {
    nodeClassRef: { name: "default" },
    requirements: requirements.split("; ").filter(Boolean).map(requirement),
    ...node,
  };
  return { template: { ...(labels && { metadata: { labels } }), spec }, ...rest };
}

/** A cluster whose one node group takes no ordinary pod, with these pools. */
export function withPools(nodePools, { nodeClass = {}, karpenter = {}, ...changes } = {}) {
  return eksCluster({
    kubernetesVersion: "1.36",
    nodeGroups: { main: { taints: [{ key: "CriticalAddonsOnly", effect: "NoSchedule" }] } },
    karpenter: {
      nodeClasses: { default: { amiSelectorTerms: [{ alias: "al2023@latest" }], ...nodeClass } },
      nodePools,
      ...karpenter,
    },
    ...changes,
  });
}

/** A Deployment of one container. What else is given goes into the pod's `spec`. */
export function workload({ name = "web", kind = "Deployment", replicas, requests, ...spec } = {}) {
  const labels = { app: name };
  const containers = [{ name, image: name, ...(requests && { resources: { requests } }) }];
  const template = { metadata: { labels }, spec: { containers, ...spec } };
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { name },
    spec: { ...(replicas !== undefined && { replicas }), selector: { matchLabels: labels }, template },
  };
}

/** Required node affinity, with a term for each text such as `"arch In arm64; cpu Gt 4"`. */
export function requiring(...terms) {
  const nodeSelectorTerms = terms.map((term) => ({ matchExpressions: term.split("; ").map(requirement) }));
  return { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } } };
}

/** The verdict on the first of some objects. */
export async function verdictOn(cluster, objects, { settings, ...options } = {}) {
  const workloads = [fileWith({ kind: "List", items: [objects].flat() })];
  return (await capacity(fleetOf(cluster, settings), { workloads, ...options })).workloads[0];
}
