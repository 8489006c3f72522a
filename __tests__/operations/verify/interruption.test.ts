// The turns that are hard to get on cue. e2e/interruption-drill.test.ts has the real controller.
import { INTERRUPTION_EVENTS } from "../../../constructs/aws/queue/schema";
import { interruptionTest } from "../../../operations/verify/drills/interruption";

const ARN = "arn:aws:sqs:eu-west-1:111122223333:shop";
const pool = {
  apiVersion: "karpenter.sh/v1",
  kind: "NodePool",
  metadata: { name: "main" },
  spec: { replicas: 3, template: {} },
};
const policyFor = (Service) =>
  JSON.stringify({ Statement: { Effect: "Allow", Principal: { Service }, Action: "sqs:SendMessage" } });
const allRules = Object.fromEntries(Object.entries(INTERRUPTION_EVENTS).map(([name, pattern]) => [name, { pattern }]));
const withSpot = (change) => ({ rules: { ...allRules, spot: { ...allRules.spot, ...change } } });

/** Runs the drill on a cluster whose node comes at once, and whose controller ignores the warning. */
async function drill({
  rules = allRules,
  policy = policyFor("events.amazonaws.com"),
  queue = "shop",
  tenants = [],
  answers = {},
} = {}) {
  const [created, deleted, sent] = [[], [], []];
  const aws = async (command, { Name, Rule, MessageBody }) => {
    if (MessageBody) sent.push(JSON.parse(MessageBody));
    const { pattern, State = "ENABLED", target } = rules[Name ?? Rule] ?? {};
    return {
      "sqs get-queue-url": { QueueUrl: "url" },
      "sqs get-queue-attributes": { Attributes: { QueueArn: ARN, Policy: policy } },
      "events list-rule-names-by-target": { RuleNames: Object.keys(rules) },
      "events describe-rule": { State, EventPattern: JSON.stringify(pattern) },
      "events list-targets-by-rule": { Targets: [{ Arn: ARN, ...target }] },
      ...answers,
    }[command];
  };
  const objects = () => ({
    Node: [{ kind: "Node", metadata: { name: "test", labels: { "karpenter.sh/registered": "true" } } }],
    NodeClaim: [
      {
        kind: "NodeClaim",
        metadata: { name: "claim" },
        status: { nodeName: "test", providerID: "aws:///eu-west-1a/i-0abc" },
      },
    ],
    Pod: [
      {
        metadata: { name: "pause", namespace: created[0].metadata.name },
        spec: { nodeName: "test" },
        status: { phase: "Running" },
      },
      ...tenants,
    ],
  });
  const api = {
    list: async ({ kind }) => objects()[kind] ?? [],
    get: async () => pool,
    create: async (object) => created.push(object) && { metadata: { uid: "uid" } },
    patch: async () => {},
    delete: async ({ kind }) => void deleted.push(kind),
  };
  const result = await interruptionTest(api, pool, {
    image: "pause",
    timeout: "0s",
    aws,
    queueName: async () => queue,
  });
  return { ...result, created, deleted, sent };
}

test.each([
  ["the controller reads no queue", { queue: "" }, "reads a queue"],
  ["the queue does not exist", { answers: { "sqs get-queue-url": {} } }, "find none of that name"],
  ["no rule targets the queue", { rules: {} }, "No EventBridge rule delivers"],
  [
    "the pattern is misspelt",
    withSpot({ pattern: { "detail-type": ["EC2 Spot Interruption Warning"] } }),
    "No EventBridge rule",
  ],
  ["the rule is disabled", withSpot({ State: "DISABLED" }), "spot matches it, but it is disabled"],
  ["the target sends only a part", withSpot({ target: { InputPath: "$.detail" } }), "rewrites the event"],
  [
    "the queue keeps EventBridge out",
    { policy: policyFor("sns.amazonaws.com") },
    "does not let events.amazonaws.com send",
  ],
])("launches nothing when %s", async (_, world, reason) => {
  const { status, reasons, created } = await drill(world);
  expect({ status, created }).toEqual({ status: "failed", created: [] });
  expect(reasons.join("\n")).toContain(reason);
});

test.each([
  [true, ["spot"]],
  [false, []],
])("leaves a pattern with an operator to EventBridge, which answers %s", async (Result, rules) => {
  const world = withSpot({ pattern: { source: [{ prefix: "aws." }] } });
  expect(await drill({ ...world, answers: { "events test-event-pattern": { Result } } })).toMatchObject({ rules });
});

test("warns of another event that would not arrive", async () => {
  const { health, ...rules } = allRules;
  expect((await drill({ rules })).warnings).toEqual([`No EventBridge rule delivers "AWS Health Event" to ${ARN}.`]);
});

test("names only its own instance, and cleans up when Karpenter does not act", async () => {
  const { status, reasons, sent, created, deleted } = await drill();
  expect(sent).toMatchObject([{ version: "0", source: "aws.ec2", detail: { "instance-id": "i-0abc" } }]);
  expect([status, reasons[0]]).toEqual(["failed", expect.stringContaining("Karpenter has not acted on the warning")]);
  expect(created[1].spec).not.toHaveProperty("replicas");
  expect(deleted).toEqual(["Deployment", "NodePool", "Namespace"]);
});

test("does not interrupt a node that holds someone else's pod", async () => {
  const { reasons, sent } = await drill({ tenants: [{ metadata: { name: "web", namespace: "shop" } }] });
  expect([sent, reasons]).toEqual([[], [expect.stringContaining("holds shop/web")]]);
});
