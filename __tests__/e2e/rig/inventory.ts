// What the APIs list, to compare before an apply and after a destroy.
import type { Aws } from "./aws";
import { elements } from "./aws-call";
import type { Kubernetes } from "./kubernetes";

/** Each service's listing call, and the pattern of the identifiers in its answer. */
const LISTINGS: [service: string, action: string, identifier: RegExp, input?: object][] = [
  ["iam", "ListRoles", /(?<=:)role\/[^<]+/g],
  ["iam", "ListInstanceProfiles", /instance-profile\/[^<]+/g],
  ["iam", "ListOpenIDConnectProviders", /oidc-provider\/[^<]+/g],
  ["iam", "ListPolicies", /policy\/[^<]+/g, { Scope: "Local" }],
  ["sqs", "AmazonSQS.ListQueues", /(?<=\d{12}\/)[^"]+/g],
  ["events", "AWSEvents.ListRules", /rule\/[^"]+/g],
  ["eks", "GET /clusters", /(?<=[[,]")[^"]+(?="[\],])/g],
  ["logs", "Logs_20140328.DescribeLogGroups", /log-group:[^":]+/g],
  ["kms", "TrentService.ListAliases", /(?<=")alias\/(?!aws\/)[^"]+/g],
  ["monitoring", "DescribeAlarms", /alarm:[^<]+/g],
  ["ec2", "DescribeSecurityGroups", /\bsg-[0-9a-f]{8,}/g],
  ["ec2", "DescribeNetworkInterfaces", /\beni-[0-9a-f]{8,}/g],
  ["ec2", "DescribeVpcs", /vpc-[0-9a-f]{8,}/g],
  ["ec2", "DescribeSubnets", /subnet-[0-9a-f]{8,}/g],
  ["ec2", "DescribeRouteTables", /(?<=<routeTableId>)rtb-\w+(?=<\/routeTableId>\s*<vpcId>)/g],
  ["ec2", "DescribeFlowLogs", /\bfl-\w+/g],
  ["ec2", "DescribeInternetGateways", /igw-\w+/g],
  ["ec2", "DescribeEgressOnlyInternetGateways", /eigw-\w+/g],
  [
    "ec2",
    "DescribeVpcEndpoints",
    /vpce-\w+/g,
    { "Filter.1.Name": "vpc-endpoint-state", "Filter.1.Value.1": "available" },
  ],
  ["ec2", "DescribeAddresses", /eipalloc-\w+/g],
  ["ec2", "DescribeLaunchTemplates", /\blt-\w+/g],
  [
    "ec2",
    "DescribeInstances",
    /\bi-[0-9a-f]{8,}/g,
    { "Filter.1.Name": "instance-state-name", "Filter.1.Value.1": "running" },
  ],
  ["ec2", "DescribeNatGateways", /nat-[0-9a-f]{8,}/g, { "Filter.1.Name": "state", "Filter.1.Value.1": "available" }],
];

/** Lines such as `iam role/shop-nodes`, sorted. */
export async function awsInventory(aws: Aws, region: string) {
  const lines = aws.eksObjects().map((key) => `eks ${key}`);
  for (const [service, action, identifier, input] of LISTINGS) {
    const answer = await aws.call(region, service, action, input);
    const text = typeof answer === "string" ? answer : JSON.stringify(answer);
    lines.push(...(text.match(identifier) ?? []).map((id) => `${service} ${id}`));
  }
  // KMS deletes no key at once. The most that a destroy can do is to schedule it.
  for (const { KeyId } of (await aws.call(region, "kms", "TrentService.ListKeys")).Keys) {
    const { KeyMetadata: key } = await aws.call(region, "kms", "TrentService.DescribeKey", { KeyId });
    if (key.KeyManager === "CUSTOMER" && key.KeyState !== "PendingDeletion") lines.push(`kms key/${KeyId}`);
  }
  // AWS deletes the network interface of a NAT gateway or an instance along with it. moto keeps it.
  const inState = (action: string, filter: string, state: string) =>
    aws.call(region, "ec2", action, { "Filter.1.Name": filter, "Filter.1.Value.1": state });
  const gone = [
    await inState("DescribeNatGateways", "state", "deleted"),
    await inState("DescribeInstances", "instance-state-name", "terminated"),
  ].flatMap((answer) => elements("networkInterfaceId", answer).map((id) => `ec2 ${id}`));
  return [...new Set(lines)].filter((line) => !gone.includes(line)).sort();
}

const KINDS =
  "crd,clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts,secrets,services,deployments,jobs,pdb";

/** Lines such as `deployment.apps/karpenter`, sorted. Helm's record of a release is among the Secrets. */
export async function kubernetesInventory(cluster: Kubernetes) {
  const { stdout } = await cluster.kubectl(["get", KINDS, "--all-namespaces", "--output=name"]);
  return [...new Set(stdout.trim().split("\n"))].sort();
}
