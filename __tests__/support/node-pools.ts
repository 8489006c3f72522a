import { checkNodePools } from "../../constructs/karpenter/node-pools/rules";
import { parseAndValidate } from "../../constructs/core/rule";
import { karpenterSchema } from "../../constructs/karpenter/schema";

export const MADE_NETWORK = {
  zones: ["eu-west-1a", "eu-west-1b"],
  privateSubnetTags: { "karpenter.sh/discovery": "shop", "kubernetes.io/role/internal-elb": "1" },
  publicSubnetTags: { "kubernetes.io/role/elb": "1" },
};

export const MADE_CLUSTER = { network: MADE_NETWORK, capacity: { nodeGroups: {}, fargate: [] } };

/** Reviews one pool and one class that are valid but for what is given. `node` goes into the pool's `template.spec`. */
export function reviewPool({ name = "main", pool = {}, node = {}, labels, nodeClass = {}, version, cluster = {} }) {
  const template = { metadata: { labels }, spec: { nodeClassRef: { name: "default" }, requirements: [], ...node } };
  const settings = {
    version,
    nodePools: { [name]: { template, ...pool } },
    nodeClasses: { default: { amiSelectorTerms: [{ alias: "al2023@latest" }], ...nodeClass } },
  };
  const facts = { name: "shop", region: "eu-west-1", kubernetesVersion: "1.34", ...MADE_CLUSTER, ...cluster };
  return parseAndValidate(karpenterSchema, settings, (spec) =>
    checkNodePools({ ...spec, karpenterVersion: spec.version, cluster: facts }),
  ).problems;
}

const KEYS = {
  arch: "kubernetes.io/arch",
  os: "kubernetes.io/os",
  zone: "topology.kubernetes.io/zone",
  region: "topology.kubernetes.io/region",
  type: "node.kubernetes.io/instance-type",
  capacity: "karpenter.sh/capacity-type",
};

/** A requirement from `"arch In arm64,amd64"`, with `minValues` as a fourth word. A bare key is one of `instance-…`. */
export function requirement(line: string) {
  const [key = "", operator, values, minValues] = line.split(" ");
  return {
    key: KEYS[key] ?? (key.includes("/") ? key : `karpenter.k8s.aws/instance-${key}`),
    operator,
    ...(values && { values: values.split(",") }),
    ...(minValues && { minValues: Number(minValues) }),
  };
}
