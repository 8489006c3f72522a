// A cluster's whole life under the two roles of `--bootstrap`, as Terraform Cloud runs it: one role plans, and the other
// applies the saved plan. moto enforces no policy, so each call is put to the policy simulator afterwards.
import { parse } from "yaml";
import { type Check, checksOf, isWrite, refused } from "./bootstrap/authorization";
import { roleOfRun, synthBootstrap } from "./bootstrap/stacks";
import {
  ACCOUNT,
  awsInventory,
  needs,
  Project,
  readExample,
  run,
  startAws,
  startKubernetes,
  type Terraform,
  upload,
} from "./rig";
import { policiesOf } from "./rig/role-policies";

const CHARTS = ["karpenter-1.14.1", "karpenter-crd-1.14.1", "aws-load-balancer-controller-3.5.0"];
const realSources = needs({ sources: ["modules/karpenter-21_19_0", ...CHARTS.map((chart) => `charts/${chart}`)] });

const actionsIn = (checks: Check[]) => [...new Set(checks.map(({ action }) => action))].sort();

async function deployAndDestroy() {
  const [aws, cluster] = await Promise.all([startAws(), startKubernetes()]);
  aws.attach("shop", cluster);
  await aws.admitViewers("shop", cluster);

  const example = { ...parse(readExample("karpenter-new-cluster.yaml")).clusters.shop, accountId: ACCOUNT };
  // Each of these settings brings in resource types that the example lacks.
  const shop = {
    ...example,
    network: { ...example.network, podCidr: "100.64.0.0/16", flowLogsBucketArn: "arn:aws:s3:::flow-logs" },
    endpoint: { privateCidrs: ["10.0.0.0/8"] },
    fargateProfiles: { previews: { selectors: [{ namespace: "preview" }] } },
    karpenter: { ...example.karpenter, interruptionQueue: { ageAlarm: {} } },
    addons: { "aws-load-balancer-controller": {} },
  };
  await aws.call("us-east-1", "s3", "PUT /flow-logs");
  const project = await new Project().synth({
    version: 1,
    backend: { cloud: { organization: "example-org", bootstrap: {} } },
    clusters: { shop, other: example },
  });
  const [workspaces, account] = Object.values(await synthBootstrap(project, aws.env));
  await account.apply();
  const inventory = () => awsInventory(aws, example.region);
  const initial = await inventory();

  const [planEnv, applyEnv] = await Promise.all(
    (["plan", "apply"] as const).map((phase) => aws.envAs(roleOfRun(workspaces, "shop-infra", phase))),
  );
  const stacks = ["shop-infra", "shop-addons"].map((name) => upload(project.stack(name), planEnv));
  const planAndApply = async (stack: Terraform, ...args: string[]) => {
    await stack.run(["plan", "-no-color", "-parallelism=30", "-out=plan", ...args]);
    await stack.run(["apply", "-no-color", "-parallelism=30", "plan"], { env: applyEnv });
  };
  const drift: string[] = [];
  for (const stack of stacks) await planAndApply(stack);
  for (const stack of stacks) drift.push(await stack.drift());

  const mayWrite = async (env) => {
    const { stdout } = await run("aws", ["eks", "get-token", "--cluster-name=shop", `--region=${example.region}`], {
      env,
    });
    const KUBECONFIG = cluster.writeKubeconfig({ token: JSON.parse(stdout).status.token });
    const answer = await cluster.kubectl(["auth", "can-i", "create", "secrets"], {
      env: { KUBECONFIG },
      allowFailure: true,
    });
    return answer.stdout.trim();
  };
  const writesSecrets = { plan: await mayWrite(planEnv), apply: await mayWrite(applyEnv) };

  for (const stack of stacks.toReversed()) await planAndApply(stack, "-destroy");
  const left = (await inventory()).filter((line) => !initial.includes(line));

  const policies = (stack, phase) => policiesOf(aws, roleOfRun(workspaces, stack, phase));
  const checksUnder = ({ AWS_ACCESS_KEY_ID }) =>
    checksOf(
      aws.calls.filter(({ accessKey }) => accessKey === AWS_ACCESS_KEY_ID),
      aws.calls,
    );
  return {
    ...{ drift, left, writesSecrets },
    plan: { checks: checksUnder(planEnv), policies: await policies("shop-infra", "plan") },
    apply: { checks: checksUnder(applyEnv), policies: await policies("shop-infra", "apply") },
    otherPolicies: await policies("other-infra", "apply"),
  };
}

realSources.describe("a cluster with Karpenter and an add-on, under its two roles", () => {
  let life: Awaited<ReturnType<typeof deployAndDestroy>>;
  beforeAll(async () => {
    life = await deployAndDestroy();
  });

  test("settles, and leaves nothing", () => {
    expect([life.drift, life.left]).toEqual([["", ""], []]);
  });

  test("the plan role may make every call of the plans", async () => {
    const { checks, policies } = life.plan;
    expect(actionsIn(checks)).toEqual(expect.arrayContaining(["eks:DescribeCluster", "sqs:GetQueueAttributes"]));
    expect(await refused(checks, policies)).toEqual([]);
  });

  test("the apply role may make every call of the applies", async () => {
    const { checks, policies } = life.apply;
    expect(actionsIn(checks)).toEqual(expect.arrayContaining(["eks:CreateCluster", "iam:PassRole", "sqs:DeleteQueue"]));
    expect(await refused(checks, policies)).toEqual([]);
  });

  test("the plan role may make none of the writes, on AWS or in the cluster", async () => {
    const writes = life.apply.checks.filter(isWrite);
    expect(writes.length).toBeGreaterThan(50);
    expect(await refused(writes, life.plan.policies)).toEqual(writes);
    expect(life.writesSecrets).toEqual({ plan: "no", apply: "yes" });
  });

  test("another cluster's apply role may not change this cluster, its roles, its queue or its rules", async () => {
    const named = life.apply.checks.filter(
      (check) => isWrite(check) && check.resource.includes("shop") && check.action !== "iam:PassRole",
    );
    expect(actionsIn(named)).toEqual(
      expect.arrayContaining(["eks:DeleteCluster", "events:DeleteRule", "iam:PutRolePolicy", "sqs:DeleteQueue"]),
    );
    expect(await refused(named, life.otherPolicies)).toEqual(named);
  });

  test.each(["ec2:CreateNatGateway", "iam:PassRole", "sqs:TagQueue"])(
    "a policy without %s is caught",
    async (action) => {
      const lacking = JSON.parse(JSON.stringify(life.apply.policies).replaceAll(`"${action}"`, '"sqs:ListQueues"'));
      expect(actionsIn(await refused(life.apply.checks, lacking))).toEqual([action]);
    },
  );
});
