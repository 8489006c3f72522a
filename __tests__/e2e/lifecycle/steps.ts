// What the lifecycle scenarios do to a deployed cluster, and what must hold afterwards.
import { launchNode, namesOf, NEW_VERSION, OLD_VERSION, realSources, type Scenario } from "./scenario";

export const REFUSAL = "karpenter-nodes-remain-run-again-when-they-are-gone";

export async function expectIdentity({ aws, cluster, name, settings: { region }, addons }: Scenario, identity) {
  const roleArn = (await addons.outputs()).karpenter_controller_role_arn;
  const account = await cluster.get("serviceaccount", "karpenter", "-n", "kube-system");
  expect(account.metadata.annotations["eks.amazonaws.com/role-arn"]).toBe(identity === "irsa" ? roleArn : undefined);
  if (!realSources.met) return;

  const { associations } = await aws.call(region, "eks", `GET /clusters/${name}/pod-identity-associations`);
  expect(associations.filter(({ serviceAccount }) => serviceAccount === "karpenter")).toMatchObject(
    identity === "irsa" ? [] : [{ namespace: "kube-system", roleArn }],
  );
}

/** The real scheduler has bound the two controllers, in two zones. */
export async function expectControllersApart({ cluster }: Scenario) {
  const { items } = await cluster.get("pods", "-n", "kube-system", "-l", "app.kubernetes.io/name=karpenter");
  const nodes = await Promise.all(items.map(({ spec }) => cluster.get(`node/${spec.nodeName}`)));
  expect(new Set(nodes.map(({ metadata }) => metadata.labels["topology.kubernetes.io/zone"])).size).toBe(2);
}

/** Starts on the older Karpenter with a second pool. */
export function beforeUpdate({ settings: { karpenter } }: Scenario) {
  karpenter.version = OLD_VERSION;
  karpenter.nodePools.batch = structuredClone(Object.values(karpenter.nodePools)[0]);
}

/** Edits one pool, removes another whose node is still draining, and upgrades Karpenter, in one apply. */
export async function expectUpdate(run: Scenario) {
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

export async function expectRemoval(run: Scenario) {
  delete run.settings.karpenter;
  await run.synth();
  await run.project.cdktf(["deploy", `${run.name}-addons`, "--auto-approve", "--ignore-missing-stack-dependencies"]);
  expect((await run.inventory()).filter((line) => /karpenter/i.test(line))).toEqual([]);
}

export async function expectDestroy(run: Scenario) {
  // With one stack cdktf has nothing to order, and takes twice as long.
  await (run.settings.existing ? run.addons : run.project).destroy();
  expect(await run.inventory()).toEqual(run.initialInventory);
}

/** `attempt` must stop, having removed the pools and nothing that the draining nodes need. */
export async function expectRefusal(run: Scenario, attempt) {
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
