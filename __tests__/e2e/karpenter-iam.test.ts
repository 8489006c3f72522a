// The controller's policy as the real module writes it, put to a policy simulator.
import { runSimulation } from "@cloud-copilot/iam-simulate";
import { TAKEN_SIDS } from "../../constructs/karpenter/rules/duplicate-sid";
import { INLINE_POLICY_LIMIT } from "../../constructs/aws/fields";
import { policySize } from "../../constructs/aws/iam/policy";
import { karpenterSchema } from "../../constructs/karpenter/schema";
import { controllerPolicySize } from "../../constructs/karpenter/permissions";
import { ACCOUNT, needs, Project, startAws, startKubernetes } from "./rig";

const SOURCES = ["modules/karpenter-21_11_0", "modules/karpenter-21_19_0"];

needs({ sources: SOURCES }).describe("Karpenter's roles, from the real module", () => {
  describe.each([
    { name: "shop", region: "eu-west-1", partition: "aws", moduleVersion: "21.19.0" },
    { name: "c".repeat(100), region: "us-gov-west-1", partition: "aws-us-gov", moduleVersion: "21.19.0" },
    { name: "shop", region: "cn-northwest-1", partition: "aws-cn", moduleVersion: "21.11.0" },
  ])("in $region with module $moduleVersion", ({ name, region, partition, moduleVersion }) => {
    const arn = (service, resource) => `arn:${partition}:${service}:${region}:${ACCOUNT}:${resource}`;
    const ec2 = partition === "aws-cn" ? "ec2.amazonaws.com.cn" : "ec2.amazonaws.com";
    const karpenter = { moduleVersion, interruptionQueue: "events" };
    let policy, nodeRole;

    beforeAll(async () => {
      const aws = await startAws();
      await aws.createCluster(name, region, await startKubernetes({ controllers: false }));
      await aws.cli(region, "sqs", "create-queue", "--queue-name", "events");
      const project = await new Project({ env: aws.env }).synth({
        version: 1,
        clusters: {
          [name]: { kind: "eks", existing: true, region, kubernetesVersion: "1.34", auth: "token", karpenter },
        },
      });
      const terraform = project.stack(`${name}-addons`);
      await terraform.run(["apply", "-auto-approve", "-target=module.karpenter"]);
      const { resources } = JSON.parse((await terraform.run(["state", "pull"])).stdout);
      const made = (type, label) =>
        resources.find((one) => one.type === type && one.name === label).instances[0].attributes;
      policy = JSON.parse(made("aws_iam_role_policy", "controller").policy);
      nodeRole = made("aws_iam_role", "node");
    });

    async function decision(action, resource, context = {}) {
      const result = await runSimulation(
        {
          identityPolicies: [{ name: "controller", policy }],
          serviceControlPolicies: [],
          resourceControlPolicies: [],
          request: {
            principal: `arn:${partition}:iam::${ACCOUNT}:role/controller`,
            action,
            resource: { resource, accountId: ACCOUNT },
            contextVariables: { "aws:RequestedRegion": region, ...context },
          },
        },
        {},
      );
      return result.resultType === "error" ? result.errors : result.overallResult;
    }

    const linkedRole = (service, role) => [
      `arn:${partition}:iam::${ACCOUNT}:role/aws-service-role/${service}.amazonaws.com/AWSServiceRoleFor${role}`,
      { "iam:AWSServiceName": `${service}.amazonaws.com` },
    ];
    const tagged = (kind, cluster) => ({
      [`aws:${kind}Tag/kubernetes.io/cluster/${cluster}`]: "owned",
      [`aws:${kind}Tag/eks:eks-cluster-name`]: cluster,
      [`aws:${kind}Tag/karpenter.sh/nodepool`]: "spot",
    });

    test.each(
      [
        ["sqs:ReceiveMessage", arn("sqs", "events")],
        ["sqs:DeleteMessage", arn("sqs", "events")],
        ["sqs:GetQueueUrl", arn("sqs", "events")],
        ["ec2:DescribeInstanceStatus", "*"],
        ["ec2:DescribePlacementGroups", "*"],
        ["ec2:DescribeInstanceTypes", "*"],
        ["ec2:CreateFleet", arn("ec2", "placement-group/a")],
        ["ec2:CreateFleet", arn("ec2", "fleet/a"), tagged("Request", name)],
        ["ec2:RunInstances", arn("ec2", "instance/i-1"), tagged("Request", name)],
        ["ec2:TerminateInstances", arn("ec2", "instance/i-1"), tagged("Resource", name)],
        ["eks:DescribeCluster", arn("eks", `cluster/${name}`)],
        ["pricing:GetProducts", "*"],
        ["iam:ListInstanceProfiles", "*"],
        ["iam:CreateServiceLinkedRole", ...linkedRole("spot", "EC2Spot")],
      ].map(([action, resource, context]) => ({ action, resource, context })),
    )("$action is allowed", async ({ action, resource, context }) => {
      expect(await decision(action, resource, context)).toBe("Allowed");
    });

    test.each([
      { what: "another cluster's queue", action: "sqs:ReceiveMessage", resource: arn("sqs", "other") },
      { what: "sending to its own queue", action: "sqs:SendMessage", resource: arn("sqs", "events") },
      {
        what: "another service's role",
        action: "iam:CreateServiceLinkedRole",
        resource: linkedRole("ecs", "ECS")[0],
        context: linkedRole("ecs", "ECS")[1],
      },
      {
        what: "another cluster's instance",
        action: "ec2:TerminateInstances",
        resource: arn("ec2", "instance/i-1"),
        context: tagged("Resource", "other"),
      },
      {
        what: "launching for another cluster",
        action: "ec2:RunInstances",
        resource: arn("ec2", "instance/i-1"),
        context: tagged("Request", "other"),
      },
      {
        what: "reading another region",
        action: "ec2:DescribeInstanceStatus",
        resource: "*",
        context: { "aws:RequestedRegion": "us-east-1" },
      },
    ])("$what is denied", async ({ action, resource, context }) => {
      expect(await decision(action, resource, context)).toBe("ImplicitlyDenied");
    });

    test("only the node role may be passed, and this partition's EC2 may assume it", async () => {
      const [{ Principal }] = JSON.parse(nodeRole.assume_role_policy).Statement;
      const context = { "iam:PassedToService": Principal.Service };
      expect([ec2, "ec2.amazonaws.com"]).toContain(Principal.Service);
      expect(await decision("iam:PassRole", nodeRole.arn, context)).toBe("Allowed");
      expect(await decision("iam:PassRole", `arn:${partition}:iam::${ACCOUNT}:role/admin`, context)).toBe(
        "ImplicitlyDenied",
      );
    });

    test("every ARN is in the partition, and every statement's ID is one that users are kept from", () => {
      expect(new Set(JSON.stringify(policy).match(/arn:[a-z-]+/g))).toEqual(new Set([`arn:${partition}`]));
      expect(TAKEN_SIDS).toEqual(expect.arrayContaining(policy.Statement.map(({ Sid }) => Sid)));
    });

    test("the policy fits, and synth knows its size to within 30 characters", () => {
      const spec = karpenterSchema.parse({ moduleVersion, interruptionQueue: { name: "events" } });
      expect(policySize(policy)).toBeLessThan(INLINE_POLICY_LIMIT);
      expect(
        Math.abs(controllerPolicySize(spec, { name, region, kubernetesVersion: "1.34" }) - policySize(policy)),
      ).toBeLessThanOrEqual(30);
    });
  });
});
