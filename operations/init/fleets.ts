export type TemplateName = "eks" | "eks-existing" | "gke";

const HEAD = `# yaml-language-server: $schema=./node_modules/cdktf-keelson/fleet.schema.json
# "npx keelson check fleet.yaml" checks this file. Your editor completes its keys and explains them.
version: 1

# Without a backend, state is in files in this folder. Choose one before the first deploy.
# backend:
#   s3: { bucket: example-state, region: eu-west-1 }
#   gcs: { bucket: example-state }
#   cloud: { organization: example-org }

clusters:`;

const NODE_POOLS = `      nodePools:
        spot:
          template:
            spec:
              nodeClassRef: { name: default }
              requirements:
                # Spot first. Karpenter takes On-Demand where it cannot get Spot, as in an account that never used it.
                - { key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand] }
                - { key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r] }
          # The most that this pool launches.
          limits: { cpu: 100 }`;

const IMAGE = `          # Pin a release, as al2023@vYYYYMMDD, to choose when nodes are replaced.
          amiSelectorTerms: [{ alias: al2023@latest }]`;

/** The first fleet file of a project. */
export const FLEETS: Record<TemplateName, string> = {
  eks: `${HEAD}
  # The key is the cluster's real name.
  demo:
    kind: eks
    region: eu-west-1
    # With your account's ID here, a deploy to any other account fails.
    # accountId: "111122223333"
    kubernetesVersion: "1.36"
    network:
      cidr: 10.20.0.0/16
      zones: [eu-west-1a, eu-west-1b, eu-west-1c]
    # Karpenter and CoreDNS run here. Karpenter launches the nodes for everything else.
    nodeGroups:
      system: { instanceTypes: [m7g.large], min: 2, max: 3 }
    # Node classes and pools are Karpenter's own specs. The role and the network are filled in.
    karpenter:
      nodeClasses:
        default:
${IMAGE}
${NODE_POOLS}
    # One line gives an operator with its IAM role.
    # addons:
    #   aws-load-balancer-controller: {}
    #   aws-ebs-csi-driver: {}
`,

  "eks-existing": `${HEAD}
  # The key is the running cluster's name. Keelson manages only what goes on top of it.
  demo:
    kind: eks
    existing: true
    region: eu-west-1
    kubernetesVersion: "1.36"
    # If the cluster has no Pod Identity agent yet, let Keelson add it.
    # podIdentityAgent: create
    # "npx keelson import" makes this block from the manifests that you run today.
    karpenter:
      nodeClasses:
        default:
${IMAGE}
          # Tags that your subnets and your nodes' security group carry.
          subnetSelectorTerms: [{ tags: { karpenter.sh/discovery: demo } }]
          securityGroupSelectorTerms: [{ tags: { karpenter.sh/discovery: demo } }]
${NODE_POOLS}
`,

  gke: `${HEAD}
  # The key is the cluster's real name.
  demo:
    kind: gke
    project: example-project
    # A zone, or a region for a regional cluster.
    location: europe-west1-b
    network:
      cidr: 10.40.0.0/20
    # The cluster has these pools and no other. Counts are totals over all zones.
    nodePools:
      general:
        machineType: e2-standard-4
        autoscaling: { min: 1, max: 3 }
`,
};
