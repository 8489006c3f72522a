import { mapValues } from "../../../../constructs/core/maps";
import { nodeClassObject, nodePoolObject } from "../../../../constructs/karpenter/node-pools/objects";
import { ACCOUNT, startAws } from "../aws";
import { element, elements } from "../aws-call";
import { startKubernetes } from "../kubernetes";
import { sourcePath } from "../sources";
import { attachKarpenter, KARPENTER_VERSION } from "./controller";
import type { Site } from "./nodes";
import { toForm } from "./query";

export { attachKarpenter, conditionOf, KARPENTER_VERSION, KarpenterController, needsKarpenter } from "./controller";
export { workloadOn } from "./workload";

/** Makes the account one that has launched a Spot instance before. */
export function createSpotRole({ aws, region }: Site) {
  return aws.call(region, "iam", "CreateServiceLinkedRole", { AWSServiceName: "spot.amazonaws.com" });
}

/** An EKS cluster that someone else made, with one node. Its subnets and security group have Karpenter's discovery tag. */
export async function createClusterWithNode({ aws, cluster, name, region }: Site, version = "1.34") {
  const ec2 = (action: string, input: object) => aws.call(region, "ec2", action, toForm(input));
  const VpcId = element("vpcId", await ec2("CreateVpc", { CidrBlock: "10.98.0.0/16" }));
  const subnetIds: string[] = [];
  for (const [index, zone] of ["a", "c"].entries()) {
    const subnet = { VpcId, CidrBlock: `10.98.${index * 16}.0/20`, AvailabilityZone: region + zone };
    subnetIds.push(element("subnetId", await ec2("CreateSubnet", subnet)));
  }
  const { resourcesVpcConfig } = await aws.createCluster(name, region, cluster, {
    version,
    resourcesVpcConfig: { subnetIds },
  });
  const ResourceId = [...subnetIds, resourcesVpcConfig.clusterSecurityGroupId];
  await ec2("CreateTags", { ResourceId, Tag: [{ Key: "karpenter.sh/discovery", Value: name }] });
  await aws.call(region, "eks", `POST /clusters/${name}/node-groups`, {
    nodegroupName: "system",
    nodeRole: `arn:aws:iam::${ACCOUNT}:role/system`,
    subnets: subnetIds,
    scalingConfig: { minSize: 1, maxSize: 1, desiredSize: 1 },
  });
}

/**
 * The real controller on an existing cluster with zones a and c, without Terraform. Its role may do anything. It reads the
 * queue `NAME-karpenter`, at which no rule points. `values` go to its chart. `offers` picks the region's instance types.
 */
export async function startKarpenter({
  name = "blog",
  region = "us-east-1",
  values = {},
  offers = undefined as ((instanceType: string) => unknown) | undefined,
} = {}) {
  const [aws, cluster] = await Promise.all([startAws(), startKubernetes({ scheduler: true })]);
  const site = { aws, cluster, name, region };
  await Promise.all([createClusterWithNode(site), createSpotRole(site)]);
  const offerings = offers && (await aws.call(region, "ec2", "DescribeInstanceTypeOfferings"));
  const controller = await attachKarpenter(site, offerings && elements("instanceType", offerings).filter(offers));

  const document = (statement: object) =>
    JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Allow", ...statement }] });
  const createRole = async (RoleName: string, Service: string) => {
    const AssumeRolePolicyDocument = document({ Action: "sts:AssumeRole", Principal: { Service } });
    return element("Arn", await aws.call(region, "iam", "CreateRole", { RoleName, AssumeRolePolicyDocument }));
  };
  const roleArn = await createRole("KarpenterController", "pods.eks.amazonaws.com");
  const PolicyDocument = document({ Action: "*", Resource: "*" });
  await aws.call(region, "iam", "PutRolePolicy", {
    RoleName: "KarpenterController",
    PolicyName: "all",
    PolicyDocument,
  });
  const account = { namespace: "kube-system", serviceAccount: "karpenter" };
  await aws.call(region, "eks", `POST /clusters/${name}/pod-identity-associations`, { ...account, roleArn });
  const principalArn = await createRole("KarpenterNode", "ec2.amazonaws.com");
  await aws.call(region, "eks", `POST /clusters/${name}/access-entries`, { principalArn, type: "EC2_LINUX" });
  const queueName = `${name}-karpenter`;
  await aws.call(region, "sqs", "AmazonSQS.CreateQueue", { QueueName: queueName });

  const install = (chart: string, given: object) => {
    const args = ["install", chart, sourcePath(`charts/${chart}-${KARPENTER_VERSION}`), "--namespace=kube-system"];
    return cluster.helm([...args, "--skip-crds", "--values=-"], { input: JSON.stringify(given) });
  };
  await install("karpenter-crd", {});
  await install("karpenter", {
    replicas: 1,
    ...values,
    settings: { clusterName: name, interruptionQueue: queueName, ...values.settings },
  });
  await controller.waitFor("the controller to start", () => controller.isRunning);

  /** Applies pools and classes as a fleet file has them, and waits until all are Ready. */
  async function apply({ nodePools = {}, nodeClasses = {} }) {
    const discovery = [{ tags: { "karpenter.sh/discovery": name } }];
    const defaults = { role: "KarpenterNode", subnetSelectorTerms: discovery, securityGroupSelectorTerms: discovery };
    await cluster.apply([
      ...Object.values(mapValues(nodeClasses, (spec, key) => nodeClassObject(key, spec, defaults))),
      ...Object.values(mapValues(nodePools, (spec, key) => nodePoolObject(key, spec))),
    ]);
    await controller.untilReady();
  }
  return { ...site, controller, queueName, apply };
}
