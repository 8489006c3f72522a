// What must hold of a deployed cluster whose controller is the real one. Each step builds on those before it.
import { setTimeout as sleep } from "node:timers/promises";
import { keelson } from "../rig";
import { elements } from "../rig/aws-call";
import { workloadOn } from "../rig/karpenter";
import { compareDrift } from "./drift";
import { type Deployed, deployExample } from "./scenario";

const firstPool = ({ settings }: Deployed) => Object.keys(settings.karpenter.nodePools)[0]!;
const instanceOf = ({ status }) => status.providerID.split("/").at(-1);
const instancesOf = async (run: Deployed) => (await run.inventory()).filter((line) => line.startsWith("ec2 i-"));

async function verify({ project, name, cluster, aws }: Deployed, flag: string) {
  const args = ["verify", project.fleetFile, name, "--kubeconfig", cluster.kubeconfig, flag, "--format", "json"];
  return JSON.parse((await keelson(args, { env: aws.env })).stdout);
}

/** The subnets that nodes belong in: all of an existing cluster's, and of a new VPC's those that route through NAT. */
async function nodeSubnets({ aws, region, name, settings }: Deployed) {
  if (settings.existing)
    return (await aws.call(region, "eks", `GET /clusters/${name}`)).cluster.resourcesVpcConfig.subnetIds;
  const tables: string = await aws.call(region, "ec2", "DescribeRouteTables");
  const subnets = tables
    .split(/<routeTableId>[^<]*<\/routeTableId>\s*<vpcId>/)
    .filter((table) => table.includes("<natGatewayId>"))
    .flatMap((table) => elements("subnetId", table));
  expect(subnets).toHaveLength(settings.network.zones.length);
  return subnets;
}

export async function expectReady(run: Deployed) {
  const { aws, region, name, controller } = run;
  await controller.untilReady();
  expect((await controller.list("nodepools")).map(({ metadata }) => metadata.name)).toEqual([firstPool(run)]);

  const [{ status }] = await controller.list("ec2nodeclasses");
  const { resourcesVpcConfig } = (await aws.call(region, "eks", `GET /clusters/${name}`)).cluster;
  const outputs = await run.addons.outputs();
  expect(status.subnets.map(({ id }) => id).sort()).toEqual((await nodeSubnets(run)).sort());
  expect(status.securityGroups.map(({ id }) => id)).toEqual([resourcesVpcConfig.clusterSecurityGroupId]);
  expect(status.amis.map((image) => image.name)).toEqual(
    expect.arrayContaining(["x86_64", "arm64"].map((arch) => expect.stringContaining(`al2023-${arch}-standard-`))),
  );
  const { roles } = await controller.front.permissions.profile(status.instanceProfile);
  expect(roles.map((arn) => arn.split("/").at(-1))).toEqual([outputs.karpenter_node_role_name]);
  expect(controller.front.permissions.roleArn).toBe(outputs.karpenter_controller_role_arn);
}

export async function expectScaleTest(run: Deployed) {
  const { scaleTest } = await verify(run, "--scale-test");
  expect(scaleTest).toMatchObject({ status: "passed", cleanedUp: true });
  expect(scaleTest.nodes).not.toEqual([]);
  expect(scaleTest.nodes.map((node) => run.controller.front.launched.get(node)?.capacityType)).toEqual(
    scaleTest.nodes.map(() => "spot"),
  );
  expect(await instancesOf(run)).toEqual([]);
}

export async function expectInterruption(run: Deployed) {
  const { cluster, controller } = run;
  const pool = firstPool(run);
  const nodeOfPod = async () => {
    const { body } = await cluster.request(
      "GET",
      `/api/v1/pods?labelSelector=pool=${pool}&fieldSelector=status.phase=Running`,
    );
    return body.items.find(({ metadata }) => !metadata.deletionTimestamp)?.spec.nodeName;
  };
  await cluster.apply([workloadOn(pool)]);
  const node = await controller.waitFor("the pod to run", nodeOfPod);
  const claimOfNode = async () => (await controller.list("nodeclaims")).find(({ status }) => status?.nodeName === node);
  const instance = instanceOf(await controller.waitFor("the node's NodeClaim", claimOfNode));

  await controller.putEvent("EC2 Instance Rebalance Recommendation", { "instance-id": instance });
  const reports = "/api/v1/events?fieldSelector=reason=SpotRebalanceRecommendation";
  await controller.waitFor(
    "the recommendation to be read",
    async () => (await cluster.request("GET", reports)).body.items[0],
  );
  await sleep(5000);
  expect((await claimOfNode()).metadata.deletionTimestamp).toBeUndefined();
  expect(await nodeOfPod()).toBe(node);

  await controller.putEvent("EC2 Spot Instance Interruption Warning", {
    "instance-id": instance,
    "instance-action": "terminate",
  });
  await controller.waitFor("the pod to move", async () => ![node, undefined].includes(await nodeOfPod()));
  await controller.waitFor("the NodeClaim to go", async () => !(await claimOfNode()));
  const { body } = await cluster.request("GET", "/api/v1/events");
  expect(body.items.map(({ reason }) => reason)).toEqual(expect.arrayContaining(["SpotInterrupted", "Evicted"]));
  expect((await cluster.request("GET", `/api/v1/nodes/${node}`)).status).toBe(404);
  expect(await instancesOf(run)).toEqual([`ec2 ${await nodeOfPod()}`]);
}

export async function expectDriftToAgree(run: Deployed) {
  const answers = await compareDrift(run);
  expect(answers.filter(({ controller, diff }) => !controller !== !diff)).toEqual([]);
  expect(answers.length).toBeGreaterThanOrEqual(25);
  const drifted = answers.filter(({ controller }) => controller).length;
  expect(Math.min(drifted, answers.length - drifted)).toBeGreaterThanOrEqual(5);
}

export async function expectDestroy(run: Deployed) {
  expect(await run.inventory()).toEqual(
    expect.arrayContaining([/^ec2 i-/, /^ec2 lt-/, /^iam instance-profile/].map((line) => expect.stringMatching(line))),
  );
  await run.project.destroy();
  // The workloads are the test's own, and kept the nodes busy to the end.
  await run.cluster.request("DELETE", "/apis/apps/v1/namespaces/default/deployments");
  // The account had never used Spot. The role that EC2 made for it is the account's, and stays.
  const left = await run.inventory();
  const spotRoles = left.filter((line) => line.includes("role/aws-service-role/spot.amazonaws.com/"));
  expect(spotRoles).toHaveLength(1);
  expect(left.filter((line) => !spotRoles.includes(line))).toEqual(run.initialInventory);
}

export async function expectPermitted({ controller }: Deployed) {
  const { denied, allowed } = controller.front.permissions;
  expect(denied).toEqual([]);
  expect([...allowed]).toEqual(
    expect.arrayContaining([
      ...[
        "ec2:CreateFleet",
        "ec2:RunInstances",
        "ec2:CreateTags",
        "ec2:TerminateInstances",
        "ec2:DescribeInstanceStatus",
      ],
      ...["ec2:CreateLaunchTemplate", "ec2:DeleteLaunchTemplate", "sqs:ReceiveMessage", "sqs:DeleteMessage"],
      ...["iam:CreateInstanceProfile", "iam:PassRole", "iam:DeleteInstanceProfile", "ssm:GetParameter"],
    ]),
  );
}

/** The tests of one example. */
export function testExample(example: string) {
  let run: Deployed;
  beforeAll(async () => {
    run = await deployExample(example);
  });

  test("the class and the pool are Ready, with the subnets, security group, role and image meant", () =>
    expectReady(run));
  test("verify --scale-test passes on Spot nodes", () => expectScaleTest(run));
  test("a Spot interruption warning drains and replaces a node, and a rebalance recommendation does not", () =>
    expectInterruption(run));
  test("diff says rolls-nodes exactly where the controller finds drift", () => expectDriftToAgree(run));
  test("a destroy with nodes running leaves no instance, launch template or instance profile", () =>
    expectDestroy(run));
  test("the controller's policy allowed every call that it made", () => expectPermitted(run));
}
