const POOL = "karpenter.nodePools.default";
const ADMIN = "arn:aws:iam::aws:policy/AdministratorAccess";

export const ANOTHER_AWS_REGION = "another AWS region";

/** By example: edits, each with its name. */
export const EDITS: Record<string, Record<string, Record<string, unknown>>> = {
  "karpenter-new-cluster": {
    "another instance type": { "nodeGroups.system.instanceTypes": ["m7g.xlarge"] },
    "a larger disk and group": { "nodeGroups.system.disk": { size: 120 }, "nodeGroups.system.max": 9 },
    "a renamed node group": {
      "nodeGroups.system": undefined,
      "nodeGroups.base": { instanceTypes: ["m7g.large"], min: 2, max: 3 },
    },
    "another address range": { "network.cidr": "10.21.0.0/16" },
    "one zone fewer": { "network.zones": ["ap-northeast-2a", "ap-northeast-2b"] },
    "a NAT gateway for each zone": { "network.nat": "per-zone" },
    "a newer Kubernetes": { kubernetesVersion: "1.37" },
    "a service range": { serviceCidr: "172.21.0.0/16" },
    "no key of its own for Secrets": { secretsKey: "aws-owned" },
    "another tag": { "tags.team": "shop" },
    [ANOTHER_AWS_REGION]: { region: "eu-west-1", "network.zones": ["eu-west-1a", "eu-west-1b", "eu-west-1c"] },
    "Karpenter in another namespace": { "karpenter.namespace": "karpenter" },
  },
  "karpenter-existing-cluster": {
    "a renamed node role": { "karpenter.nodeRoleName": "Nodes" },
    "a renamed controller role": { "karpenter.controllerRoleName": "Controller" },
    "Pod Identity for IRSA": { "karpenter.identity": "pod-identity" },
    "a renamed queue": { "karpenter.interruptionQueue": { name: "interruptions" } },
    "no queue": { "karpenter.interruptionQueue": false },
    "a node policy": { "karpenter.nodePolicies": { admin: ADMIN } },
    "a shorter life for nodes": { [`${POOL}.template.spec.expireAfter`]: "24h" },
    "no Karpenter": { karpenter: undefined },
  },
  "eks-production": {
    "on-demand for Spot, in another zone": { "nodeGroups.batch.spot": false, "nodeGroups.batch.zones": ["eu-west-1b"] },
    "no service range": { serviceCidr: undefined },
    "other access and selectors": {
      "access.developers.policy": "view",
      "access.on-call.principalArn": "arn:aws:iam::111122223333:role/pager",
      "fargateProfiles.previews.selectors": [{ namespace: "review-*" }],
      "endpoint.privateCidrs": ["10.1.0.0/16"],
    },
  },
  "operators-gitops": {
    "Helm for Argo CD's delivery": { delivery: "helm" },
    "Pod Identity for IRSA": { identity: "pod-identity" },
    "an add-on in another namespace": { "addons.aws-ebs-csi-driver": { namespace: "storage" } },
  },
  "operators-adopt": {
    "one add-on fewer": { "addons.aws-ebs-csi-driver": undefined },
    "delivery by Argo CD": { "addons.argo-cd": {}, "addons.aws-ebs-csi-driver.delivery": "argo-cd" },
  },
  "gke-pools": {
    "another machine type": { "nodePools.general.machineType": "e2-standard-2" },
    "on-demand for Spot": { "nodePools.batch.spot": false },
    "no SSH key": { "nodePools.general.sshKey": undefined },
    "other sizes and labels": {
      "nodePools.general.autoscaling": { min: 2, max: 9, initial: 3 },
      "nodePools.batch.count": 4,
      "nodePools.general.vmLabels.team": "ml",
    },
    "public nodes": { privateNodes: false },
    "a GPU, and no Secure Boot": {
      "nodePools.batch.machineType": "n1-standard-4",
      "nodePools.batch.gpu": { type: "nvidia-tesla-t4" },
      "nodePools.general.secureBoot": false,
    },
    "one pool fewer": { "nodePools.batch": undefined },
    "another zone": { location: "asia-east1-b" },
    "another region": { location: "europe-west4-a" },
    "another project": { project: "other-project" },
    "a smaller subnet": { "network.cidr": "10.40.0.0/22" },
    "a larger subnet": { "network.cidr": "10.40.0.0/19" },
  },
  "gke-regional": {
    "another GPU and fewer pods": {
      "nodePools.inference.gpu.driver": "DEFAULT",
      "nodePools.services.maxPodsPerNode": 32,
    },
    "another control plane range": { "network.controlPlaneCidr": "10.50.5.0/28" },
    "another disk key": {
      "encryption.diskKey": "projects/example-project/locations/europe-west4/keyRings/ledger/cryptoKeys/other",
    },
    "no GPU, and no limit on pods": {
      "nodePools.inference.gpu": undefined,
      "nodePools.inference.machineType": "e2-standard-8",
      "nodePools.services.maxPodsPerNode": undefined,
    },
    "another pod range": { "network.podCidr": "10.54.0.0/16" },
  },
};

/** Settings that make the types of resource which no example has. */
export const EXTRAS = {
  identity: "pod-identity",
  addons: { "aws-ebs-csi-driver": {} },
  karpenter: { interruptionQueue: { deadLetterQueue: true, ageAlarm: {} } },
};
