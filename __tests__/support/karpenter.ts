export const NODE_CLASS = { amiSelectorTerms: [{ alias: "al2023@v20261201" }] };

export const SPOT_POOL = {
  template: {
    spec: {
      nodeClassRef: { name: "default" },
      requirements: [{ key: "karpenter.sh/capacity-type", operator: "In", values: ["spot"] }],
    },
  },
  limits: { cpu: 100 },
};

/** A valid new cluster with Karpenter. */
export function karpenterCluster(karpenter = {}, { region = "eu-west-1", ...cluster } = {}) {
  return {
    kind: "eks",
    region,
    kubernetesVersion: "1.36",
    network: { cidr: "10.0.0.0/16", zones: [`${region}a`, `${region}b`] },
    nodeGroups: { system: { instanceTypes: ["m7g.large"], min: 2, max: 3 } },
    karpenter: { nodeClasses: { default: NODE_CLASS }, nodePools: { spot: SPOT_POOL }, ...karpenter },
    ...cluster,
  };
}
