import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { ACCOUNT, eksWith, newEksWith, ROLE } from "../support/addons";
import { fleetOf, problemsOf } from "../support/check";
import { karpenterCluster } from "../support/karpenter";
import { documentOf, example, scratchFolder, synthStacks, valuesOf } from "../support/synth";

const LBC = "aws-load-balancer-controller";
const HANDLER = "aws-node-termination-handler";
const CA = "cluster-autoscaler";

const stackOf = (cluster, settings = {}) =>
  Object.entries(synthStacks(fleetOf(cluster, settings))).find(([name]) => name.endsWith("-addons"))![1];
const trustOf = (json, role) => documentOf(json, json.resource.aws_iam_role[role].assume_role_policy).Statement;
const applicationOf = (json, name) => valuesOf(json, `${name}_application`).objects.at(-1);

/** Everything that a resource waits for, directly or not. */
function awaited(json, address) {
  const [type, name] = address.split(".");
  return (json.resource[type]?.[name]?.depends_on ?? []).flatMap((other) => [other, ...awaited(json, other)]);
}

describe("identity", () => {
  const moved = { namespace: "scaling", serviceAccount: { name: "scaler" } };

  test("under Pod Identity, the trust, the association and the chart follow a move", () => {
    const json = stackOf(eksWith({ [CA]: moved }));
    expect(trustOf(json, `${CA}_role`)[0].Condition.StringEquals).toMatchObject({
      "aws:RequestTag/kubernetes-namespace": "scaling",
      "aws:RequestTag/kubernetes-service-account": "scaler",
    });
    expect(json.resource.aws_eks_pod_identity_association[`${CA}_role`]).toMatchObject({
      namespace: "scaling",
      service_account: "scaler",
    });
    expect(valuesOf(json, CA).rbac.serviceAccount).toEqual({ create: true, name: "scaler" });
    expect(json.resource.helm_release[CA].namespace).toBe("scaling");
    expect(awaited(json, `helm_release.${CA}`)).toEqual(
      expect.arrayContaining([`aws_iam_role_policy.${CA}_role`, `aws_eks_pod_identity_association.${CA}_role`]),
    );
  });

  test("one add-on can use IRSA", () => {
    const json = stackOf(eksWith({ [CA]: { ...moved, identity: "irsa" }, [LBC]: {} }));
    expect(Object.values(trustOf(json, `${CA}_role`)[0].Condition.StringEquals)).toContain(
      "system:serviceaccount:scaling:scaler",
    );
    expect(valuesOf(json, CA).rbac.serviceAccount.annotations).toEqual({
      "eks.amazonaws.com/role-arn": `\${aws_iam_role.${CA}_role.arn}`,
    });
    expect(Object.keys(json.resource.aws_eks_pod_identity_association)).toEqual([`${LBC}_role`]);
  });

  test("roles take a permissions boundary", () => {
    const permissionsBoundary = `arn:aws:iam::${ACCOUNT}:policy/limit`;
    const workloadRoles = { web: { namespace: "web", permissionsBoundary } };
    const { resource } = stackOf(eksWith({ [CA]: { permissionsBoundary } }, { workloadRoles }));
    expect(Object.values(resource.aws_iam_role)).toMatchObject(
      Array(2).fill({ permissions_boundary: permissionsBoundary }),
    );
  });

  test("an existing role is associated and left as it is", () => {
    const { resource } = stackOf(
      eksWith({ [CA]: { roleArn: ROLE }, [LBC]: { identity: "none" }, "metrics-server": {} }),
    );
    expect([resource.aws_iam_role, resource.aws_iam_role_policy]).toEqual([undefined, undefined]);
    expect(Object.values(resource.aws_eks_pod_identity_association)).toMatchObject([{ role_arn: ROLE }]);
  });

  test("an existing service account under IRSA keeps its role", () => {
    const json = synthStacks(example("operators-adopt.yaml"))["conf-dev-addons"];
    expect(Object.keys(json.resource.aws_iam_role)).toEqual(["aws-ebs-csi-driver_role"]);
    expect(valuesOf(json, CA).rbac.serviceAccount).toEqual({ create: false, name: CA });
    expect(json.resource.helm_release[CA]).toMatchObject({
      take_ownership: true,
      lifecycle: { precondition: [{}, {}] },
    });
    expect(json.resource.helm_release[CA].atomic).toBeUndefined();
  });

  test("the longest cluster name gives names that fit and differ", () => {
    const { resource } = stackOf(eksWith({ [CA]: {}, [LBC]: {}, [HANDLER]: {} }), { name: "n".repeat(100) });
    for (const [type, count, limit] of [
      ["aws_iam_role", 3, 64],
      ["aws_cloudwatch_event_rule", 5, 64],
      ["aws_sqs_queue", 1, 80],
    ] as const) {
      const names = Object.values<{ name: string }>(resource[type]).map(({ name }) => name);
      expect(new Set(names.filter((name) => name.length <= limit)).size).toBe(count);
    }
  });

  test("a workload gets a role and its service account, before the releases", () => {
    const statements = [{ actions: ["s3:GetObject"], resources: ["arn:aws:s3:::b/${aws:PrincipalTag/team}/*"] }];
    const releases = { web: { chart: "oci://example.com/web", version: "1.0.0" } };
    const json = stackOf(
      eksWith({}, { identity: "irsa", workloadRoles: { web: { namespace: "shop", statements } }, releases }),
    );
    expect(Object.values(trustOf(json, "web_workload")[0].Condition.StringEquals)).toContain(
      "system:serviceaccount:shop:web",
    );
    expect(json.locals.web_workload_policy.Statement[0].Resource).toEqual([
      "arn:aws:s3:::b/$${aws:PrincipalTag/team}/*",
    ]);
    expect(valuesOf(json, "web_service-account").objects[0].metadata).toEqual({
      name: "web",
      annotations: { "eks.amazonaws.com/role-arn": "${aws_iam_role.web_workload.arn}" },
    });
    expect(awaited(json, "helm_release.web")).toContain("helm_release.web_service-account");
  });
});

describe("order", () => {
  test("Karpenter, the load balancer controller, its guard, other add-ons, releases", () => {
    const releases = { web: { chart: "oci://example.com/web", version: "1.0.0" } };
    const json = stackOf(karpenterCluster({}, { addons: { [LBC]: {}, "metrics-server": {} }, releases } as object));
    const order = ["karpenter_node-pools", LBC, `${LBC}_teardown_hook`, "metrics-server", "web"].map(
      (name) => `helm_release.${name}`,
    );
    order.slice(1).forEach((address, index) => expect(awaited(json, address)).toContain(order[index]));
  });

  test("add-ons tolerate a cluster whose only group is tainted", () => {
    const taints = [{ key: "dedicated", value: "system", effect: "NoSchedule" }];
    const nodeGroups = { system: { instanceTypes: ["m7g.large"], min: 2, max: 3, taints } };
    const json = stackOf(newEksWith({ "aws-ebs-csi-driver": {} }, { nodeGroups } as object));
    expect(valuesOf(json, "aws-ebs-csi-driver").controller.tolerations).toEqual(
      expect.arrayContaining([
        { ...taints[0], operator: "Equal" },
        { key: "CriticalAddonsOnly", operator: "Exists" },
      ]),
    );
  });

  test("and so on GKE", () => {
    const taints = [{ key: "dedicated", value: "system", effect: "NoSchedule" }];
    const nodePools = { system: { machineType: "e2-medium", count: 2, taints } };
    const network = { cidr: "10.40.0.0/20" };
    const json = stackOf({
      kind: "gke",
      project: "example-project",
      location: "asia-east1-a",
      network,
      nodePools,
      addons: { "argo-cd": {} },
    });
    expect(valuesOf(json, "argo-cd").global.tolerations).toEqual([{ ...taints[0], operator: "Equal" }]);
    expect(json.provider.aws).toBeUndefined();
  });
});

describe("the termination handler", () => {
  const patternsOf = (json) =>
    Object.entries<{ event_pattern: string }>(json.resource.aws_cloudwatch_event_rule)
      .filter(([name]) => name.startsWith(HANDLER))
      .flatMap(([, rule]) => documentOf(json, rule.event_pattern)["detail-type"]);

  test("has a queue and five rules of its own", () => {
    const json = stackOf(eksWith({ [HANDLER]: {} }));
    expect(patternsOf(json)).toHaveLength(5);
    expect(patternsOf(json)).toContain("EC2 Instance-terminate Lifecycle Action");
    expect(valuesOf(json, HANDLER).queueURL).toBe(`\${aws_sqs_queue.${HANDLER}_queue.url}`);
    expect(json.locals[`${HANDLER}_role_policy`].Statement.at(-1).Resource).toEqual([
      `\${aws_sqs_queue.${HANDLER}_queue.arn}`,
    ]);
  });

  test("beside Karpenter hears only rebalance recommendations, on another queue", () => {
    const json = stackOf(karpenterCluster({}, { addons: { [HANDLER]: { events: "rebalance" } } } as object));
    expect(patternsOf(json)).toEqual(["EC2 Instance Rebalance Recommendation"]);
    expect(Object.keys(json.resource.aws_sqs_queue)).toHaveLength(2);
  });

  test("needs no queue and no role in metadata mode", () => {
    expect(Object.keys(stackOf(eksWith({ [HANDLER]: { mode: "metadata" } })).resource)).toEqual([
      "helm_release",
      "terraform_data",
    ]);
  });
});

describe("Argo CD", () => {
  const addons = { "argo-cd": {}, [LBC]: {}, "cert-manager": {}, "metrics-server": { delivery: "helm" } };
  const byHelm = stackOf(eksWith(addons));
  const json = stackOf(eksWith(addons, { delivery: "argo-cd" }));

  test("gets the chart and the values that Helm would", () => {
    const { repository, chart, version } = byHelm.resource.helm_release[LBC];
    expect(applicationOf(json, LBC).spec).toMatchObject({
      source: { repoURL: repository, chart, targetRevision: version, helm: { releaseName: LBC } },
      syncPolicy: { automated: { prune: true, selfHeal: true }, retry: { limit: 10 } },
    });
    expect(applicationOf(json, LBC).spec.source.helm.valuesObject).toEqual(valuesOf(byHelm, LBC));
    expect(applicationOf(json, LBC).spec.syncPolicy.syncOptions).toEqual(
      expect.arrayContaining(["ServerSideApply=true", "RespectIgnoreDifferences=true"]),
    );
  });

  test("names an OCI registry without its scheme, in the project too", () => {
    const [secret, application] = valuesOf(json, "cert-manager_application").objects;
    expect(application.spec.source.repoURL).toBe("quay.io/jetstack/charts");
    expect(secret.stringData).toMatchObject({ url: "quay.io/jetstack/charts", enableOCI: "true" });
    expect(valuesOf(json, "argo-cd-project").objects[0].spec.sourceRepos).toEqual([
      "https://aws.github.io/eks-charts",
      "quay.io/jetstack/charts",
    ]);
  });

  test("comes after every add-on that Helm delivers", () => {
    expect(awaited(json, `helm_release.${LBC}_application`)).toEqual(
      expect.arrayContaining(["helm_release.argo-cd", "helm_release.metrics-server"]),
    );
  });

  test("takes over from Helm with no uninstall, and uninstalls with its Application unless told not to", () => {
    expect(json.removed).toEqual(
      [LBC, "cert-manager"].map((name) => ({ from: `helm_release.${name}`, lifecycle: { destroy: false } })),
    );
    expect(applicationOf(json, LBC).metadata.finalizers).toEqual(["resources-finalizer.argocd.argoproj.io/background"]);
    const staying = stackOf(eksWith({ [CA]: { cascadeDelete: false } }, { delivery: "argo-cd" }));
    expect(applicationOf(staying, CA).metadata.finalizers).toBeUndefined();
  });

  test("follows the mirrors", () => {
    const mirrors = {
      charts: { "https://aws.github.io": "oci://m.example.com" },
      images: { "public.ecr.aws": "m.example.com" },
    };
    const mirrored = stackOf(eksWith({ [LBC]: {} }, { delivery: "argo-cd" }), { mirrors });
    const { repoURL, helm } = applicationOf(mirrored, LBC).spec.source;
    expect([repoURL, helm.valuesObject.image.repository]).toEqual([
      "m.example.com/eks-charts",
      `m.example.com/eks/${LBC}`,
    ]);
    expect(valuesOf(mirrored, "argo-cd-project").objects[0].spec.sourceRepos).toEqual([repoURL]);
  });

  test.each([
    ["eu-west-1", "aws", "amazonaws.com"],
    ["cn-north-1", "aws-cn", "amazonaws.com.cn"],
    ["us-gov-west-1", "aws-us-gov", "amazonaws.com"],
    ["eusc-de-east-1", "aws-eusc", "amazonaws.eu"],
  ])("files for %s name the role and the queue that Terraform makes", (region, partition, domain) => {
    const out = join(scratchFolder(), "cdktf.out");
    const values = { podLabels: { a: "on", b: "${x}" } };
    const settings = { region, accountId: ACCOUNT, identity: "irsa", delivery: "argo-cd", argoCd: { output: "files" } };
    const { resource } = synthStacks(fleetOf(eksWith({ [HANDLER]: { values } }, settings)), out)["shop-addons"];
    const text = readFileSync(join(out, "stacks/shop-addons/assets/argo-cd", `${HANDLER}-application.yaml`), "utf8");

    const role = resource.aws_iam_role[`${HANDLER}_role`].name;
    expect(parseAllDocuments(text, { version: "1.1" }).at(-1)!.toJS().spec.source.helm.valuesObject).toMatchObject({
      ...values,
      queueURL: `https://sqs.${region}.${domain}/${ACCOUNT}/${resource.aws_sqs_queue[`${HANDLER}_queue`].name}`,
      serviceAccount: {
        annotations: { "eks.amazonaws.com/role-arn": `arn:${partition}:iam::${ACCOUNT}:role/${role}` },
      },
    });
    expect(resource.helm_release).toBeUndefined();
  });
});

test("on Fargate, nothing listens on the kubelet's port", () => {
  const portsWith = (namespace) => {
    const addons = { "metrics-server": {}, "cert-manager": {}, "external-secrets": {} };
    const json = stackOf(newEksWith(addons, { fargateProfiles: { pods: { selectors: [{ namespace }] } } } as object));
    const [metrics, certs, secrets] = Object.keys(addons).map((name) => valuesOf(json, name));
    return [metrics.containerPort, certs.webhook?.securePort, secrets.webhook?.port];
  };
  expect(portsWith("*")).toEqual([10251, 10260, 9443]);
  expect(portsWith("cert-*")).toEqual([undefined, 10260, undefined]);
});

describe("what stays secret under Argo CD", () => {
  const variables = { secret: { sensitive: true }, plain: {}, size: { type: "number", sensitive: true } };
  const found = (addons, cluster = {}) =>
    problemsOf(fleetOf(eksWith({ "argo-cd": {}, ...addons }, { delivery: "argo-cd", ...cluster }), { variables })).map(
      ({ rule, path }) => `${rule} ${path.replace("clusters.shop.", "")}`,
    );
  const SECRET = { $variable: "secret" };

  test.each([[SECRET], [{ $join: ["a-", SECRET] }], [{ $terraform: "upper(var.secret)" }], [{ $variable: "size" }]])(
    "%j is refused in an Application, and passes by Helm",
    (value) => {
      const values = { podAnnotations: { key: value } };
      expect(found({ [CA]: { values } })).toEqual([
        `argo-cd/sensitive-variable addons.${CA}.values.podAnnotations.key`,
      ]);
      expect(found({ [CA]: { values, delivery: "helm" } })).toEqual([]);
    },
  );

  test("an option is refused only if it reaches the values", () => {
    expect(found({ velero: { bucket: SECRET } })).toEqual(["argo-cd/sensitive-variable addons.velero.bucket"]);
    expect(found({ velero: { bucket: { $variable: "plain" }, kmsKeyArn: SECRET } })).toEqual([]);
  });

  test("a project that is written as a file takes no variable", () => {
    const argoCd = { output: "files", project: { $variable: "plain" } };
    expect(found({ "metrics-server": {} }, { argoCd })).toEqual(["argo-cd/unknown-in-files argoCd.project"]);
  });
});

test("ingress-nginx's second Service is internal to whichever controller makes its load balancer", () => {
  const addons = { "ingress-nginx": { values: { controller: { service: { internal: { enabled: true } } } } } };
  const annotationsOn = (cluster) =>
    valuesOf(stackOf(cluster), "ingress-nginx").controller.service.internal.annotations;
  expect(annotationsOn(eksWith(addons))).toEqual({
    "service.beta.kubernetes.io/aws-load-balancer-scheme": "internal",
    "service.beta.kubernetes.io/aws-load-balancer-internal": "true",
  });
  const gke = { kind: "gke", existing: true, project: "example-project", location: "asia-east1-a", addons };
  expect(annotationsOn(gke)).toEqual({ "networking.gke.io/load-balancer-type": "Internal" });
});

test("the snapshot CRDs have a release of their own under Helm, unless the user leaves them out", () => {
  const NAME = "snapshot-controller";
  const json = stackOf(eksWith({ [NAME]: {} }));
  expect(valuesOf(json, NAME).installCRDs).toBe(false);
  expect(awaited(json, `helm_release.${NAME}`)).toContain(`helm_release.${NAME}_crds`);
  expect(stackOf(eksWith({ [NAME]: { values: { installCRDs: false } } })).data.helm_template).toBeUndefined();
  // Argo CD would prune CRDs that left the chart.
  const { helm } = applicationOf(stackOf(eksWith({ [NAME]: {} }, { delivery: "argo-cd" })), NAME).spec.source;
  expect(helm.valuesObject?.installCRDs).toBeUndefined();
});
