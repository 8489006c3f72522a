// A state that the last release wrote, with the provider and the module of its day, upgrades in place.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeReleasedOutput } from "../support/released";
import { onRig, prepareAccount } from "./lifecycle/examples";
import { needs, Project, ROOT, startAws, startKubernetes } from "./rig";

/** EKS would not have made the example's group that is behind its cluster. */
const adapt = (text: string) => onRig(text).replaceAll('"1.35"', '"1.36"');
const ROLLS_NODES = /^(CreateLaunchTemplate|DELETE .*node-groups|POST .*(node-groups|update-version)$)/;

async function upgrade(example: string, stackNames: string[], cluster?) {
  const aws = await startAws();
  if (cluster) aws.attach("shop", cluster);
  const project = new Project({ env: await prepareAccount(aws) });
  writeReleasedOutput(example, project.out, adapt);
  const stacks = stackNames.map((name) => project.stack(name));
  const providersOf = () => new Set(stacks.map(({ config }) => config.terraform.required_providers.aws.version));
  expect(providersOf()).toEqual(new Set(["6.25.0"]));
  for (const stack of stacks) await stack.apply();
  // A pool or class whose spec is untouched cannot make Karpenter see a node as drifted.
  const specs = async () =>
    cluster &&
    (await cluster.get("nodepools,ec2nodeclasses")).items.map(({ metadata: { uid, generation } }) => [uid, generation]);
  const [before, firstCall] = [await specs(), aws.calls.length];

  await project.synth(adapt(readFileSync(join(ROOT, "compatibility/a58b6ad", `${example}.yaml`), "utf8")));
  expect(providersOf()).not.toContain("6.25.0");
  for (const stack of stacks) {
    const { changes, file } = await stack.plan();
    expect(changes.filter(({ change }) => change.actions.includes("delete")).map(({ address }) => address)).toEqual([]);
    await stack.run(["apply", file]);
    expect(await stack.drift()).toBe("");
  }
  expect(
    aws.calls
      .slice(firstCall)
      .map(({ action }) => action)
      .filter((action) => ROLLS_NODES.test(action)),
  ).toEqual([]);
  expect(await specs()).toEqual(before);
}

const sources = ["modules/karpenter-21_11_0", "modules/karpenter-21_19_0", "charts/karpenter-1.14.1"];

needs({ sources }).concurrent("a cluster with Karpenter", async () =>
  upgrade("karpenter-new-cluster", ["shop-infra", "shop-addons"], await startKubernetes()),
);

test.concurrent.each([
  ["eks-production", "payments-infra"],
  ["eks-private", "vault-infra"],
  ["eks-shapes", "train-infra"],
  ["eks-shapes", "six-infra"],
  ["eks-shapes", "auto-infra"],
])("%s: %s", (example, stack) => upgrade(example, [stack]));
