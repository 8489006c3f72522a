// Backends, remote runs and accounts.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import {
  ACCOUNT,
  type Aws,
  makeChart,
  needs,
  Project,
  readExample,
  serveKarpenterCharts,
  startAws,
  startKubernetes,
  upload,
} from "./rig";

const REGION = "eu-west-1";
const OTHER_ACCOUNT = "111122223333";
const role = (name, account = ACCOUNT) => `arn:aws:iam::${account}:role/${name}`;
const SMALL_CLUSTER = {
  kind: "eks",
  region: REGION,
  kubernetesVersion: "1.34",
  network: { cidr: "10.0.0.0/16", zones: [`${REGION}a`, `${REGION}b`] },
  nodeGroups: { system: { instanceTypes: ["m7g.large"], min: 2, max: 2 } },
};
const CONFIG_MAP =
  "{ apiVersion: v1, kind: ConfigMap, metadata: { name: web }, data: { greeting: {{ quote .Values.greeting }} } }";

let aws: Aws;
beforeAll(async () => {
  aws = await startAws();
});

needs({ upstream: true }).concurrent(
  "uploaded stacks are planned by one role and applied by another, with no token kept",
  async () => {
    const [cluster] = await Promise.all([startKubernetes(), serveKarpenterCharts("1.14.1")]);
    aws.attach("remote", cluster);
    const tokens: string[] = [];
    const admits = cluster.admitsEksToken;
    cluster.admitsEksToken = (token) => admits(tokens[tokens.push(token) - 1]!);

    const chart = makeChart("web", "1.0.0", { "map.yaml": CONFIG_MAP });
    const { karpenter } = parse(readExample("karpenter-new-cluster.yaml")).clusters.shop;
    const project = await new Project().synth({
      version: 1,
      backend: { cloud: { organization: "example-org" } },
      variables: { greeting: { sensitive: true } },
      clusters: {
        remote: {
          ...SMALL_CLUSTER,
          deployers: [role("plan"), role("apply")],
          karpenter: { ...karpenter, interruptionQueue: "made-elsewhere" },
          releases: { web: { chart, values: { greeting: { $variable: "greeting" } } } },
        },
      },
    });
    for (const name of project.stackNames) {
      const text = JSON.stringify(project.stack(name).config);
      for (const local of [project.folder, chart, "terraform_remote_state", "local-exec"])
        expect(text).not.toContain(local);
    }
    await aws.call(REGION, "sqs", "AmazonSQS.CreateQueue", { QueueName: "made-elsewhere" });

    const addons = upload(project.stack("remote-addons"), {
      ...(await aws.envAs(role("plan"))),
      TF_VAR_greeting: "hello",
    });
    const tooEarly = await addons.run(["plan", "-no-color"], { allowFailure: true });
    expect(tooEarly.stderr).toContain("reading EKS Cluster (remote): couldn't find resource");

    await upload(project.stack("remote-infra"), aws.env).apply();
    const plan = await addons.plan();
    const planTokens = tokens.splice(0);
    await addons.run(["apply", "-no-color", plan.file], { env: await aws.envAs(role("apply")) });
    expect((await cluster.get("configmap", "web")).data).toEqual({ greeting: "hello" });

    expect(planTokens).not.toEqual([]);
    expect(tokens).not.toEqual([]);
    expect(tokens.filter((token) => planTokens.includes(token))).toEqual([]);
    expect(JSON.stringify(plan.json)).not.toContain("k8s-aws-v1");
    expect(readFileSync(join(addons.folder, "terraform.tfstate"), "utf8")).not.toContain("k8s-aws-v1");

    const stranger = await addons.run(["plan", "-no-color"], {
      env: await aws.envAs(role("stranger")),
      allowFailure: true,
    });
    expect(stranger.stderr).toContain("cluster-must-answer");
  },
);

test.concurrent("a cluster is planned in the account of its role, and refused in any other", async () => {
  const settings = {
    ...SMALL_CLUSTER,
    accountId: OTHER_ACCOUNT,
    callerIsAdmin: false,
    deployers: [role("terraform", OTHER_ACCOUNT)],
  };
  const project = await new Project({ env: aws.env }).synth({
    version: 1,
    clusters: { wrong: settings, right: { ...settings, assumeRole: role("terraform", OTHER_ACCOUNT) } },
  });
  const { stderr } = await project.stack("wrong-addons").apply({ allowFailure: true });
  expect(stderr).toContain(`AWS account ID not allowed: ${ACCOUNT}`);
  const { changes } = await project.stack("right-infra").plan();
  expect(changes.map(({ type }) => type)).toContain("aws_eks_cluster");
});

test.concurrent("the s3 backend keeps one key a stack, and locks it", async () => {
  await aws.cli("us-east-1", "s3api", "create-bucket", "--bucket", "state");
  const cluster = { kind: "kubernetes" };
  const project = await new Project({ env: aws.env }).synth({
    version: 1,
    backend: { s3: { bucket: "state", region: "us-east-1", prefix: "fleet" } },
    clusters: { one: cluster, two: cluster },
  });
  for (const name of project.stackNames) await project.stack(name).apply();

  const { Contents } = await aws.cli("us-east-1", "s3api", "list-objects-v2", "--bucket", "state");
  expect(Contents.map(({ Key }) => Key)).toEqual(["fleet/one-addons.tfstate", "fleet/two-addons.tfstate"]);
  expect(aws.calls.map(({ action }) => action)).toContainEqual(
    expect.stringMatching(/^PUT .*one-addons\.tfstate\.tflock/),
  );
});
