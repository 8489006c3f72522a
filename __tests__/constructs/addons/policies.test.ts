import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runSimulation } from "@cloud-copilot/iam-simulate";
import { statementsOf } from "../../../constructs/addons/plan";
import { INLINE_POLICY_LIMIT } from "../../../constructs/aws/fields";
import { policyDocument, policySize } from "../../../constructs/aws/iam/policy";
import { consumerStatements } from "../../../constructs/aws/queue/schema";
import { ACCOUNT, chosen, KEY, ROLE, SHOP, VARIANTS, ZONE } from "../../support/addons";
import { describeWithUpstream } from "../../support/upstream";

const LBC = "aws-load-balancer-controller";
const EBS = "aws-ebs-csi-driver";
const HANDLER = "aws-node-termination-handler";

const policyOf = (name, options = {}, cluster = {}) =>
  JSON.parse(JSON.stringify(policyDocument(statementsOf(chosen(name, options), { ...SHOP, ...cluster }))));
const actionsOf = ({ Statement }) => [...new Set(Statement.flatMap(({ Action }) => Action))].sort();
const arn = (service, resource) => `arn:aws:${service}:eu-west-1:${ACCOUNT}:${resource}`;

async function allows(policy, action, resource, contextVariables = {}) {
  const response = await runSimulation(
    {
      request: { principal: ROLE, action, resource: { resource, accountId: ACCOUNT }, contextVariables },
      identityPolicies: [{ name: "permissions", policy }],
      // A key's policy must hand its use over to IAM, as the default one does.
      resourcePolicy: action.startsWith("kms:") ? KEY_POLICY : undefined,
      serviceControlPolicies: [],
      resourceControlPolicies: [],
    },
    {},
  );
  if (response.resultType === "error") throw new Error(JSON.stringify(response.errors));
  return response.overallResult === "Allowed";
}

const KEY_POLICY = {
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Principal: { AWS: `arn:aws:iam::${ACCOUNT}:root` }, Action: "kms:*", Resource: "*" }],
};

describe("a role may act on its own cluster's things, and not on another's", () => {
  const group = arn("autoscaling", "autoScalingGroup:1234:autoScalingGroupName/eks-general");
  const balancer = arn("elasticloadbalancing", "loadbalancer/app/k8s-web/1234");
  const [volume, instance] = [arn("ec2", "volume/vol-1"), arn("ec2", "instance/i-1")];
  const valued = (key) => (cluster) => ({ [key]: cluster });
  const named = (prefix) => (cluster) => ({ [`${prefix}/${cluster}`]: "owned" });

  test.each([
    ["cluster-autoscaler", "autoscaling:SetDesiredCapacity", group, named("aws:ResourceTag/k8s.io/cluster-autoscaler")],
    [
      "cluster-autoscaler",
      "autoscaling:TerminateInstanceInAutoScalingGroup",
      group,
      named("aws:ResourceTag/k8s.io/cluster-autoscaler"),
    ],
    [HANDLER, "autoscaling:CompleteLifecycleAction", group, named("aws:ResourceTag/kubernetes.io/cluster")],
    [LBC, "elasticloadbalancing:CreateLoadBalancer", balancer, valued("aws:RequestTag/elbv2.k8s.aws/cluster")],
    [LBC, "elasticloadbalancing:DeleteLoadBalancer", balancer, valued("aws:ResourceTag/elbv2.k8s.aws/cluster")],
    [LBC, "elasticloadbalancing:AddTags", balancer, valued("aws:ResourceTag/elbv2.k8s.aws/cluster")],
    [
      LBC,
      "ec2:DeleteSecurityGroup",
      arn("ec2", "security-group/sg-1"),
      valued("aws:ResourceTag/elbv2.k8s.aws/cluster"),
    ],
    [EBS, "ec2:CreateVolume", volume, valued("aws:RequestTag/ebs.csi.aws.com/cluster-name")],
    [EBS, "ec2:DeleteVolume", volume, valued("ec2:ResourceTag/ebs.csi.aws.com/cluster-name")],
    [EBS, "ec2:CreateSnapshot", volume, valued("ec2:ResourceTag/ebs.csi.aws.com/cluster-name")],
    [EBS, "ec2:AttachVolume", instance, valued("ec2:ResourceTag/eks:cluster-name")],
    [EBS, "ec2:AttachVolume", instance, named("ec2:ResourceTag/kubernetes.io/cluster")],
  ])("%s: %s on %s", async (name, action, resource, tagsOf) => {
    expect(await allows(policyOf(name), action, resource, tagsOf("shop"))).toBe(true);
    expect(await allows(policyOf(name), action, resource, tagsOf("blog"))).toBe(false);
  });

  const zone = (id) => `arn:aws:route53:::hostedzone/${id}`;
  const secret = (name) => arn("secretsmanager", `secret:${name}-AbC123`);
  test.each([
    [
      "cluster-autoscaler",
      {},
      "eks:DescribeNodegroup",
      arn("eks", "nodegroup/shop/a/1"),
      arn("eks", "nodegroup/blog/a/1"),
    ],
    ["external-dns", { zones: [ZONE] }, "route53:ChangeResourceRecordSets", zone(ZONE), zone("Z9")],
    ["external-secrets", { secrets: ["db"] }, "secretsmanager:GetSecretValue", secret("db"), secret("db-admin")],
    [
      "external-secrets",
      { secrets: ["shop/*"] },
      "secretsmanager:GetSecretValue",
      secret("shop/db"),
      secret("blog/db"),
    ],
    [
      "external-secrets",
      { parameters: ["/shop/*"] },
      "ssm:GetParameter",
      arn("ssm", "parameter/shop/a"),
      arn("ssm", "parameter/blog/a"),
    ],
    [EBS, { kmsKeyArn: KEY }, "kms:GenerateDataKeyWithoutPlaintext", KEY, arn("kms", "key/other")],
  ])("%s with %j: %s", async (name, options, action, own, other) => {
    expect(await allows(policyOf(name, options), action, own)).toBe(true);
    expect(await allows(policyOf(name, options), action, other)).toBe(false);
  });

  test("cert-manager writes TXT records and no others", async () => {
    const writes = (type) =>
      allows(policyOf("cert-manager", { zones: [ZONE] }), "route53:ChangeResourceRecordSets", zone(ZONE), {
        "route53:ChangeResourceRecordSetsRecordTypes": [type],
      });
    expect([await writes("TXT"), await writes("A")]).toEqual([true, false]);
  });

  test("the EBS driver lets only AWS services use its key", async () => {
    const grants = (value) =>
      allows(policyOf(EBS, { kmsKeyArn: KEY }), "kms:CreateGrant", KEY, { "kms:GrantIsForAWSResource": value });
    expect([await grants("true"), await grants("false")]).toEqual([true, false]);
  });

  test("on an existing cluster the EBS driver keeps volumes from before the cluster's tag", async () => {
    const deletes = (tags) => allows(policyOf(EBS, {}, { existing: true }), "ec2:DeleteVolume", volume, tags);
    expect([await deletes({ "ec2:ResourceTag/ebs.csi.aws.com/cluster": "true" }), await deletes({})]).toEqual([
      true,
      false,
    ]);
  });

  test("the termination handler reads only its own queue", async () => {
    const policy = JSON.parse(
      JSON.stringify(
        policyDocument([...statementsOf(chosen(HANDLER), SHOP), ...consumerStatements(arn("sqs", "own"))]),
      ),
    );
    expect(await allows(policy, "sqs:DeleteMessage", arn("sqs", "own"))).toBe(true);
    expect(await allows(policy, "sqs:DeleteMessage", arn("sqs", "shop-karpenter"))).toBe(false);
  });
});

// As each project's README or guide lists them.
test.each([
  [
    "cluster-autoscaler",
    {},
    `autoscaling:DescribeAutoScalingGroups autoscaling:DescribeAutoScalingInstances autoscaling:DescribeLaunchConfigurations
     autoscaling:DescribeScalingActivities autoscaling:SetDesiredCapacity autoscaling:TerminateInstanceInAutoScalingGroup
     ec2:DescribeImages ec2:DescribeInstanceTypes ec2:DescribeLaunchTemplateVersions
     ec2:GetInstanceTypesFromInstanceRequirements eks:DescribeNodegroup`,
  ],
  [
    HANDLER,
    {},
    "autoscaling:CompleteLifecycleAction autoscaling:DescribeAutoScalingInstances autoscaling:DescribeTags ec2:DescribeInstances",
  ],
  [
    "external-dns",
    { zones: [ZONE] },
    "route53:ChangeResourceRecordSets route53:ListHostedZones route53:ListResourceRecordSets route53:ListTagsForResources",
  ],
  [
    "cert-manager",
    { zones: [ZONE] },
    "route53:ChangeResourceRecordSets route53:GetChange route53:ListHostedZonesByName",
  ],
  [
    "external-secrets",
    { secrets: ["db"] },
    `secretsmanager:BatchGetSecretValue secretsmanager:DescribeSecret secretsmanager:GetResourcePolicy
     secretsmanager:GetSecretValue secretsmanager:ListSecretVersionIds secretsmanager:ListSecrets`,
  ],
])("%s has the actions that its project asks for", (name, options, actions) => {
  expect(actionsOf(policyOf(name, options))).toEqual(actions.split(/\s+/).sort());
});

describeWithUpstream("beside upstream's policy", (upstream) => {
  const reference = (file) => JSON.parse(readFileSync(join(upstream, "iam", file), "utf8"));
  const grants = ({ Statement }) =>
    Statement.flatMap(({ Action, Resource, Condition = {} }) =>
      [Action].flat().flatMap((action) =>
        [Resource].flat().map((resource) => ({
          action,
          resource,
          conditions: Object.values(Condition).flatMap((tests) => Object.keys(tests as object)),
        })),
      ),
    );

  test.each([
    [`${LBC}-3.5.0/iam_policy.json`, LBC, {}],
    [`${LBC}-3.5.0/iam_policy_cn.json`, LBC, { partition: "aws-cn" }],
    [`${LBC}-3.5.0/iam_policy_us-gov.json`, LBC, { partition: "aws-us-gov" }],
    [`${EBS}-1.64.0/AmazonEBSCSIDriverPolicyV2.json`, EBS, { existing: true }],
    [`${EBS}-1.64.0/AmazonEBSCSIDriverEKSClusterScopedPolicy.json`, EBS, {}],
  ])("%s: the same actions, on its resources, under its condition keys", (file, name, cluster) => {
    const [ours, theirs] = [policyOf(name, {}, cluster), reference(file)];
    expect(actionsOf(ours)).toEqual(actionsOf(theirs));

    const meets = (a, b) => a.action === b.action && (a.resource === b.resource || b.resource === "*");
    expect(grants(theirs).filter((wanted) => !grants(ours).some((given) => meets(given, wanted)))).toEqual([]);
    const wider = grants(ours).filter(
      (given) =>
        !grants(theirs).some(
          (limit) => meets(given, limit) && limit.conditions.every((key) => given.conditions.includes(key)),
        ),
    );
    // Karpenter's nodes carry neither of the tags that the cluster-scoped policy knows.
    expect(wider.filter(({ conditions }) => conditions[0] !== "ec2:ResourceTag/kubernetes.io/cluster/shop")).toEqual(
      [],
    );
  });
});

test.each(VARIANTS)(
  "%s with %j fits an inline policy under the longest name, and names no other partition",
  (name, options) => {
    const cluster = { name: "n".repeat(100), partition: "aws-us-gov", region: "us-gov-west-1" };
    const policy = policyOf(
      name,
      { ...options, ...("kmsKeyArn" in options && { kmsKeyArn: KEY.replace("aws", "aws-us-gov") }) },
      cluster,
    );
    expect(policySize(policy)).toBeLessThan(INLINE_POLICY_LIMIT * 0.7);
    expect(JSON.stringify(policy)).not.toContain("arn:aws:");
  },
);

describe("a role is limited to what its settings name", () => {
  const velero = { bucket: "backups" };
  const stream = (group) => arn("logs", `log-group:${group}:log-stream:web`);
  const tags = (cluster, more = {}) => ({ [`aws:ResourceTag/kubernetes.io/cluster/${cluster}`]: "owned", ...more });
  const backup = { "aws:ResourceTag/velero.io/backup": "nightly" };
  const [volume, snapshot] = [arn("ec2", "volume/vol-1"), "arn:aws:ec2:eu-west-1::snapshot/snap-1"];

  // prettier-ignore
  test.each([
    ["aws-for-fluent-bit", {}, "logs:PutLogEvents", [stream("/aws/eks/shop/containers")], [stream("/aws/eks/shop/cluster")]],
    ["aws-for-fluent-bit", { logGroup: "apps" }, "logs:CreateLogGroup", [arn("logs", "log-group:apps")], [arn("logs", "log-group:apps-2")]],
    ["keda", { queues: [arn("sqs", "jobs-*")] }, "sqs:GetQueueAttributes", [arn("sqs", "jobs-1")], [arn("sqs", "orders")]],
    ["velero", velero, "s3:DeleteObject", ["arn:aws:s3:::backups/shop/backups/a"], ["arn:aws:s3:::backups/shop-2/backups/a"]],
    ["velero", velero, "ec2:CreateSnapshot", [volume, tags("shop")], [volume, tags("other")]],
    ["velero", velero, "ec2:DeleteSnapshot", [snapshot, tags("shop", backup)], [snapshot, tags("shop")]],
    ["velero", velero, "ec2:DeleteSnapshot", [snapshot, tags("shop", backup)], [snapshot, tags("other", backup)]],
    ["velero", { ...velero, volumeScope: "account" }, "ec2:CreateVolume", [snapshot, tags("other", backup)], [snapshot, tags("other")]],
  ])("%s with %j, for %s", async (name, options, action, allowed, denied) => {
    const policy = policyOf(name, options);
    expect(await allows(policy, action, allowed[0], allowed[1])).toBe(true);
    expect(await allows(policy, action, denied[0], denied[1])).toBe(false);
  });
});
