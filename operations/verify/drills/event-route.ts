// The way of an interruption from EC2 to Karpenter: an EventBridge rule, its target, and the queue.
import { randomUUID } from "node:crypto";
import { INTERRUPTION_EVENTS } from "../../../constructs/aws/queue/schema";
import { isMap, quote, type AnyMap } from "../../../constructs/core";
import { mapFew } from "../../../constructs/terraform/recovery";
import type { AwsCli } from "../../live/program";
import { Stop } from "./drill";

export interface Queue {
  readonly url: string;
  readonly arn: string;
  readonly policy?: string;
}

export interface Route {
  /** The rules that deliver a Spot interruption warning to the queue. */
  readonly rules: readonly string[];
  /** The other events that make Karpenter drain a node, and that would not arrive. */
  readonly warnings: readonly string[];
}

interface Target {
  readonly Arn: string;
  readonly RoleArn?: string;
  readonly Input?: string;
  readonly InputPath?: string;
  readonly InputTransformer?: unknown;
}

interface Rule {
  readonly name: string;
  readonly pattern: string;
  /** Why an event that matches would still not reach Karpenter. */
  readonly fault?: string;
}

const SAMPLE_INSTANCE = "i-0123456789abcdef0";

/** By the keys of `INTERRUPTION_EVENTS`, the `detail` that Karpenter acts on. */
const DETAILS = {
  spot: (id: string) => ({ "instance-id": id, "instance-action": "terminate" }),
  "state-change": (id: string) => ({ "instance-id": id, state: "terminated" }),
  health: (id: string) => ({
    service: "EC2",
    eventTypeCategory: "scheduledChange",
    affectedEntities: [{ entityValue: id }],
  }),
};

/** An event as AWS sends it about an instance in the queue's account and region. */
export function eventAbout(kind: keyof typeof DETAILS, instanceId: string, queue: Queue): AnyMap {
  const [, partition, , region, account] = queue.arn.split(":");
  return {
    version: "0",
    id: randomUUID(),
    "detail-type": INTERRUPTION_EVENTS[kind]["detail-type"][0],
    source: INTERRUPTION_EVENTS[kind].source[0],
    account,
    time: new Date().toISOString().replace(/\.\d+/, ""),
    region,
    resources: [`arn:${partition}:ec2:${region}:${account}:instance/${instanceId}`],
    detail: DETAILS[kind](instanceId),
  };
}

/** Finds a queue by its name, as Karpenter does. */
export async function findQueue(aws: AwsCli, name: string): Promise<Queue> {
  const { QueueUrl: url } = await aws<{ QueueUrl: string }>("sqs get-queue-url", { QueueName: name });
  if (url === undefined) {
    throw new Stop([`Karpenter reads the queue ${quote(name)}, and these AWS credentials find none of that name.`]);
  }
  const input = { QueueUrl: url, AttributeNames: ["All"] };
  const { Attributes } = await aws<{ Attributes: { QueueArn: string; Policy?: string } }>(
    "sqs get-queue-attributes",
    input,
  );
  return { url, arn: Attributes?.QueueArn ?? "", policy: Attributes?.Policy };
}

/** Checks the live rules of the default bus, where AWS's own events arrive. It stops if a Spot warning would be lost. */
export async function checkRoute(aws: AwsCli, queue: Queue): Promise<Route> {
  const { RuleNames = [] } = await aws<{ RuleNames: string[] }>("events list-rule-names-by-target", {
    TargetArn: queue.arn,
  });
  const rules = await mapFew(RuleNames, async (name) => [await readRule(aws, name, queue)]);

  const routeOf = async (kind: keyof typeof DETAILS): Promise<{ names: string[]; faults: string[] }> => {
    const event = eventAbout(kind, SAMPLE_INSTANCE, queue);
    const matching = await mapFew(rules, async (rule) => ((await matches(aws, rule.pattern, event)) ? [rule] : []));
    const names = matching.filter(({ fault }) => fault === undefined).map(({ name }) => name);
    const lost = `No EventBridge rule delivers ${quote(event["detail-type"])} to ${queue.arn}.`;
    return {
      names,
      faults:
        names.length > 0
          ? []
          : [lost, ...matching.map(({ name, fault }) => `The rule ${name} matches it, but ${fault}.`)],
    };
  };
  const spot = await routeOf("spot");
  if (spot.faults.length > 0) throw new Stop(spot.faults);
  const others = [await routeOf("state-change"), await routeOf("health")];
  return { rules: spot.names, warnings: others.flatMap(({ faults }) => faults) };
}

async function readRule(aws: AwsCli, name: string, queue: Queue): Promise<Rule> {
  const { State, EventPattern: pattern = "" } = await aws<{ State: string; EventPattern: string }>(
    "events describe-rule",
    { Name: name },
  );
  const { Targets = [] } = await aws<{ Targets: Target[] }>("events list-targets-by-rule", { Rule: name });
  const whole = Targets.filter(
    ({ Arn, Input, InputPath = "$", InputTransformer }) =>
      Arn === queue.arn && !Input && InputPath === "$" && !InputTransformer,
  );
  if (!State?.startsWith("ENABLED")) return { name, pattern, fault: "it is disabled" };
  if (whole.length === 0)
    return { name, pattern, fault: "its target rewrites the event, which Karpenter then cannot read" };
  const maySend = whole.some(({ RoleArn }) => RoleArn) || admitsEventBridge(queue);
  return { name, pattern, fault: maySend ? undefined : "the queue's policy does not let events.amazonaws.com send" };
}

/** Whether any statement is meant for EventBridge. Its conditions are not judged. */
function admitsEventBridge({ policy = "{}" }: Queue): boolean {
  const { Statement = [] } = JSON.parse(policy) as { Statement?: AnyMap | AnyMap[] };
  return [Statement]
    .flat()
    .some(
      ({ Effect, Principal, Action }) =>
        Effect === "Allow" &&
        /"(events\.amazonaws\.com[^"]*|\*)"/.test(JSON.stringify(Principal)) &&
        /"(sqs:)?(SendMessage|\w*\*)"/i.test(JSON.stringify(Action)),
    );
}

/** Each call to AWS costs a process, so only a pattern with operators, such as `prefix`, is left to EventBridge. */
async function matches(aws: AwsCli, pattern: string, event: AnyMap): Promise<boolean> {
  // A rule on a schedule has none.
  if (pattern === "") return false;
  const fields = Object.entries(JSON.parse(pattern) as AnyMap);
  const isPlain = ([key, values]: [string, unknown]): boolean =>
    typeof event[key] === "string" && Array.isArray(values) && !values.some(isMap);
  if (fields.filter(isPlain).some(([key, values]) => !(values as unknown[]).includes(event[key]))) return false;
  if (fields.every(isPlain)) return true;
  const input = { EventPattern: pattern, Event: JSON.stringify(event) };
  return (await aws<{ Result: boolean }>("events test-event-pattern", input)).Result === true;
}
