// Applies that are killed for real while AWS makes something, and what `keelson recover` does about them.
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { type Aws, awsInventory, keelson, Project, readExample, startAws, type Terraform } from "./rig";

const REGION = "eu-west-1";
const CLUSTER = "aws_eks_cluster.cluster";

const smallFleet = (instanceType = "m7g.large") => ({
  version: 1,
  clusters: {
    shop: {
      kind: "eks",
      region: REGION,
      kubernetesVersion: "1.34",
      network: { cidr: "10.20.0.0/16", zones: ["eu-west-1a", "eu-west-1b"] },
      nodeGroups: { system: { instanceTypes: [instanceType], min: 2, max: 3 } },
    },
  },
});

/** Applies until AWS has carried out a call, whose answer then never comes. */
async function stopAt(aws: Aws, stack: Terraform, isLast, how: "SIGINT" | "SIGKILL", env = {}) {
  const stop = new AbortController();
  aws.onAnswer = (call, reply) => {
    if (!isLast(call)) return reply;
    stop.abort(how);
    return new Promise(() => {});
  };
  const { output } = await stack.apply({ signal: stop.signal, allowFailure: true, env });
  aws.onAnswer = (_, reply) => reply;
  if (!stop.signal.aborted) throw new Error(`The apply ended before that call:\n${output.slice(-4000)}`);
}

/** Makes AWS say that the cluster has this status, to the next few who ask. */
function report(aws: Aws, status: string, times = Infinity) {
  aws.onAnswer = ({ action }, reply) =>
    action === "GET /clusters/shop" && times-- > 0
      ? { ...reply, body: reply.body.toString().replace('"ACTIVE"', JSON.stringify(status)) }
      : reply;
}

const made = (aws: Aws, action: string) => aws.calls.filter((call) => call.action === action).length;
const stored = async (stack: Terraform) =>
  JSON.parse((await stack.run(["state", "pull"])).stdout || "{}").resources ?? [];

test.concurrent("after Ctrl-C in a cluster's creation, and a kill in a node group's replacement", async () => {
  const aws = await startAws();
  const before = await awsInventory(aws, REGION);
  const project = await new Project({ env: aws.env }).synth(smallFleet());
  const infra = project.stack("shop-infra");

  await stopAt(aws, infra, ({ action }) => action === "GET /clusters/shop", "SIGINT");

  report(aws, "CREATING", 3);
  const first = await project.recover();
  expect(first.stderr).toContain(`waiting for the cloud to finish ${CLUSTER}`);
  expect(first.repairs).toContainEqual({ stack: "shop-infra", action: "untaint", address: CLUSTER, id: "shop" });
  await infra.apply();
  expect(made(aws, "DELETE /clusters/shop")).toBe(0);

  await project.synth(smallFleet("m8g.large"));
  await stopAt(aws, infra, ({ action }) => action === "POST /clusters/shop/node-groups", "SIGKILL");
  const { repairs } = await project.recover(["shop-infra"]);
  expect(repairs).toMatchObject([{ action: "import", address: "aws_eks_node_group.cluster_compute_group_system" }]);
  await infra.apply();
  const { nodegroups } = await aws.call(REGION, "eks", "GET /clusters/shop/node-groups");
  expect(nodegroups).toEqual([repairs[0].id.replace("shop:", "")]);
  expect(await infra.drift()).toBe("");

  // Someone else's project, with a cluster of the same name, whose first apply was killed too.
  const twin = await new Project({ env: aws.env }).synth(smallFleet());
  const refused = await twin.recover(["shop-infra", "--since", new Date().toJSON()], { allowFailure: true });
  expect(refused).toMatchObject({ status: 1, repairs: [], problems: [{ rule: "recover/not-ours" }] });
  expect(await stored(twin.stack("shop-infra"))).toEqual([]);

  await infra.run(["taint", CLUSTER]);
  const tainted = await project.recover(["shop-infra"], { allowFailure: true });
  expect(tainted).toMatchObject({ status: 1, repairs: [], problems: [{ rule: "recover/tainted" }] });

  await infra.destroy();
  expect(await awsInventory(aws, REGION)).toEqual(before);
});

test.concurrent("after a kill that leaves a lock on s3, and none of a whole cluster in the state", async () => {
  const aws = await startAws();
  await aws.call("us-east-1", "s3", "PUT /state");
  const fleet = parse(readExample("eks-production.yaml"));
  delete fleet.clusters["payments-sandbox"];
  fleet.backend = { s3: { bucket: "state", region: "us-east-1" } };
  const { payments } = fleet.clusters;
  payments.deletionProtection = false;
  payments.network.zones.pop();
  // moto takes a folder for part of the bucket's name.
  payments.network.flowLogsBucketArn = "arn:aws:s3:::example-flow-logs";
  // One of each kind is enough.
  delete payments.nodeGroups.batch;
  delete payments.access;
  delete payments.network.nat;
  // The provider's role is in another account than these keys, so a look-up that did not take it would find nothing.
  const account = await aws.as(payments.assumeRole);
  await account.call("us-east-1", "s3", "PUT /example-flow-logs");
  await account.call(REGION, "iam", "CreateRole", { RoleName: "terraform", AssumeRolePolicyDocument: "{}" });
  const before = await awsInventory(account, REGION);

  const project = await new Project({ env: { ...aws.env, TF_VAR_office_ranges: '["203.0.113.0/24"]' } }).synth(fleet);
  const infra = project.stack("payments-infra");
  const isLast = ({ action, body }) => action === "POST /clusters/payments/addons" && body.includes("coredns");
  await stopAt(aws, infra, isLast, "SIGKILL", { TF_STATE_PERSIST_INTERVAL: "3600" });
  expect(await stored(infra)).toEqual([]);
  const left = await awsInventory(account, REGION);

  const waiting = await project.recover([], { allowFailure: true });
  expect(waiting).toMatchObject({ status: 1, repairs: [], problems: [{ rule: "recover/locked" }] });

  // The roles and the network are in use, so only the user can vouch for them.
  const unsure = await project.recover(["--unlock"], { allowFailure: true });
  expect(unsure).toMatchObject({ status: 1, repairs: [], problems: [{ rule: "recover/not-ours" }] });
  await project.runCommandsIn(unsure.problems[0].fix);

  const { repairs } = await project.recover(["--unlock"]);
  expect(repairs.at(-1)).toMatchObject({ action: "unlock" });
  expect(readdirSync(project.out).sort()).toEqual(["manifest.json", "stacks"]);
  const { file, changes } = await infra.plan();
  const remade = changes.filter(({ change }) => change.actions.join() !== "update").map(({ type }) => type);
  expect([...new Set(remade)].sort()).toEqual([
    "aws_default_security_group",
    "aws_ec2_tag",
    "aws_iam_role_policy",
    "aws_iam_role_policy_attachment",
    "terraform_data",
  ]);

  await infra.run(["apply", "-no-color", "-parallelism=30", file]);
  expect(await awsInventory(account, REGION)).toEqual(left);
  expect(await infra.drift()).toBe("");
  await infra.destroy();
  expect(await awsInventory(account, REGION)).toEqual(before);
});

test.concurrent("Ctrl-C of the command leaves no lock, and a plan's error quotes no more than a line", async () => {
  const aws = await startAws();
  await aws.call("us-east-1", "s3", "PUT /state");
  const fleet = { ...smallFleet(), backend: { s3: { bucket: "state", region: "us-east-1" } }, variables: { team: {} } };
  fleet.clusters.shop.tags = { team: { $variable: "team" } };
  const project = await new Project({ env: aws.env }).synth(fleet);
  await project.stack("shop-infra").init();

  const stop = new AbortController();
  aws.onAnswer = async ({ action }, reply) => {
    if (!/^PUT .*tflock/.test(action) || stop.signal.aborted) return reply;
    stop.abort("SIGINT");
    return sleep(1000, reply);
  };
  const options = { cwd: project.folder, env: aws.env, allowFailure: true };
  expect((await keelson(["recover", "shop-infra"], { ...options, signal: stop.signal })).status).toBe(130);

  const { stderr } = await keelson(["recover", "shop-infra", "--since", new Date().toJSON()], options);
  expect(stderr).toContain("No value for required variable");
  expect(stderr).not.toContain("aws_vpc");
});
