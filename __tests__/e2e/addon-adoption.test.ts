import { NODE_CLASS, SPOT_POOL } from "../support/karpenter";
import { ACCOUNT, makeChart, needs, Project, readExample, run, sourcePath, startAws, startKubernetes } from "./rig";

const REGION = "ap-northeast-1";
const EKSCTL_ROLE = `arn:aws:iam::${ACCOUNT}:role/eksctl-autoscaler`;
const withCharts = (...charts: string[]) => needs({ sources: charts.map((chart) => `charts/${chart}`) });

let aws, cluster;
async function start() {
  if (cluster) return;
  [aws, cluster] = await Promise.all([startAws(), startKubernetes()]);
  await aws.createCluster("conf-dev", REGION, cluster);
}

async function uidsOf(...args: string[]) {
  const { items } = await cluster.get(...args);
  return Object.fromEntries(items.map(({ kind, metadata }) => [`${kind}/${metadata.name}`, metadata.uid]));
}

/** The commands that a refused apply advises, however Terraform wraps them. */
function commandsIn({ output }) {
  return output.replace(/\s+/g, " ").match(/kubectl --namespace [\w-]+ delete \w+ [\w-]+/g) ?? [];
}

function deployment(name: string, image: string, namespace = "kube-system") {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name, image }] } };
  const metadata = { name, namespace };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata, spec: { selector: { matchLabels: labels }, template } };
}

withCharts("cluster-autoscaler-9.59.0", "aws-ebs-csi-driver-2.64.0").test(
  "an autoscaler with another selector stops the plan, and is adopted once its Deployment is gone",
  async () => {
    await start();
    const name = "cluster-autoscaler";
    const image = "registry.k8s.io/autoscaling/cluster-autoscaler:v1.32.1";
    const rbac = { apiVersion: "rbac.authorization.k8s.io/v1", metadata: { name } };
    await cluster.apply([
      {
        apiVersion: "v1",
        kind: "ServiceAccount",
        metadata: { name, namespace: "kube-system", annotations: { "eks.amazonaws.com/role-arn": EKSCTL_ROLE } },
      },
      { ...rbac, kind: "ClusterRole", rules: [{ apiGroups: [""], resources: ["nodes"], verbs: ["get"] }] },
      {
        ...rbac,
        kind: "ClusterRoleBinding",
        roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name },
        subjects: [{ kind: "ServiceAccount", name, namespace: "kube-system" }],
      },
      deployment(name, image),
      deployment("second-scaler", image),
      deployment("coredns", "registry.k8s.io/coredns/coredns:v1.12.0"),
    ]);
    const kept = () =>
      uidsOf("-n", "kube-system", ...["sa", "clusterrole", "clusterrolebinding"].map((kind) => `${kind}/${name}`));
    const before = await kept();
    const project = await new Project({ env: aws.env }).synth(readExample("operators-adopt.yaml"));
    const stack = project.stack("conf-dev-addons");

    const refused = await stack.apply({ allowFailure: true });
    expect(refused.status).toBe(1);
    const commands = commandsIn(refused);
    expect(commands).toEqual(
      [name, "second-scaler"].map((one) => `kubectl --namespace kube-system delete deployment ${one}`),
    );
    expect(refused.output).not.toContain("Creating...");

    for (const command of commands) await cluster.kubectl(command.split(" ").slice(1));
    await stack.apply();
    expect(await stack.drift()).toBe("");
    expect(await kept()).toEqual(before);
    const { metadata } = await cluster.get("serviceaccount", name, "-n", "kube-system");
    expect(metadata.annotations).toEqual({ "eks.amazonaws.com/role-arn": EKSCTL_ROLE });
    const { spec } = (await cluster.get("deployment", name, "-n", "kube-system")).spec.template;
    expect([spec.serviceAccountName, spec.containers[0].image]).toEqual([name, expect.stringMatching(/:v1\.36\./)]);
  },
);

test("the plan names every workload in the way, of each kind, and no other", async () => {
  await start();
  const inArgo = (name, kind) => ({ ...deployment(name, "quay.io/argoproj/argocd:v3.0.0", "argocd"), kind });
  await cluster.kubectl(["create", "namespace", "argocd"]);
  await cluster.apply([
    inArgo("argocd-server", "Deployment"),
    inArgo("argocd-application-controller", "StatefulSet"),
    inArgo("image-updater", "Deployment"),
  ]);
  const hub = {
    kind: "kubernetes",
    kubeconfig: cluster.kubeconfig,
    context: "rig",
    addons: { "argo-cd": { adopt: true } },
  };
  const stack = (await new Project().synth({ version: 1, clusters: { hub } })).stack("hub-addons");
  expect(commandsIn(await stack.apply({ allowFailure: true }))).toEqual([
    "kubectl --namespace argocd delete statefulset argocd-application-controller",
    "kubectl --namespace argocd delete deployment argocd-server",
  ]);
});

withCharts("metrics-server-3.13.1").test(
  "an operator from kubectl whose selector fits is adopted in place",
  async () => {
    await start();
    const chart = sourcePath("charts/metrics-server-3.13.1");
    // No pod would answer the API service, and discovery would wait for it.
    const values = { apiService: { create: false } };
    const rendered = await run("helm", ["template", "metrics-server", chart, "-n", "kube-system", "-f", "-"], {
      input: JSON.stringify(values),
    });
    await cluster.apply(rendered.stdout);
    const objects = () =>
      uidsOf("deployments,services,serviceaccounts,clusterroles", "-A", "-l", "app.kubernetes.io/name=metrics-server");
    const before = await objects();
    expect(before).toHaveProperty(["Deployment/metrics-server"]);

    const addons = { "metrics-server": { adopt: true, values: { ...values, replicas: 2 } } };
    const hub = { kind: "kubernetes", kubeconfig: cluster.kubeconfig, context: "rig", addons };
    const stack = (await new Project().synth({ version: 1, clusters: { hub } })).stack("hub-addons");
    await stack.apply();
    expect(await stack.drift()).toBe("");
    expect(await objects()).toEqual(before);
    expect((await cluster.get("deployment", "metrics-server", "-n", "kube-system")).spec.replicas).toBe(2);
  },
);

withCharts("karpenter-1.13.0", "karpenter-1.14.1", "karpenter-crd-1.14.1").test(
  "Karpenter from Helm is adopted with its CRDs, NodePools and NodeClaims",
  async () => {
    await start();
    const earlier = sourcePath("charts/karpenter-1.13.0");
    await cluster.helm([
      "install",
      "karpenter",
      earlier,
      "-n",
      "kube-system",
      "--set",
      "settings.clusterName=conf-dev",
    ]);
    const tags = { "karpenter.sh/discovery": "conf-dev" };
    const nodeClass = { ...NODE_CLASS, subnetSelectorTerms: [{ tags }], securityGroupSelectorTerms: [{ tags }] };
    const nodeClassRef = { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "default" };
    const { requirements } = SPOT_POOL.template.spec;
    const object = (apiVersion, kind, name, spec) => JSON.stringify({ apiVersion, kind, metadata: { name }, spec });
    // As Helmfile users keep them: in a release of their own.
    const pools = makeChart("pools", "1.0.0", {
      "class.yaml": object("karpenter.k8s.aws/v1", "EC2NodeClass", "default", { ...nodeClass, role: "KarpenterNode" }),
      "pool.yaml": object("karpenter.sh/v1", "NodePool", "spot", {
        template: { spec: { nodeClassRef, requirements } },
      }),
    });
    await cluster.helm(["install", "pools", pools, "-n", "kube-system"]);
    await cluster.apply(object("karpenter.sh/v1", "NodeClaim", "spot-abcde", { nodeClassRef, requirements }));
    const objects = async () => ({
      ...(await uidsOf("crds,nodepools,ec2nodeclasses,nodeclaims")),
      ...(await uidsOf("deployments", "-A", "-l", "app.kubernetes.io/name=karpenter")),
    });
    const nodeSpecs = async () => [
      (await cluster.get("nodepool", "spot")).spec.template,
      (await cluster.get("ec2nodeclass", "default")).spec,
    ];
    const [before, specs] = [await objects(), await nodeSpecs()];

    const karpenter = {
      adopt: true,
      interruptionQueue: false,
      nodeRoleArn: `arn:aws:iam::${ACCOUNT}:role/KarpenterNode`,
      createAccessEntry: false,
      nodeClasses: { default: nodeClass },
      nodePools: { spot: SPOT_POOL },
    };
    const settings = { kind: "eks", existing: true, region: REGION, kubernetesVersion: "1.34", karpenter };
    const project = await new Project({ env: aws.env }).synth({ version: 1, clusters: { "conf-dev": settings } });
    const stack = project.stack("conf-dev-addons");
    await cluster.kubectl(["create", "namespace", "karpenter"]);
    await cluster.apply([deployment("karpenter", "public.ecr.aws/karpenter/controller:1.5.0", "karpenter")]);
    const second = "kubectl --namespace karpenter delete deployment karpenter";
    expect(commandsIn(await stack.apply({ allowFailure: true }))).toEqual([second]);

    await cluster.kubectl(second.split(" ").slice(1));
    await stack.apply();
    expect(await stack.drift()).toBe("");

    expect(await objects()).toMatchObject(before);
    // Karpenter replaces a node when either of these changes.
    expect(await nodeSpecs()).toEqual(specs);
    const { metadata } = await cluster.get("nodepool", "spot");
    expect(metadata.annotations["meta.helm.sh/release-name"]).toBe("karpenter-node-pools");
    const { items } = await cluster.get("deployments", "-A", "-l", "app.kubernetes.io/name=karpenter");
    expect(items.map((one) => one.metadata.labels["helm.sh/chart"])).toEqual(["karpenter-1.14.1"]);
  },
);
