import { readdirSync } from "node:fs";
import { join } from "node:path";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { Vpc as PlainVpc } from "@cdktf/provider-aws/lib/vpc";
import { App } from "cdktf";
import { Construct } from "constructs";
import { lockIn } from "../../operations/recover/backend";
import { LOOKUPS } from "../../constructs/recovery";
import { isCovered, readStacks, StackState } from "../../operations/recover/state";
import { Vpc } from "../../constructs/exports/aws";
import { keelson } from "../support/cli";
import { example, scratchFolder, synthStacks, testStack } from "../support/synth";

const out = join(scratchFolder(), "cdktf.out");
synthStacks(example("karpenter-new-cluster.yaml"), out);

test("every cloud resource in the examples is searched for, or is the same object when it is made again", () => {
  const types = readdirSync(example(""))
    // That one has plain Terraform of the user's own.
    .filter((name) => name.endsWith(".yaml") && name !== "open-fleet.yaml")
    .flatMap((name) => Object.values(synthStacks(example(name))))
    .flatMap(({ resource = {} }) => Object.keys(resource));
  expect(types.filter((type) => /^(aws|google)_/.test(type) && !(type in LOOKUPS))).toEqual([]);
});

test("in an app of one's own, it covers Keelson's resources under the provider with no alias", () => {
  const stack = testStack();
  new AwsProvider(stack, "aws");
  const provider = new AwsProvider(stack, "other", { alias: "other" });
  const network = { name: "shop", cidr: "10.0.0.0/16", zones: ["eu-west-1a", "eu-west-1b"] };
  const vpcs = [
    new Vpc(stack, "ours", network).vpc,
    new Vpc(stack, "aliased", { ...network, transform: { vpc: { provider } } }).vpc,
    new PlainVpc(stack, "plain"),
    new PlainVpc(new Construct(stack, "own"), "nested"),
    new PlainVpc(new Construct(stack, "other-own"), "renamed"),
  ];
  vpcs.at(-1).overrideLogicalId("renamed");
  const app = App.of(stack);
  app.synth();
  const [synthesized] = readStacks(app.outdir, []);
  const covered = vpcs.map(({ friendlyUniqueId: name }) => isCovered(synthesized, { type: "aws_vpc", name }));
  expect(covered).toEqual([true, false, false, false, false]);
});

test("stacks are taken in the order of an apply", () => {
  const namesFor = (...names) => readStacks(out, names).map(({ name }) => name);
  expect(namesFor()).toEqual(["shop-infra", "shop-addons"]);
  expect(namesFor("shop-addons", "shop-infra")).toEqual(["shop-infra", "shop-addons"]);
  expect(namesFor("shop-addons")).toEqual(["shop-addons"]);
});

test("a state keeps numbers that JavaScript would round, and goes up by one version", () => {
  const text = (serial) => `{"version":4,"serial":${serial},"lineage":"a","resources":[],"id":9007199254740993}`;
  expect(new StackState(text(7)).nextVersion()).toBe(text(8));
  expect(() => new StackState('{"version":5}')).toThrow("recover/state-format");
});

test("a lock's time is read in its own zone, and its kind of run", () => {
  const error =
    "Lock Info:\n  ID:        1f\n  Who:       ci@runner\n  Created:   2026-03-01 10:00:00.123456789 +0100 CET\n";
  expect(lockIn(error)).toMatchObject({ id: "1f", who: "ci@runner", created: new Date("2026-03-01T09:00:00.123Z") });
  const isApply = (operation) => lockIn(`${error}  Operation: ${operation}\n`).isApply;
  expect([isApply("OperationTypeApply"), isApply("OperationTypePlan")]).toEqual([true, false]);
  expect(lockIn("Error: access denied")).toBeUndefined();
});

test.each([
  [["--out", scratchFolder()], 1, "recover/not-synthesized"],
  [["--out", out, "shop-infr"], 1, '"shop-infra"'],
  [["--since", "yesterday"], 2, "a date, a time and a zone"],
  [["--since", "2026-03-01T10:00"], 2, "a date, a time and a zone"],
  [["--var", "name"], 2, "NAME=VALUE"],
])("a mistake in its arguments is explained (%#)", async (args, status, words) => {
  expect(await keelson("recover", ...args)).toEqual({ status, stdout: "", stderr: expect.stringContaining(words) });
});

describe("with no Terraform to run", () => {
  beforeAll(() => void (process.env.TERRAFORM_BINARY_NAME = "no-such-terraform"));
  afterAll(() => void delete process.env.TERRAFORM_BINARY_NAME);

  test("it warns and lets the deploy go on, unless it is told of a killed run", async () => {
    const usual = await keelson("recover", "--out", out);
    expect(usual).toMatchObject({ status: 0, stderr: expect.stringContaining("warning  recover/no-program") });
    const asked = await keelson("recover", "--out", out, "--since", "2026-03-01T10:00Z");
    expect(asked).toMatchObject({ status: 1, stderr: expect.stringContaining("error  recover/no-program") });
  });

  test("it passes over a stack in Terraform Cloud", async () => {
    const cloudOut = join(scratchFolder(), "cdktf.out");
    const backend = { cloud: { organization: "example" } };
    synthStacks({ version: 1, backend, clusters: { rig: { kind: "kubernetes" } } }, cloudOut);
    expect(await keelson("recover", "--out", cloudOut)).toEqual({
      status: 0,
      stdout: "",
      stderr: "rig-addons: not examined: in Terraform Cloud that takes --since\n",
    });
  });
});
