// Every AWS example applies, settles and is destroyed: here, or in the file that tests its feature.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { clusterOf, lifecycle, refusalsOf } from "./lifecycle/examples";
import {
  awsInventory,
  EXAMPLES,
  makeChart,
  needs,
  ROOT,
  serveChart,
  startAws,
  startKubernetes,
  synthExample,
  Terraform,
} from "./rig";
import { element } from "./rig/aws-call";
import { createClusterWithNode } from "./rig/karpenter";

/** By example, the file that takes it from its first apply to its destroy. */
const LIFECYCLES = {
  "fleet.yaml": "aws-examples.test.ts",
  "constructs.ts": "aws-examples.test.ts",
  "eks-production.yaml": "aws-examples.test.ts",
  "fleet-rollout.yaml": "aws-examples.test.ts",
  "eks-private.yaml": "eks-shapes.test.ts",
  "eks-shapes.yaml": "eks-shapes.test.ts",
  "karpenter-new-cluster.yaml": "lifecycle/scenario.ts",
  "karpenter-existing-cluster.yaml": "lifecycle/scenario.ts",
  "open-fleet.yaml": "open-fleet.test.ts",
  "operators-adopt.yaml": "addon-adoption.test.ts",
  "operators-catalogue.yaml": "addon-catalogue.test.ts",
  "operators-gitops.yaml": "addon-delivery.test.ts",
  "operators-monitoring.yaml": "addon-monitoring.test.ts",
};

test("no AWS example is without a lifecycle", () => {
  const onAws = EXAMPLES.filter(({ file }) => /kind: eks|EksCluster/.test(readFileSync(file, "utf8")));
  expect(onAws.map(({ name }) => name.replace("examples/", "")).sort()).toEqual(Object.keys(LIFECYCLES).sort());
  for (const [example, file] of Object.entries(LIFECYCLES))
    expect(readFileSync(join(__dirname, file), "utf8")).toContain(`${example}"`);
});

const withKarpenter = (version = "1.14.1") =>
  needs({ sources: ["modules/karpenter-21_19_0", `charts/karpenter-${version}`, `charts/karpenter-crd-${version}`] });

withKarpenter().concurrent("the checkout's own fleet", () => lifecycle(clusterOf("fleet.yaml", "shop"), "eu-west-1"));

withKarpenter().concurrent("the capacity example", () =>
  lifecycle(clusterOf("examples/capacity/fleet.yaml", "shop"), "us-east-1"),
);

withKarpenter("1.6.3").concurrent("the roll-out's first wave, with local state and a token as on a runner", () => {
  const { backend: _, ...fleet } = clusterOf("examples/fleet-rollout.yaml", "staging-eu");
  fleet.clusters["staging-eu"].auth = "token";
  return lifecycle(fleet, "eu-west-1");
});

test.concurrent("the production cluster, once its protection is off", () => {
  const fleet = clusterOf("examples/eks-production.yaml", "payments");
  return lifecycle(fleet, "eu-west-1", {
    async whileUp({ project, infra, addons }) {
      fleet.clusters.payments.deletionProtection = false;
      await project.synth(fleet);
      for (const stack of [infra, addons]) await stack.apply();
    },
  });
});

test.concurrent("the sandbox, on a network that exists", () => {
  const fleet = clusterOf("examples/eks-production.yaml", "payments-sandbox");
  return lifecycle(fleet, "eu-west-1", {
    async before({ aws }) {
      const ec2 = (action, input) => aws.call("eu-west-1", "ec2", action, input);
      const vpcId = element("vpcId", await ec2("CreateVpc", { CidrBlock: "10.9.0.0/16" }));
      const subnetIds: string[] = [];
      for (const [index, zone] of ["eu-west-1a", "eu-west-1b"].entries()) {
        const subnet = { VpcId: vpcId, CidrBlock: `10.9.${index}.0/24`, AvailabilityZone: zone };
        subnetIds.push(element("subnetId", await ec2("CreateSubnet", subnet)));
      }
      fleet.clusters["payments-sandbox"].network = { vpcId, subnetIds };
    },
  });
});

withKarpenter().concurrent("the app of constructs", async () => {
  const [aws, cluster] = await Promise.all([startAws(), startKubernetes(), serveChart(makeChart("web", "1.2.3", {}))]);
  const region = "ap-northeast-1";
  await createClusterWithNode({ aws, cluster, name: "blog", region }, "1.36");
  const initial = await awsInventory(aws, region);
  const folder = join(await synthExample({ file: join(ROOT, "examples/constructs.ts") }), "blog");
  // CDKTF would keep the state in the checkout.
  const backend = { local: { path: "terraform.tfstate" } };
  writeFileSync(join(folder, "backend_override.tf.json"), JSON.stringify({ terraform: { backend } }));
  const stack = new Terraform(folder, { env: aws.env });

  await stack.apply();
  expect(await stack.drift()).toBe("");
  expect((await cluster.get("nodepool", "spot")).spec.limits).toEqual({ cpu: 16 });
  await stack.destroy();
  expect(await awsInventory(aws, region)).toEqual(initial);
  expect(refusalsOf(aws)).toEqual([]);
});
