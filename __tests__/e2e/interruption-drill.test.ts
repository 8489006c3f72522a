// `keelson verify --interruption-test` against the real Karpenter controller.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { INTERRUPTION_EVENTS } from "../../constructs/aws/queue/schema";
import { ACCOUNT, keelson, tempFolder } from "./rig";
import { conditionOf, KARPENTER_VERSION, needsKarpenter, startKarpenter, workloadOn } from "./rig/karpenter";

const REGION = "us-east-1";
const QUEUE = `arn:aws:sqs:${REGION}:${ACCOUNT}:blog-karpenter`;
const selector = [{ tags: { "karpenter.sh/discovery": "blog" } }];
const nodeClasses = {
  default: {
    amiSelectorTerms: [{ alias: "al2023@latest" }],
    subnetSelectorTerms: selector,
    securityGroupSelectorTerms: selector,
  },
};
const requirements = [
  { key: "karpenter.sh/capacity-type", operator: "In", values: ["spot"] },
  { key: "node.kubernetes.io/instance-type", operator: "In", values: ["m5.large", "c5.large"] },
];
const nodePools = { default: { template: { spec: { nodeClassRef: { name: "default" }, requirements } } } };

needsKarpenter().describe("the interruption drill", () => {
  let site: Awaited<ReturnType<typeof startKarpenter>>;
  let args: string[];
  let bystander: string;

  const claims = async () => (await site.controller.list("nodeclaims")).map(({ metadata }) => metadata.name);
  const pools = async () => (await site.controller.list("nodepools")).map(({ metadata }) => metadata.name);
  const events = (action: string, input: object) => site.aws.call(REGION, "events", `AWSEvents.${action}`, input);

  async function drill(options = {}) {
    const { status, stdout } = await keelson(args, { env: site.aws.env, allowFailure: true, ...options });
    return { exit: status, ...JSON.parse(stdout).interruptionTest };
  }

  beforeAll(async () => {
    site = await startKarpenter({ name: "blog", region: REGION });
    await site.apply({ nodePools, nodeClasses });
    await site.cluster.apply([workloadOn("default")]);
    const isUp = (claim) => conditionOf(claim, "Registered")?.status === "True";
    await site.controller.waitFor("a node for another workload", async () =>
      (await site.controller.list("nodeclaims")).some(isUp),
    );
    [bystander] = await claims();

    const { QueueUrl } = await site.aws.call(REGION, "sqs", "AmazonSQS.GetQueueUrl", { QueueName: site.queueName });
    const Statement = [
      { Effect: "Allow", Principal: { Service: "events.amazonaws.com" }, Action: "sqs:SendMessage", Resource: QUEUE },
    ];
    await site.aws.call(REGION, "sqs", "AmazonSQS.SetQueueAttributes", {
      QueueUrl,
      Attributes: { Policy: JSON.stringify({ Statement }) },
    });
    await events("PutRule", { Name: "spot", EventPattern: JSON.stringify(INTERRUPTION_EVENTS.spot) });

    const karpenter = { version: KARPENTER_VERSION, replicas: 1, nodePools, nodeClasses };
    const blog = { kind: "eks", existing: true, region: REGION, kubernetesVersion: "1.34", karpenter };
    const file = join(tempFolder("drill"), "fleet.json");
    writeFileSync(file, JSON.stringify({ version: 1, clusters: { blog } }));
    const kubeconfig = site.cluster.writeKubeconfig({ context: "blog" });
    args = [
      "verify",
      file,
      "blog",
      "--kubeconfig",
      kubeconfig,
      "--interruption-test",
      "--timeout",
      "4m",
      "--format",
      "json",
    ];
  });

  test("launches nothing while the rule targets another queue", async () => {
    await events("PutTargets", { Rule: "spot", Targets: [{ Id: "queue", Arn: `${QUEUE}-old` }] });
    expect(await drill()).toMatchObject({
      exit: 1,
      status: "failed",
      queue: QUEUE,
      node: null,
      reasons: [expect.stringContaining("No EventBridge rule")],
    });
    expect(await pools()).toEqual(["default"]);
  });

  test("has its own node drained and replaced, and no other", async () => {
    await events("PutTargets", { Rule: "spot", Targets: [{ Id: "queue", Arn: QUEUE }] });
    const result = await drill();
    expect(result).toMatchObject({ status: "passed", reasons: [], rules: ["spot"], cleanedUp: true });
    expect(result.replacement).not.toBe(result.node);
    expect(result.replacedSeconds).toBeGreaterThan(0);
    expect(result.replacedSeconds).toBeGreaterThanOrEqual(result.drainedSeconds);
    expect(
      site.controller.log.split("\n").filter((line) => line.includes("initiating delete from interruption message")),
    ).toEqual([expect.stringMatching(new RegExp(`spot_interrupted.*${result.namespace}`))]);
    expect([await pools(), await claims()]).toEqual([["default"], [bystander]]);
  });

  test("leaves no node after Ctrl-C", async () => {
    const stop = new AbortController();
    const running = drill({ signal: stop.signal });
    await site.controller.waitFor("the drill's NodeClaim", async () => (await claims()).length > 1);
    stop.abort("SIGINT");
    expect(await running).toMatchObject({ exit: 130, status: "interrupted", cleanedUp: true });
    await site.controller.waitFor("its nodes to go", async () => (await claims()).length === 1);
    expect([await pools(), await claims()]).toEqual([["default"], [bystander]]);
  });
});
