import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import type { Construct } from "constructs";
import { LateEksAddon } from "../../constructs/aws/eks/addons/eks-addons.construct";
import { EksCluster } from "../../constructs/aws/eks/cluster.construct";
import { connectToEks } from "../../constructs/aws/eks/connection.construct";
import type { EksPlatform, IEksCluster } from "../../constructs/aws/eks/facts";
import { DeployedEksCluster, ExistingEksCluster } from "../../constructs/aws/eks/located-cluster.construct";
import {
  authOf,
  existingClusterShape,
  LONGEST_WAIT_WITH_TOKEN,
  newClusterShape,
} from "../../constructs/aws/eks/schema";
import { mapValues } from "../../constructs/core";
import { AutoModePools } from "../../constructs/karpenter/auto-mode/pools.construct";
import { isKarpenter } from "../../constructs/karpenter/installable";
import { Karpenter } from "../../constructs/karpenter/karpenter.construct";
import type { Installed } from "../../constructs/kubernetes/installable";
import { CheckedScope, type Dependency } from "../../constructs/terraform/component.construct";
import { ClusterStack } from "../cluster-stack.construct";
import { addContents, decidedFor } from "../contents/contents.construct";
import { realName, runsRemotely, type ResolvedFleetCluster } from "../fleet/cluster-kind";
import { eksKubeconfigCommand } from "../kubeconfig";
import { factSources, type EksClusterSpec, type NewEksSpec } from "./schema";

type Cluster<Spec = EksClusterSpec> = ResolvedFleetCluster<Spec>;

export function addEksStacks(scope: Construct, cluster: Cluster): ClusterStack[] {
  const { spec } = cluster;
  if (spec.existing) return [addAddonsStack(scope, cluster)];
  const infra = addInfraStack(scope, { ...cluster, spec });
  const addons = addAddonsStack(scope, cluster);
  addons.addDependency(infra);
  return [infra, addons];
}

function addInfraStack(scope: Construct, cluster: Cluster<NewEksSpec>): ClusterStack {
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
      autoMode: spec.autoMode && { builtInPools: spec.autoMode.builtInPools, nodeRoleArn: spec.autoMode.nodeRoleArn },
      transform: spec.transform,
    }),
    Object.keys(platformOf(cluster).lateAddons),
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
    const idsOf = (subnets: typeof privateSubnets): object => mapValues(subnets, ({ id }) => id);
    stack.addOutput("private_subnet_ids", "The private subnets, by zone.", idsOf(privateSubnets));
    stack.addOutput("public_subnet_ids", "The public subnets, by zone.", idsOf(publicSubnets));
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

function addAddonsStack(scope: Construct, cluster: Cluster): ClusterStack {
  const { spec } = cluster;
  const auth = authOf(spec, runsRemotely(cluster));
  const longestWait = auth === "token" ? LONGEST_WAIT_WITH_TOKEN : undefined;
  const stack = new ClusterStack(scope, cluster, "addons", { longestWait });
  addAwsProvider(stack, spec);
  const eks = findCluster(stack, cluster);
  stack.offerFacts(factSources(eks));
  connectToEks(stack, eks, { auth, assumeRole: stack.bind(spec.assumeRole) });

  addContents(stack, cluster, { eks, add: (one, dependsOn) => addOwn(stack, spec, eks, one, dependsOn) });
  return stack;
}

function addOwn(
  stack: ClusterStack,
  spec: EksClusterSpec,
  cluster: IEksCluster,
  one: Installed,
  dependsOn: readonly Dependency[],
): Dependency | undefined {
  if (isKarpenter(one)) {
    const karpenter = new Karpenter(
      stack.checked,
      "karpenter",
      { ...stack.bind(one.karpenter), cluster, dependsOn },
      decidedFor(stack, one),
    );
    for (const [name, { description, value }] of Object.entries(karpenter.outputs))
      stack.addOutput(name, description, value);
    return karpenter;
  }
  if (one.section === "eksAddons") {
    const { name = "", values } = one;
    const props = { ...stack.bind({ name, transform: spec.transform }), cluster, dependsOn };
    return new LateEksAddon(new CheckedScope(stack, `eks-addon-${name}`), "eks-addons", props, stack.bind(values));
  }
  const { nodePools = {}, nodeClasses = {}, timeout } = spec.autoMode || {};
  if (Object.keys({ ...nodePools, ...nodeClasses }).length === 0) return undefined;
  return new AutoModePools(stack.checked, "auto-mode", { ...stack.bind({ nodePools, nodeClasses, timeout }), cluster });
}

function platformOf({ resolved }: Cluster): EksPlatform {
  return resolved.platform as EksPlatform;
}

function findCluster(stack: ClusterStack, cluster: Cluster): IEksCluster {
  const { spec } = cluster;
  const name = realName(cluster);
  const { region, kubernetesVersion, identity, tags, permissionsBoundary } = spec;
  const facts = stack.bind(platformOf(cluster));
  if (spec.existing) {
    // Auto Mode's nodes have the agent built in, so there is no add-on to look up.
    const podIdentityAgent =
      spec.autoMode && spec.podIdentityAgent === "existing" ? "self-managed" : spec.podIdentityAgent;
    const props = { name, region, ...pick(spec, existingClusterShape), podIdentityAgent, transform: spec.transform };
    return new ExistingEksCluster(stack.checked, "cluster", stack.bind(props), facts);
  }
  const props = stack.bind({ name, region, kubernetesVersion, identity, tags, permissionsBoundary });
  return new DeployedEksCluster(stack.checked, "cluster", props, facts);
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
