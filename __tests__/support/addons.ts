import { addonsSchema, chosenAddons } from "../../constructs/addons";
import { planAddon } from "../../constructs/addons/plan";

export const ACCOUNT = "111122223333";
export const ROLE = `arn:aws:iam::${ACCOUNT}:role/operator`;
export const KEY = `arn:aws:kms:eu-west-1:${ACCOUNT}:key/1234abcd`;
export const ZONE = "Z0123456789ABC";
export const QUEUE_URL = `https://sqs.eu-west-1.amazonaws.com/${ACCOUNT}/shop-handler`;

/** A cluster of which everything is known. */
export const SHOP = {
  platform: "eks" as const,
  name: "shop",
  kubernetesVersion: "1.36",
  existing: false,
  region: "eu-west-1",
  partition: "aws",
  accountId: ACCOUNT,
  vpcId: "vpc-0123",
};

/** Each add-on of the catalogue with its options in use, and again for each other way that it can run. */
export const VARIANTS: [string, object][] = [
  ["argo-cd", {}],
  ["argo-workflows", {}],
  ["aws-ebs-csi-driver", { kmsKeyArn: KEY, snapshots: true }],
  ["aws-efa-device-plugin", {}],
  ["aws-for-fluent-bit", {}],
  ["aws-load-balancer-controller", {}],
  ["aws-node-termination-handler", {}],
  ["aws-node-termination-handler", { mode: "metadata", events: "rebalance" }],
  ["cert-manager", { zones: [ZONE] }],
  ["cluster-autoscaler", {}],
  ["envoy-gateway", {}],
  ["external-dns", { zones: [ZONE], domains: ["shop.example.com"] }],
  ["external-secrets", { secrets: ["shop/*"] }],
  ["ingress-nginx", {}],
  ["keda", { cloudWatch: true }],
  ["kube-prometheus-stack", { storage: { size: "50Gi", className: "gp3" } }],
  ["metrics-server", {}],
  ["nvidia-device-plugin", {}],
  ["prometheus-operator-crds", {}],
  ["snapshot-controller", {}],
  ["velero", { bucket: "shop-backups", kmsKeyArn: KEY }],
];

export function chosen(name, settings = {}) {
  return chosenAddons(addonsSchema.parse({ [name]: settings })).find((one) => one.definition.name === name)!;
}

export function planOf(name, settings = {}, cluster = {}, wiring = {}) {
  const role = { identity: "irsa" as const, arn: ROLE };
  return planAddon(chosen(name, settings), { ...SHOP, ...cluster }, { role, queueUrl: QUEUE_URL, ...wiring });
}

/** A valid running EKS cluster. */
export function eksWith(addons, cluster = {}) {
  return { kind: "eks", existing: true, region: "eu-west-1", kubernetesVersion: "1.36", addons, ...cluster };
}

/** A valid new EKS cluster. */
export function newEksWith(addons, { region = "eu-west-1", ...cluster } = {}) {
  const network = { cidr: "10.0.0.0/16", zones: [`${region}a`, `${region}b`] };
  const nodeGroups = { system: { instanceTypes: ["m7g.large"], min: 2, max: 3 } };
  return { kind: "eks", region, kubernetesVersion: "1.36", network, nodeGroups, addons, ...cluster };
}
