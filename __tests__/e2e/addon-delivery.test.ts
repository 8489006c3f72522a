import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parse } from "yaml";
import { eksWith, VARIANTS } from "../support/addons";
import { ACCOUNT, needs, Project, readExample, startAws, startKubernetes, waitFor } from "./rig";

const CHARTS = [
  "argo-cd-10.1.1",
  "aws-load-balancer-controller-3.5.0",
  "cluster-autoscaler-9.59.0",
  "aws-ebs-csi-driver-2.64.0",
];
const OPERATORS = ["aws-ebs-csi-driver", "aws-load-balancer-controller", "cluster-autoscaler"];

const uids = ({ items }) => Object.fromEntries(items.map(({ metadata }) => [metadata.name, metadata.uid]));

needs({ sources: CHARTS.map((chart) => `charts/${chart}`) }).test(
  "the GitOps example settles under both deliveries, and a change of delivery keeps the operators",
  async () => {
    const [aws, cluster] = await Promise.all([startAws(), startKubernetes()]);
    aws.attach("conf-dev", cluster);
    const { backend, clusters, ...example } = parse(readExample("operators-gitops.yaml"));
    // No Argo CD runs here to take its finalizer off.
    for (const name of OPERATORS) example.profiles.conference.addons[name].cascadeDelete = false;
    const fleet = (delivery) => ({ ...example, clusters: { "conf-dev": { ...clusters["conf-dev"], delivery } } });
    const project = await new Project({ env: aws.env }).synth(fleet("argo-cd"));
    const addons = project.stack("conf-dev-addons");
    const applications = async () => (await cluster.get("applications", "-n", "argocd")).items;
    const running = async () => uids(await cluster.get("deployments", "-n", "kube-system"));

    await project.stack("conf-dev-infra").apply();
    await addons.apply();
    expect(await addons.drift()).toBe("");
    const made = await applications();
    expect(made.map(({ metadata }) => metadata.name)).toEqual(OPERATORS);
    expect(made[1].spec.source.helm.valuesObject).toMatchObject({
      vpcId: expect.stringMatching(/^vpc-/),
      serviceAccount: {
        annotations: {
          "eks.amazonaws.com/role-arn": `arn:aws:iam::${ACCOUNT}:role/conf-dev-ap-northeast-1-aws-load-balancer-controller`,
        },
      },
    });

    await project.synth(fleet("helm"));
    await addons.apply();
    expect(await addons.drift()).toBe("");
    expect(await applications()).toEqual([]);
    const installed = await running();
    expect(Object.keys(installed)).toEqual([
      "aws-load-balancer-controller",
      "cluster-autoscaler",
      "ebs-csi-controller",
    ]);

    await project.synth(fleet("argo-cd"));
    await addons.apply();
    expect(await running()).toEqual(installed);
    expect(await applications()).toHaveLength(OPERATORS.length);

    await addons.destroy();
    expect(await applications()).toEqual([]);
    expect(await running()).toEqual(installed);
  },
);

needs({ upstream: ["crds/argo-cd-3.5.1"] }).describe("on Argo CD's own CRDs", () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startKubernetes({ crds: ["argo-cd-3.5.1"], controllers: false });
    await cluster.kubectl(["create", "namespace", "argocd"]);
  });

  test("the file of every add-on passes strict validation", async () => {
    const addons = Object.fromEntries(VARIANTS.filter(([name], index) => name !== VARIANTS[index - 1]?.[0]));
    addons["aws-load-balancer-controller"] = { values: { vpcId: "vpc-0123" } };
    const settings = { accountId: ACCOUNT, identity: "irsa", delivery: "argo-cd", argoCd: { output: "files" } };
    const project = await new Project().synth({ version: 1, clusters: { shop: eksWith(addons, settings) } });
    const folder = join(project.out, "stacks/shop-addons/assets/argo-cd");

    const byHelm = ["argo-cd", "prometheus-operator-crds"];
    const delivered = Object.keys(addons).filter((name) => !byHelm.includes(name));
    expect(readdirSync(folder).sort()).toEqual(
      ["keelson-project.yaml", ...delivered.map((name) => `${name}-application.yaml`)].sort(),
    );
    const { stdout } = await cluster.kubectl(["apply", "--dry-run=server", "--validate=strict", "-f", folder]);
    expect(stdout.match(/^application\./gm)).toHaveLength(delivered.length);
  });

  test("a removed add-on keeps its role until Argo CD has uninstalled it, and a move to Helm stops at the plan", async () => {
    const aws = await startAws();
    await aws.createCluster("shop", "eu-west-1", cluster);
    const project = new Project({ env: aws.env });
    const stackWith = async (addons) => {
      const shop = eksWith(
        { ...addons, keda: { cascadeDelete: false } },
        { delivery: "argo-cd", argoCd: { project: "shop" } },
      );
      return (await project.synth({ version: 1, clusters: { shop } })).stack("shop-addons");
    };
    const NAME = "cluster-autoscaler";
    const metadata = async () => (await cluster.get("application", NAME, "-n", "argocd")).metadata;
    const hasRole = async () => (await aws.call("us-east-1", "iam", "ListRoles")).includes(NAME);

    await (await stackWith({ [NAME]: {} })).apply();
    const moved = await stackWith({ [NAME]: { delivery: "helm", adopt: true } });
    await expect(moved.apply()).rejects.toThrow("apply-cascadeDelete-false-under-argo-cd-first");
    expect((await metadata()).deletionTimestamp).toBeUndefined();

    const removal = (await stackWith({})).apply();
    await waitFor("the Application's deletion", async () => (await metadata()).deletionTimestamp);
    expect((await metadata()).finalizers).toEqual(["resources-finalizer.argocd.argoproj.io/background"]);
    await setTimeout(3000);
    expect(await hasRole()).toBe(true);
    // Argo CD does this when the Application's objects are gone.
    await cluster.kubectl([
      "patch",
      "application",
      NAME,
      "-n",
      "argocd",
      "--type=merge",
      '-p={"metadata":{"finalizers":null}}',
    ]);
    await removal;
    expect(await hasRole()).toBe(false);
  });

  test("an Argo CD that is there already gets the values unchanged, nulls included", async () => {
    const values = { args: ["--a=${HOME},%{b}", "{{ c }}", "0123"], podLabels: {}, resources: null };
    const addons = { "metrics-server": { values }, "cert-manager": {} };
    const hub = { kind: "kubernetes", kubeconfig: cluster.kubeconfig, context: "rig", delivery: "argo-cd", addons };
    const stack = (await new Project().synth({ version: 1, clusters: { hub } })).stack("hub-addons");
    await stack.apply();
    expect(await stack.drift()).toBe("");

    const { spec } = await cluster.get("application", "metrics-server", "-n", "argocd");
    expect(parse(spec.source.helm.values)).toMatchObject(values);
    const { data } = await cluster.get("secret", "cert-manager-repository", "-n", "argocd");
    expect([atob(data.url), atob(data.enableOCI)]).toEqual(["quay.io/jetstack/charts", "true"]);
  });
});
