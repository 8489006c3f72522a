import fc from "fast-check";
import { expectedOn } from "../../../operations/verify/expected";
import { choosePool } from "../../../operations/verify/drills/workload";
import { readStack, withEllipses } from "../../../operations/verify/stack";
import { loadFleet } from "../../../stacks/fleet/check";
import { fleetOf } from "../../support/check";
import { keelson } from "../../support/cli";
import { example, scratchFolder } from "../../support/synth";

function expectedOf(input) {
  const { fleet, problems } = loadFleet(input);
  if (!fleet) throw new Error(JSON.stringify(problems));
  return withEllipses(expectedOn(fleet, fleet.clusters[0]));
}

const withRelease = (release, settings = {}) =>
  fleetOf(
    {
      kind: "kubernetes",
      releases: { web: { chart: "oci://registry.example/charts/web", version: "1.0.0", ...release } },
    },
    settings,
  );

test("a value that transform sets is expected, and is not known", () => {
  const setSensitive = [{ name: "auth.licence", value: "made-up" }];
  const { releases } = expectedOf(withRelease({ values: { size: "L" }, transform: { release: { setSensitive } } }));
  expect(releases[0].values).toEqual({ size: "L", auth: { licence: "…" } });
});

test("any text comes back from the stack as it was written", () => {
  const piece = fc.constantFrom(
    "$",
    "%",
    "{",
    "}",
    "${",
    "%{",
    '"',
    "\\",
    "a",
    "\n",
    "e\u0301",
    "\u0085",
    "@U",
    "TfToken[",
    "1e+289",
  );
  const texts = fc.sample(
    fc.array(piece).map((pieces) => pieces.join("")),
    { seed: 1, numRuns: 300 },
  );
  const values = { texts, keyed: Object.fromEntries(texts.map((text) => [`key${text}`, 1])) };
  expect(expectedOf(withRelease({ values })).releases[0]).toMatchObject({ name: "web", chart: "web", values });
});

test("an expression is unknown, and the text around it is not", () => {
  expect(withEllipses(readStack({}).value('a-${replace(x, "}", "${y}")}-b'))).toBe("a-…-b");
});

test("a variable is not guessed from its default", () => {
  const variables = { tag: { default: "one" } };
  const tag = { $variable: "tag" };
  expect(expectedOf(withRelease({ values: { tag } }, { variables })).releases[0].values).toEqual({
    tag: "…",
  });
  expect(expectedOf(withRelease({ namespace: tag }, { variables }))).toMatchObject({
    releases: [],
    unnamed: ["the release helm_release.web"],
  });
});

test("the queue and the roles are known by the names that the stack gives them", () => {
  const { releases, accounts } = expectedOf(example("karpenter-existing-cluster.yaml"));
  expect(releases.find(({ name }) => name === "karpenter")!.values).toMatchObject({
    settings: { interruptionQueue: "blog-karpenter" },
  });
  expect(accounts).toEqual([{ namespace: "kube-system", name: "karpenter", roleArn: "…/KarpenterController" }]);
});

test("an account under Pod Identity has no role to be annotated with", () => {
  expect(expectedOf(example("karpenter-new-cluster.yaml")).accounts).toEqual([
    { namespace: "kube-system", name: "karpenter" },
  ]);
});

describe("add-ons", () => {
  const ROLE = "arn:aws:iam::111122223333:role/Scaler";
  const expectedWith = (addons, rest = {}) =>
    expectedOf(
      fleetOf({
        kind: "eks",
        existing: true,
        region: "eu-west-1",
        kubernetesVersion: "1.36",
        identity: "irsa",
        addons,
        ...rest,
      }),
    );
  const scaler = { namespace: "kube-system", name: "cluster-autoscaler" };

  test("a role that exists is expected by its whole ARN, also through Argo CD", () => {
    const addons = {
      "argo-cd": {},
      "cluster-autoscaler": { roleArn: ROLE, delivery: "argo-cd", values: { gone: null } },
    };
    expect(expectedWith(addons).accounts).toEqual([{ ...scaler, roleArn: ROLE }]);
  });

  test("an account that exists must have some role", () => {
    expect(expectedOf(example("operators-adopt.yaml")).accounts).toContainEqual({ ...scaler, roleArn: "…" });
  });

  test("Applications that go through git are expected too", () => {
    const rest = { delivery: "argo-cd", argoCd: { output: "files" } };
    const { fromGit } = expectedWith({ "argo-cd": {}, "metrics-server": {} }, rest);
    expect(fromGit.map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toContain("Application metrics-server");
  });
});

describe("the pool for a scale test", () => {
  const pools = {
    fixed: { replicas: 2 },
    kept: { disruption: { consolidateAfter: "Never" } },
    gpu: { template: { spec: { taints: [{ key: "gpu", effect: "NoSchedule" }] } } },
    main: {},
  };
  const objects = Object.entries(pools).map(([name, spec]) => ({
    apiVersion: "karpenter.sh/v1",
    kind: "NodePool",
    metadata: { name },
    spec,
  }));
  const choose = (name?) => choosePool({ releases: [{ objects }] }, "scale", name).metadata.name;

  test("is the first untainted one that grows and shrinks", () => expect(choose()).toBe("main"));
  test("is the one asked for", () => expect(choose("gpu")).toBe("gpu"));
  test.each([
    ["fixed", "a fixed number"],
    ["kept", "never removes a node"],
    ["mian", 'Did you mean "main"?'],
  ])("is never %s", (name, why) => expect(() => choose(name)).toThrow(why));
});

test("without a kubeconfig, verify stops and tries no address", async () => {
  const missing = `${scratchFolder()}/config`;
  const { status, stderr } = await keelson(
    "verify",
    example("karpenter-existing-cluster.yaml"),
    "blog",
    "--kubeconfig",
    missing,
  );
  expect(status).toBe(1);
  expect(stderr).toContain(`There is no kubeconfig at ${missing}.`);
  expect(stderr).not.toContain("Using the context");
});

test.each(["--timeout 5m", "--scale-test --timeout 5", "--scale-test --cpu 0", "--interruption-test --cpu 2"])(
  "%s is wrong usage",
  async (flags) => {
    expect((await keelson("verify", "fleet.yaml", "blog", ...flags.split(" "))).status).toBe(2);
  },
);
