/** A Deployment of one pod, in the default namespace, that only a node of this pool with these labels can hold. */
export function workloadOn(pool: string, nodeSelector = {}) {
  const labels = { pool };
  const spec = {
    nodeSelector: { "karpenter.sh/nodepool": pool, ...nodeSelector },
    tolerations: [{ key: "dedicated", operator: "Exists" }],
    containers: [{ name: "pause", image: "pause", resources: { requests: { cpu: "500m" } } }],
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: pool, namespace: "default" },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}
