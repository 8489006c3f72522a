// Each scenario is one long test, and they run at once: most of their time is the AWS provider waiting on SQS.
import { expectInterruptionsToArrive } from "./lifecycle/interruptions";
import {
  EXISTING_CLUSTER,
  expectNoDrift,
  launchNode,
  NEW_CLUSTER,
  NEW_VERSION,
  realSources,
  scenario,
  startScenario,
} from "./lifecycle/scenario";
import {
  beforeUpdate,
  expectDestroy,
  expectIdentity,
  expectRefusal,
  expectRemoval,
  expectUpdate,
  REFUSAL,
} from "./lifecycle/steps";
import { waitFor } from "./rig";

if (!realSources.met) realSources.test("the same scenarios with the real module and charts", async () => {});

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
