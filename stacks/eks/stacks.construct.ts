import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import type { Construct } from "constructs";
import type { IEksCluster } from "../../constructs/aws/eks/cluster-ref";
import { EksCluster } from "../../constructs/aws/eks/cluster.construct";
import { DeployedEksCluster } from "../../constructs/aws/eks/existing-cluster.construct";
import { AutoModePools } from "../../constructs/karpenter/auto-mode/pools.construct";
import { Karpenter } from "../../constructs/karpenter/karpenter.construct";
import { mapValues } from "../../constructs/core/maps";
import { existingClusterShape, newClusterShape } from "../../constructs/aws/eks/schema";
import { authOf, LONGEST_WAIT_WITH_TOKEN } from "../../constructs/aws/eks/connection";
import { factsOf } from "../../constructs/aws/eks/facts";
import { ClusterStack } from "../cluster-stack.construct";
import { addContents, type ClusterContext } from "../contents/contents.construct";
import { clusterPart, poolsPart } from "./auto-mode";
import { connectToEks } from "../../constructs/aws/eks/connection.construct";
import { networkOf } from "./isolation";
import { realName, type FleetCluster } from "../fleet/cluster-kind";
import { eksKubeconfigCommand } from "../kubeconfig";
import { factSources } from "./facts";
import type { EksClusterSpec } from "./schema";
import { EksAddons } from "../../constructs/aws/eks/addons/eks-addons.construct";
import { listedAddons } from "../../constructs/aws/eks/addons/schema";

type NewCluster = FleetCluster<Exclude<EksClusterSpec, { existing: true }>>;

export function addEksStacks(scope: Construct, cluster: FleetCluster<EksClusterSpec>): ClusterStack[] {
  const { spec } = cluster;
  if (spec.existing) return [addAddonsStack(scope, cluster)];
  const infra = addInfraStack(scope, { ...cluster, spec });
  const addons = addAddonsStack(scope, cluster);
  addons.addDependency(infra);
  return [infra, addons];
}

function addInfraStack(scope: Construct, cluster: NewCluster): ClusterStack {
  const { spec } = cluster;
  const name = realName(cluster);
  const stack = new ClusterStack(scope, cluster, "infra");
  addAwsProvider(stack, spec);
  const eks = new EksCluster(
    stack.checked,
    "cluster",
    stack.bind({
      name,
      region: spec.region,
      ...pick(spec, newClusterShape),
      network: networkOf(cluster),
      autoMode: clusterPart(spec.autoMode),
      transform: spec.transform,
    }),
  );
  stack.offerFacts(factSources(eks));

  stack.addOutput("cluster_name", "The cluster's name.", eks.name);
  stack.addOutput("cluster_arn", "The cluster's ARN.", eks.arn);
  stack.addOutput("cluster_endpoint", "The address of the API server.", eks.endpoint);
  stack.addOutput(
    "cluster_security_group_id",
    "The security group of the control plane and the nodes.",
    eks.securityGroupId,
  );
  stack.addOutput("oidc_provider_arn", "The OIDC provider that IRSA roles trust.", eks.oidcProvider().arn);
  stack.addOutput("vpc_id", "The cluster's VPC.", eks.vpcId);
  if (eks.nodeRole) stack.addOutput("node_role_arn", "The role of the node groups.", eks.nodeRole.arn);
  if (eks.hybridNodeRoleArn)
    stack.addOutput("hybrid_node_role_arn", "The role of hybrid nodes.", eks.hybridNodeRoleArn);
  if (eks.vpc) {
    const { privateSubnets, publicSubnets, natAddresses } = eks.vpc;
    stack.addOutput(
      "private_subnet_ids",
      "The private subnets, by zone.",
      mapValues(privateSubnets, ({ id }) => id),
    );
    stack.addOutput(
      "public_subnet_ids",
      "The public subnets, by zone.",
      mapValues(publicSubnets, ({ id }) => id),
    );
    stack.addOutput("nat_addresses", "The addresses that the cluster's traffic leaves from.", natAddresses);
  }
  const command = eksKubeconfigCommand({
    name,
    alias: cluster.name,
    region: eks.region,
    assumeRole: stack.bind(spec.assumeRole),
  });
  stack.addOutput("kubeconfig_command", "Adds the cluster to your kubeconfig.", command.join(" "));
  return stack;
}

function addAddonsStack(scope: Construct, cluster: FleetCluster<EksClusterSpec>): ClusterStack {
  const { spec, fleet } = cluster;
  const auth = authOf(spec, fleet.backend?.cloud !== undefined);
  const longestWait = auth === "token" ? LONGEST_WAIT_WITH_TOKEN : undefined;
  const stack = new ClusterStack(scope, cluster, "addons", { longestWait });
  addAwsProvider(stack, spec);
  const eks = findCluster(stack, cluster);
  stack.offerFacts(factSources(eks));
  connectToEks(stack, eks, { auth, assumeRole: stack.bind(spec.assumeRole) });

  const pools = poolsPart(spec.autoMode);
  const autoMode = pools && new AutoModePools(stack.checked, "auto-mode", { ...stack.bind(pools), cluster: eks });
  addContents(stack, cluster, {
    eks,
    pools: autoMode && [autoMode],
    karpenter: spec.karpenter,
    managed: spec.existing ? [] : lateAddons(stack, eks, spec),
    addKarpenter: (settings, dependsOn) => {
      const karpenter = new Karpenter(stack.checked, "karpenter", { ...stack.bind(settings), cluster: eks, dependsOn });
      for (const [name, { description, value }] of Object.entries(karpenter.outputs)) {
        stack.addOutput(name, description, value);
      }
      return karpenter;
    },
  });
  return stack;
}

/** The EKS add-ons of the second stack. CoreDNS needs only nodes, and the other operators need it. */
function lateAddons(stack: ClusterStack, cluster: IEksCluster, spec: NewCluster["spec"]): ClusterContext["managed"] {
  const late = listedAddons(spec.eksAddons).filter(([, addon]) => addon.stack === "addons");
  if (late.length === 0) return [];
  const props = stack.bind({ eksAddons: Object.fromEntries(late), transform: spec.transform });
  const addons = new EksAddons(stack.checked, "eks-addons", { ...props, cluster });
  return late
    .toSorted(([a], [b]) => Number(b === "coredns") - Number(a === "coredns"))
    .map(([name]) => ({
      after: name === "coredns" ? ["karpenter"] : ["karpenter", "addons"],
      add: (dependsOn) => addons.install(name, dependsOn),
    }));
}

function findCluster(stack: ClusterStack, cluster: FleetCluster<EksClusterSpec>): IEksCluster {
  const { spec } = cluster;
  const name = realName(cluster);
  const { region, kubernetesVersion, identity, tags, permissionsBoundary } = spec;
  if (spec.existing) {
    // Auto Mode's nodes have the agent built in, so there is no add-on to look up.
    const podIdentityAgent =
      spec.autoMode && spec.podIdentityAgent === "existing" ? "self-managed" : spec.podIdentityAgent;
    return EksCluster.fromExisting(
      stack.checked,
      "cluster",
      stack.bind({ name, region, ...pick(spec, existingClusterShape), podIdentityAgent, transform: spec.transform }),
    );
  }
  const props = stack.bind({ name, region, kubernetesVersion, identity, tags, permissionsBoundary });
  return new DeployedEksCluster(stack.checked, "cluster", props, stack.bind(factsOf({ ...spec, name })));
}

function addAwsProvider(stack: ClusterStack, { region, accountId, assumeRole }: EksClusterSpec): void {
  stack.addProvider(
    AwsProvider,
    stack.bind({
      region,
      allowedAccountIds: accountId === undefined ? undefined : [accountId],
      assumeRole: assumeRole === undefined ? undefined : [{ roleArn: assumeRole }],
    }),
  );
}

/** The settings that a construct takes, out of all of a cluster's. */
function pick<Spec, Key extends keyof Spec>(spec: Spec, shape: Record<Key, unknown>): Pick<Spec, Key> {
  return Object.fromEntries(Object.keys(shape).map((key) => [key, spec[key as Key]])) as Pick<Spec, Key>;
}
