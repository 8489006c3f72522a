import { chooseContext } from "../../../operations/live/context";

// Nothing here connects: these addresses are only read.
const context = (name, rest = {}) => ({
  name,
  cluster: name,
  server: `https://${name.length}.invalid`,
  execArgs: [],
  ...rest,
});
const arn = (name, region = "eu-west-1", account = "111122223333") =>
  `arn:aws:eks:${region}:${account}:cluster/${name}`;

const eks = { name: "shop", spec: { kind: "eks", region: "eu-west-1" } };
const gke = { name: "shop", spec: { kind: "gke", project: "acme", location: "asia-east1" } };
const plain = { name: "shop", spec: { kind: "kubernetes", context: "hub" } };

function choose(cluster, all, { current = all[0]?.name, wanted = undefined } = {}) {
  const choice = chooseContext(cluster, ["shop", "blog"], { all, current }, wanted);
  return [choice.context.name, choice.evidence];
}

test.each([
  [eks, context(arn("shop"))],
  [eks, context("alias", { cluster: arn("shop") })],
  [eks, context("ops@shop.eu-west-1.eksctl.io", { cluster: "shop.eu-west-1.eksctl.io" })],
  [eks, context("alias", { execArgs: ["--region", "eu-west-1", "eks", "get-token", "--cluster-name=shop"] })],
  [gke, context("gke_acme_asia-east1_shop")],
  [plain, context("hub")],
])("finds the cluster's own context, though another is current (%#)", (cluster, own) => {
  expect(choose(cluster, [context(arn("blog")), own])).toEqual([own.name, "cloud"]);
});

test.each([
  [eks, context(arn("blog")), 'the EKS cluster "blog"'],
  [eks, context(arn("shop", "us-east-1")), "in us-east-1"],
  [eks, context("shop", { cluster: arn("shop-2") }), '"shop-2"'],
  [eks, context("shop", { execArgs: ["eks", "get-token", "--cluster-name", "blog"] }), '"blog"'],
  [eks, context("gke_acme_asia-east1_shop"), "the GKE cluster"],
  [{ ...eks, spec: { ...eks.spec, accountId: "444455556666" } }, context(arn("shop")), "of the account 111122223333"],
  [eks, context("blog"), "another cluster in the file"],
  [gke, context("gke_other_asia-east1_shop"), "of the project other"],
])("refuses another cluster, current or asked for (%#)", (cluster, other, why) => {
  expect(() => choose(cluster, [other])).toThrow(why);
  expect(() => choose(cluster, [other], { wanted: other.name })).toThrow("live/another-cluster");
});

test("takes another context than the file's only if it leads to the same server", () => {
  const all = [context("hub"), context("reader", { server: context("hub").server }), context("elsewhere")];
  expect(choose(plain, all, { wanted: "reader" })).toEqual(["reader", "cloud"]);
  expect(() => choose(plain, all, { wanted: "elsewhere" })).toThrow("live/another-cluster");
});

test("never takes the current context for one that the file names", () => {
  expect(() => choose(plain, [context("hubb")])).toThrow('Did you mean "hubb"?');
});

test("does not pick between clusters of one name in two accounts", () => {
  const twins = [
    context(arn("shop")),
    context(arn("shop", "eu-west-1", "444455556666"), { server: "https://twin.invalid" }),
  ];
  expect(() => choose(eks, [context("minikube"), ...twins])).toThrow("live/several-contexts");
  expect(choose(eks, twins, { current: twins[1].name })[0]).toBe(twins[1].name);
});

test("says when nothing speaks for a context, so that the cluster is asked", () => {
  expect(choose(eks, [context("minikube")])).toEqual(["minikube", "none"]);
  expect(choose(eks, [context("minikube")], { wanted: "minikube" })).toEqual(["minikube", "user"]);
});
