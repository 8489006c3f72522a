// Inputs for `keelson capacity`: pools and workloads that all differ, and some workloads that fit nowhere.
const { stringify } = require("yaml");

const pick = (index, ...choices) => choices[index % choices.length];
const aws = (name, operator, ...values) => ({ key: `karpenter.k8s.aws/instance-${name}`, operator, values });

function pools(count) {
  const one = (index) => ({
    template: {
      metadata: { labels: { team: `team-${index % 10}` } },
      spec: {
        nodeClassRef: { name: `class-${index % 4}` },
        requirements: [
          pick(
            index,
            aws("category", "In", "c", "m", "r"),
            aws("category", "NotIn", "t"),
            aws("generation", "Gt", "5"),
          ),
          aws("cpu", "Lt", String(40 + 3 * index)),
        ],
      },
    },
    limits: { cpu: 1000 },
  });
  const nodeClass = (index) => ({
    amiSelectorTerms: [{ alias: "al2023@latest" }],
    kubelet: { podsPerCore: 8 + index },
  });
  const named = (prefix, length, make) =>
    Object.fromEntries(Array.from({ length }, (_, index) => [`${prefix}-${index}`, make(index)]));
  const cluster = {
    kind: "eks",
    region: "us-east-1",
    kubernetesVersion: "1.36",
    network: { cidr: "10.20.0.0/16", zones: ["us-east-1a", "us-east-1b"] },
    nodeGroups: { system: { instanceTypes: ["m7g.large"], min: 2, max: 3 } },
    karpenter: { nodeClasses: named("class", 4, nodeClass), nodePools: named("pool", count, one) },
  };
  return stringify({ version: 1, clusters: { shop: cluster } });
}

function workloads(count) {
  const one = (index) => {
    const isDaemon = index < 5;
    const cpu = isDaemon ? "50m" : index % 50 === 0 ? "2000" : `${100 + 17 * index}m`;
    const requests = { cpu, memory: `${isDaemon ? 64 : 128 + ((index * 131) % 60_000)}Mi` };
    const nodeSelector = pick(
      index,
      {},
      { "kubernetes.io/arch": "arm64" },
      { "karpenter.k8s.aws/instance-family": pick(index, "m5", "c7g", "r6i", "m7i", "i4i") },
      { team: `team-${index % 11}` },
    );
    const spec = { nodeSelector, containers: [{ name: "app", image: "app", resources: { requests } }] };
    const kind = isDaemon ? "DaemonSet" : "Deployment";
    return stringify({ apiVersion: "apps/v1", kind, metadata: { name: `app-${index}` }, spec: { template: { spec } } });
  };
  return Array.from({ length: count }, (_, index) => one(index)).join("---\n");
}

module.exports = { pools, workloads };
