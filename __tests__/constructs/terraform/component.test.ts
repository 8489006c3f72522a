import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { App, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { shorten } from "../../../constructs/core/names";
import { HelmRelease, Manifests } from "../../../constructs/exports/kubernetes";
import { addressOf } from "../../../constructs/terraform/element.construct";
import { scratchFolder, synthStack, testStack, warningsOf } from "../../support/synth";

const chart = { chart: "oci://example.com/web", version: "1.0.0", skipCrds: true };
const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "s" }, stringData: { a: "b" } };

function helmStack(stack = testStack()) {
  new HelmProvider(stack, "helm");
  return stack;
}

describe("addresses", () => {
  test("wrapping a construct in a new parent moves nothing", () => {
    const stack = helmStack();
    new HelmRelease(new Construct(new Construct(stack, "a"), "b"), "web", { ...chart, values: { a: 1 } });
    const json = synthStack(stack);
    expect(Object.keys(json.resource.helm_release)).toEqual(["web"]);
    expect(Object.keys(json.locals)).toContain("web_values");
  });

  test("two constructs that would share one are refused, not merged", () => {
    const stack = helmStack();
    new HelmRelease(new Construct(stack, "a"), "web", chart);
    expect(() => new HelmRelease(new Construct(stack, "b"), "web", chart)).toThrow(
      /test\/b\/web.* and test\/a\/web.*another ID/s,
    );
  });

  test("names that Terraform refuses, or that hold the separator, stay apart", () => {
    expect([["a", "b"], ["a_b"], ["a.b"], ["1st"]].map(addressOf)).toEqual([
      "a_b",
      "a-b-648fa9b3",
      "a-b-2e7336dc",
      "_1st",
    ]);
  });

  test("a long name is shortened the same way for ever, and a short one is kept", () => {
    expect(shorten("payments-platform-staging-east", 30)).toBe("payments-platform-staging-east");
    expect(shorten("payments-platform-staging-east", 27)).toBe("payments-platform-36d92be8");
  });
});

describe("the escape hatch", () => {
  test("settings are merged in as plain CDKTF", () => {
    const stack = helmStack();
    new HelmRelease(stack, "web", {
      ...chart,
      transform: { release: { description: "${path.module}", maxHistory: 3 } },
    });
    expect(synthStack(stack).resource.helm_release.web).toMatchObject({
      description: "${path.module}",
      max_history: 3,
      version: "1.0.0",
    });
  });

  test("a function sees the whole configuration, and can remove from it", () => {
    const stack = helmStack();
    new HelmRelease(stack, "web", {
      ...chart,
      transform: { release: ({ maxHistory, ...config }) => ({ ...config, name: `${config.name}-2` }) },
    });
    const release = synthStack(stack).resource.helm_release.web;
    expect(release.name).toBe("web-2");
    expect(release).not.toHaveProperty("max_history");
  });
});

describe("rules in a user's own app", () => {
  test("malformed props throw at once, with all of their problems", () => {
    expect(() => new HelmRelease(helmStack(), "web", { ...chart, timeout: "soon", namespce: "a" })).toThrow(
      /test\/web {2}error.*"soon" is not a duration.*Did you mean "namespace"/s,
    );
  });

  test("a rule's error is a validation", () => {
    const stack = helmStack();
    new HelmRelease(stack, "web", { chart: chart.chart });
    expect(() => synthStack(stack)).toThrow(/\[test\/web\] error {2}helm\/unpinned-chart/);
  });

  test("a rule's warning is an annotation", () => {
    const stack = helmStack();
    new Manifests(stack, "keys", { objects: [secret] });
    expect(warningsOf(stack)).toEqual([expect.stringContaining("manifests/literal-secret")]);
  });

  test("a waiver drops the problem", () => {
    const stack = helmStack();
    new Manifests(stack, "keys", {
      objects: [secret],
      waivers: [{ rule: "manifests/literal-secret", path: "objects[0]", reason: "Public." }],
    });
    expect(warningsOf(stack)).toEqual([]);
  });
});

test("an app's HCL and JSON take each other's place, and a .tf file of the user's is never touched", () => {
  const outdir = scratchFolder();
  const place = (file) => join(outdir, "stacks/test", file);
  const synth = (hclOutput, id = "web") => {
    const app = new App({ outdir, hclOutput });
    new HelmRelease(helmStack(new TerraformStack(app, "test")), id, {
      ...chart,
      values: { run: "a ${B}\n  c\n", off: null },
    });
    app.synth();
    const files = readdirSync(place(".")).filter((file) => /\.tf(\.json)?$/.test(file));
    expect(files).toContain(basename(app.manifest.stacks.test.synthesizedStackPath));
    return files.filter((file) => !["main.tf", "recovery.tf"].includes(file));
  };
  synth(false);
  writeFileSync(place("mine.tf"), "# Mine");
  expect(synth(true)).toEqual(["mine.tf", "providers.tf", "versions.tf", "web.tf"]);
  expect(readFileSync(place("web.tf"), "utf8")).toContain("run = <<-EOT\n      a $${B}\n        c\n    EOT");
  expect(synth(true, "api")).toEqual(["api.tf", "mine.tf", "providers.tf", "versions.tf"]);
  expect(() => synth(true, "mine")).toThrow(/mine\.tf.*file\/foreign-output/);
  expect(synth(false)).toEqual(["cdk.tf.json", "mine.tf"]);
  expect(readFileSync(place("mine.tf"), "utf8")).toBe("# Mine");
});

test("waiting for a construct in another stack makes one stack wait for the other", () => {
  const first = helmStack();
  const second = helmStack(new TerraformStack(App.of(first), "second"));
  const [far, near] = [new HelmRelease(first, "far", chart), new HelmRelease(second, "near", chart)];
  new HelmRelease(second, "web", { ...chart, dependsOn: [far, near] });
  expect(synthStack(second).resource.helm_release.web.depends_on).toEqual(["helm_release.near"]);
  expect(second.dependencies.map(({ node }) => node.id)).toEqual(["test"]);
});

test("two constructs cannot make one release, unless their providers differ", () => {
  const synth = (alias) => {
    const stack = helmStack();
    const provider = alias && new HelmProvider(stack, alias, { alias });
    new HelmRelease(stack, "web", chart);
    new Manifests(stack, "other", { name: "web", objects: [], transform: { release: { provider } } });
    return synthStack(stack);
  };
  expect(() => synth(undefined)).toThrow(/order\/duplicate-release/);
  expect(synth("west").resource.helm_release.other.provider).toBe("helm.west");
});
