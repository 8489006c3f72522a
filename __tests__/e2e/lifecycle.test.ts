// Each scenario is one long test, and they run at once: most of their time is the AWS provider waiting on SQS.
import { expectInterruptionsToArrive } from "./lifecycle/interruptions";
import {
  expectNoDrift,
  launchNode,
  namesOf,
  NEW_VERSION,
  OLD_VERSION,
  realSources,
  type Scenario,
  startScenario,
} from "./lifecycle/scenario";
import { needs, waitFor } from "./rig";

const [NEW_CLUSTER, EXISTING_CLUSTER] = ["karpenter-new-cluster.yaml", "karpenter-existing-cluster.yaml"];
const REFUSAL = "karpenter-nodes-remain-run-again-when-they-are-gone";

const standIns = realSources.met ? "" : " (with stand-ins for the Karpenter module and charts)";
const scenario = (name, body) => needs({ upstream: true }).concurrent(name + standIns, body);

if (!realSources.met) realSources.test("the same scenarios with the real module and charts", async () => {});

async function expectIdentity({ aws, cluster, name, settings: { region }, addons }: Scenario, identity) {
  const roleArn = (await addons.outputs()).karpenter_controller_role_arn;
  const account = await cluster.get("serviceaccount", "karpenter", "-n", "kube-system");
  expect(account.metadata.annotations["eks.amazonaws.com/role-arn"]).toBe(identity === "irsa" ? roleArn : undefined);
  if (!realSources.met) return;

  const { associations } = await aws.call(region, "eks", `GET /clusters/${name}/pod-identity-associations`);
  expect(associations.filter(({ serviceAccount }) => serviceAccount === "karpenter")).toMatchObject(
    identity === "irsa" ? [] : [{ namespace: "kube-system", roleArn }],
  );
}

/** Starts on the older Karpenter with a second pool. */
function beforeUpdate({ settings: { karpenter } }: Scenario) {
  karpenter.version = OLD_VERSION;
  karpenter.nodePools.batch = structuredClone(Object.values(karpenter.nodePools)[0]);
}

/** Edits one pool, removes another whose node is still draining, and upgrades Karpenter, in one apply. */
async function expectUpdate(run: Scenario) {
  const { karpenter } = run.settings;
  const kept = Object.keys(karpenter.nodePools)[0]!;
  const { uid } = (await run.cluster.get("nodepool", kept)).metadata;
  const finishDraining = await launchNode(run, "batch");

  karpenter.version = NEW_VERSION;
  karpenter.nodePools[kept].limits.cpu = 48;
  delete karpenter.nodePools.batch;
  await run.synth();
  const { stdout } = await run.addons.apply();

  expect(await namesOf(run, "nodepools")).toEqual([kept]);
  expect(await run.cluster.get("nodepool", kept)).toMatchObject({ metadata: { uid }, spec: { limits: { cpu: 48 } } });
  expect((await run.controller()).metadata.labels["app.kubernetes.io/version"]).toBe(NEW_VERSION);
  const releases = JSON.parse((await run.cluster.helm(["list", "-n", "kube-system", "-o", "json"])).stdout);
  expect(releases.map(({ chart }) => chart)).toContain(`karpenter-crd-${NEW_VERSION}`);
  expect(stdout).toMatch(/karpenter_crds: Modifications complete[^]*karpenter_controller: Modifying/);
  await finishDraining();
}

async function expectRemoval(run: Scenario) {
  delete run.settings.karpenter;
  await run.synth();
  await run.project.cdktf(["deploy", `${run.name}-addons`, "--auto-approve", "--ignore-missing-stack-dependencies"]);
  expect((await run.inventory()).filter((line) => /karpenter/i.test(line))).toEqual([]);
}

async function expectDestroy(run: Scenario) {
  // With one stack cdktf has nothing to order, and takes twice as long.
  await (run.settings.existing ? run.addons : run.project).destroy();
  expect(await run.inventory()).toEqual(run.initialInventory);
}

/** `attempt` must stop, having removed the pools and nothing that the draining nodes need. */
async function expectRefusal(run: Scenario, attempt) {
  const needed = (await run.inventory()).filter((line) => !/karpenter-node-(pools|classes)|^job/.test(line));
  expect(needed).toEqual(
    expect.arrayContaining(["deployment.apps/karpenter", expect.stringMatching(/^iam role.*karpenter/i)]),
  );

  const { status, output } = await attempt({ allowFailure: true });
  expect(output.replace(/\s/g, "")).toContain(REFUSAL);
  expect(status).not.toBe(0);
  expect(await namesOf(run, "nodepools")).toEqual([]);
  expect(await run.inventory()).toEqual(expect.arrayContaining(needed));
}

scenario(
  "a new cluster with Pod Identity is applied, settles, gets interruptions, is updated and leaves nothing",
  async () => {
    const run = await startScenario(NEW_CLUSTER);
    beforeUpdate(run);
    await (await run.synth()).deploy();
    await expectNoDrift(run);
    await expectIdentity(run, "pod-identity");
    await expectInterruptionsToArrive(run);
    await expectUpdate(run);
    expect(await run.addons.drift()).toBe("");
    await expectRemoval(run);
    await expectDestroy(run);
  },
);

scenario(
  "a new cluster with IRSA keeps its controller, IAM and NAT through two destroys, until its nodes are gone",
  async () => {
    const run = await startScenario(NEW_CLUSTER);
    Object.assign(run.settings, { identity: "irsa", auth: "token" });
    run.settings.karpenter.teardownTimeout = "30s";
    beforeUpdate(run);
    await (await run.synth()).deploy();
    await expectNoDrift(run);
    await expectIdentity(run, "irsa");
    expect(await run.inventory()).toContainEqual(expect.stringMatching(/^ec2 nat-/));
    await expectUpdate(run);

    const finishDraining = await launchNode(run, "spot");
    await expectRefusal(run, (options) => run.project.destroy(options));
    await expectRefusal(run, (options) => run.project.cdktf(["destroy", "shop-addons", "--auto-approve"], options));
    await finishDraining();
    await expectDestroy(run);
  },
);

scenario(
  "an existing cluster with IRSA is updated, and taking Karpenter out of the file waits for its nodes",
  async () => {
    const run = await startScenario(EXISTING_CLUSTER);
    beforeUpdate(run);
    await (await run.synth()).deploy();
    await expectNoDrift(run);
    await expectIdentity(run, "irsa");
    await expectInterruptionsToArrive(run);
    await expectUpdate(run);

    const finishDraining = await launchNode(run, "default");
    const drain = async () => {
      await waitFor(
        "the guard",
        async () =>
          (await run.cluster.request("GET", `/apis/batch/v1/namespaces/kube-system/jobs/${REFUSAL}`)).status === 200,
      );
      expect((await run.controller()).metadata.deletionTimestamp).toBeUndefined();
      await finishDraining();
    };
    await Promise.all([expectRemoval(run), drain()]);
    await expectDestroy(run);
  },
);

scenario("an existing cluster with Pod Identity recovers from a killed apply and from a failed release", async () => {
  const run = await startScenario(EXISTING_CLUSTER);
  const broken = { controller: { image: { repository: "registry.example.com/broken", tag: NEW_VERSION, digest: "" } } };
  run.cluster.brokenImages.add(`registry.example.com/broken:${NEW_VERSION}`);
  Object.assign(run.settings.karpenter, { identity: "pod-identity", values: broken, timeout: "15s" });
  beforeUpdate(run);
  await run.synth();

  // AWS makes these, and its answers are lost with the killed run.
  const isLost = ({ action, body }) =>
    (action === "CreateRole" && /RoleName=[^&]*node/i.test(body)) || /^POST .*pod-identity-associations$/.test(action);
  run.aws.onAnswer = (call, reply) => (isLost(call) ? new Promise(() => {}) : reply);
  const kill = new AbortController();
  const onOutput = (output) => /aws_sqs_queue\.\S+ Still creating\.\.\. \[0*m?20s/.test(output) && kill.abort();
  expect((await run.addons.apply({ signal: kill.signal, onOutput, allowFailure: true })).status).toBeNull();
  run.aws.onAnswer = (_, reply) => reply;
  const { repairs } = await run.project.recover();
  expect(repairs.map(({ address }) => /^module\.karpenter\.(\w+)/.exec(address)![1]).sort()).toEqual([
    ...(realSources.met ? ["aws_eks_pod_identity_association"] : []),
    "aws_iam_role",
  ]);

  const failed = await run.addons.apply({ allowFailure: true });
  expect(failed.stderr).toMatch(/context deadline exceeded/);
  expect((await run.controller()).status.readyReplicas).toBeUndefined();

  Object.assign(run.settings.karpenter, { values: {}, timeout: "10m" });
  await run.synth();
  await run.addons.apply();
  await expectNoDrift(run);
  await expectIdentity(run, "pod-identity");
  await expectUpdate(run);

  // The Helm provider would take this for a cluster with no releases, and let the roles go.
  const { admitsEksToken } = run.cluster;
  run.cluster.admitsEksToken = async () => false;
  const before = await run.inventory();
  expect((await run.addons.destroy({ allowFailure: true })).stderr).toMatch(/cluster-must-answer/);
  expect(await run.inventory()).toEqual(before);
  run.cluster.admitsEksToken = admitsEksToken;

  await expectDestroy(run);
});
