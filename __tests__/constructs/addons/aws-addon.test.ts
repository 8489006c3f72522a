import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { TerraformLocal, TerraformVariable } from "cdktf";
import * as z from "zod";
import { catalogue } from "../../../constructs/addons";
import { defineAddon } from "../../../constructs/addons/definition";
import { AwsAddon } from "../../../constructs/addons/aws-addon.construct";
import { WorkloadRole } from "../../../constructs/addons/workload-roles/workload-role.construct";
import { EksCluster } from "../../../constructs/aws/eks/cluster.construct";
import { Addon } from "../../../constructs/addons/addon.construct";
import { ArgoCdProject } from "../../../constructs/addons/argo-cd/project.construct";
import { synthStack, testStack, valuesOf, warningsOf } from "../../support/synth";

function setUp() {
  const stack = testStack();
  new AwsProvider(stack, "aws");
  new HelmProvider(stack, "helm");
  const cluster = EksCluster.fromExisting(stack, "cluster", { name: "blog", kubernetesVersion: "1.35" });
  const token = (name) => {
    const variable = new TerraformVariable(stack, name, {});
    variable.overrideLogicalId(name);
    return variable.stringValue;
  };
  return { stack, cluster, token };
}

const backups = defineAddon({
  name: "backups",
  summary: "Backs up to a bucket.",
  chart: { repository: "https://charts.example.com", name: "backups", version: "1.0.0" },
  namespace: "backups",
  options: { bucket: z.string() },
  serviceAccount: { name: "backups", at: "server.serviceAccount" },
  values: ({ options, cluster }) => ({ bucket: options.bucket, prefix: cluster.name }),
  statements: ({ options, cluster }) => [
    { actions: ["s3:PutObject"], resources: [`arn:${cluster.partition}:s3:::${options.bucket}/*`] },
  ],
});

test("a user's own definition gets its role and values, with tokens", () => {
  const { stack, cluster, token } = setUp();
  const transform = { role: { permissionsBoundary: "arn:aws:iam::111122223333:policy/limit" } };
  new AwsAddon(stack, "nightly", {
    cluster,
    definition: backups,
    bucket: token("bucket"),
    identity: "irsa",
    transform,
  });
  const json = synthStack(stack);
  expect(valuesOf(json, "nightly")).toMatchObject({
    bucket: "${var.bucket}",
    prefix: "blog",
    server: { serviceAccount: { annotations: { "eks.amazonaws.com/role-arn": "${aws_iam_role.nightly_role.arn}" } } },
  });
  expect(json.locals.nightly_role_policy.Statement[0].Resource[0]).toMatch(/^arn:\$\{.+\}:s3:::\$\{var\.bucket\}\/\*$/);
  expect(json.resource.aws_iam_role.nightly_role.permissions_boundary).toBe(transform.role.permissionsBoundary);
});

test("a secret is named by a token's ARN, or by a name with a token in it", () => {
  const { stack, cluster, token } = setUp();
  const secrets = [token("arn"), `${token("stage")}/db`];
  new AwsAddon(stack, "secrets", { cluster, definition: catalogue["external-secrets"], secrets });
  expect(synthStack(stack).locals.secrets_role_policy.Statement[1].Resource).toEqual([
    "${var.arn}",
    expect.stringMatching(/^arn:.*:secret:\$\{var\.stage\}\/db-\?{6}$/),
  ]);
});

test("its options are checked like any other", () => {
  const { stack, cluster } = setUp();
  // @ts-expect-error The option is misspelt.
  expect(() => new AwsAddon(stack, "nightly", { cluster, definition: backups, buckt: "b" })).toThrow(
    'Did you mean "bucket"?',
  );
});

test("the rules run on constructs", () => {
  const { stack } = setUp();
  new Addon(stack, "ingress", { definition: catalogue["ingress-nginx"], serviceType: "NodePort" });
  expect(warningsOf(stack)).toEqual([expect.stringContaining("addons/retired")]);
  new Addon(stack, "scaler", { definition: catalogue["cluster-autoscaler"] });
  expect(() => synthStack(stack)).toThrow("addons/needs-aws");
});

test("the autoscaler needs no Kubernetes provider unless it adopts", () => {
  const { stack, cluster } = setUp();
  new AwsAddon(stack, "scaler", { cluster, definition: catalogue["cluster-autoscaler"] });
  expect(synthStack(stack).data.kubernetes_resources).toBeUndefined();
  new AwsAddon(stack, "metrics", { cluster, definition: catalogue["metrics-server"], adopt: true });
  expect(() => synthStack(stack)).toThrow("kubernetes");
});

test("what an add-on requires comes with it, unless it is given", () => {
  const releases = (isGiven) => {
    const { stack, cluster } = setUp();
    const dependsOn = isGiven ? [new Addon(stack, "snapshots", { definition: catalogue["snapshot-controller"] })] : [];
    new AwsAddon(stack, "ebs", { cluster, definition: catalogue["aws-ebs-csi-driver"], snapshots: true, dependsOn });
    return Object.keys(synthStack(stack).resource.helm_release);
  };
  expect([releases(false), releases(true)]).toEqual([
    ["ebs", "ebs_snapshot-controller", "ebs_snapshot-controller_crds"],
    ["ebs", "snapshots", "snapshots_crds"],
  ]);
});

test("a project makes Argo CD deliver, and a file holds no token", () => {
  const { stack, token } = setUp();
  const argoCd = new ArgoCdProject(stack, "project", { namespace: "gitops", autoSync: false });
  new Addon(stack, "metrics", { definition: catalogue["metrics-server"], argoCd });
  const [{ metadata, spec }] = valuesOf(synthStack(stack), "metrics_application").objects;
  expect([metadata.namespace, spec.syncPolicy.automated]).toEqual(["gitops", undefined]);

  const files = new ArgoCdProject(stack, "files", { output: "files" });
  const props = { definition: catalogue["cert-manager"], argoCd: files, version: token("release") };
  expect(() => new Addon(stack, "certs", props)).toThrow("argo-cd/unknown-in-files");
});

test("a workload role leaves an existing service account alone", () => {
  const { stack, cluster } = setUp();
  const policyArns = { read: "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess" };
  new WorkloadRole(stack, "Web", {
    cluster,
    namespace: "web",
    serviceAccount: { name: "web", existing: true },
    policyArns,
  });
  expect(Object.keys(synthStack(stack).resource)).toEqual([
    "aws_eks_pod_identity_association",
    "aws_iam_role",
    "aws_iam_role_policy_attachment",
    "time_sleep",
  ]);
});

test.each([
  [{}, false],
  [{ resources: null }, false],
  [{}, true],
])("a sensitive variable is refused in an Application, beside %j, through a local: %s", (more, isLocal) => {
  const synthWith = (sensitive) => {
    const { stack } = setUp();
    const variable = new TerraformVariable(stack, "password", { sensitive }).stringValue;
    const password = isLocal ? new TerraformLocal(stack, "copy", variable).asString : variable;
    const values = { ...more, args: [`--password=${password}`] };
    const argoCd = new ArgoCdProject(stack, "project");
    new Addon(stack, "metrics", { definition: catalogue["metrics-server"], argoCd, values });
    return () => synthStack(stack);
  };
  expect(synthWith(true)).toThrow("argo-cd/sensitive-variable");
  expect(synthWith(false)).not.toThrow();
});
