import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { report } from "../../operations";
import { fileWith, pool, withPools, workload } from "../support/capacity";
import { fleetOf } from "../support/check";
import { keelson } from "../support/cli";
import { example, scratchFile, synthStacks } from "../support/synth";

describe("keelson report", () => {
  const secret = "hunter2-0123456789";
  const cluster = withPools(
    { general: pool("family In m7g") },
    {
      nodeClass: { userData: `#!/bin/sh\necho ${secret}` },
      addons: { "metrics-server": { values: { args: [secret] } } },
    },
  );
  const backend = { cloud: { organization: "example-org", workspacePrefix: "k8s-" } };
  const file = fileWith(fleetOf(cluster, { backend }));

  test("lists versions, support, pools, add-ons and workspaces", async () => {
    expect(JSON.parse((await keelson("report", file, "--format", "json")).stdout).clusters).toMatchObject([
      {
        name: "shop",
        kind: "eks",
        kubernetesVersion: "1.36",
        support: { standardEnds: "2027-08-02" },
        stacks: ["shop-infra", "shop-addons"],
        workspaces: ["k8s-shop-infra", "k8s-shop-addons"],
        pools: [{ name: "main" }, { name: "general", instanceTypeCount: 9 }],
        addons: [{ name: "metrics-server" }],
      },
    ]);
    expect((await keelson("report", file)).stdout).toMatch(
      /^shop +eks +eu-west-1 +1\.36 +2027-08-02 .*k8s-shop-infra/m,
    );
  });

  test.each(["text", "json", "html"])("in %s holds no value of a chart or of user data", async (format) => {
    const { status, stdout } = await keelson("report", file, "--format", format);
    expect([status, stdout.includes("general"), stdout.includes(secret)]).toEqual([0, true, false]);
  });

  test("lists a retired cluster, with no cost and nothing on it", async () => {
    const retired = fileWith(fleetOf({ ...cluster, retired: true }));
    const [text, page] = [await keelson("report", retired), await keelson("report", retired, "--format=html")];
    expect(text.stdout).toMatch(/^shop +eks .*\n +retired/m);
    expect(text.stdout).not.toMatch(/\$|general|metrics-server/);
    expect([page.status, /<h3>(Fixed cost|Nodes)/.test(page.stdout)]).toEqual([0, false]);
    expect((await keelson("report", file)).stdout).toContain("$");
  });

  test("shows a variable as one", async () => {
    const variables = {
      region: { type: "string" },
      zone: { type: "string" },
      cidr: { type: "string" },
      type: { type: "string" },
    };
    const network = { cidr: { $variable: "cidr" }, zones: [{ $variable: "zone" }, "eu-west-1b"] };
    const nodeGroups = { main: { instanceTypes: [{ $variable: "type" }] } };
    const hidden = withPools({ general: pool() }, { region: { $variable: "region" }, network, nodeGroups });
    for (const args of [["report", "--format=html"], ["report", "--format=json"], ["capacity"]]) {
      const { status, stdout } = await keelson(...args, fileWith(fleetOf(hidden, { variables })));
      expect([status, stdout.includes("TfToken")]).toEqual([0, false]);
    }
  });
});

describe("a cluster's report", () => {
  const reportOn = async (changes) =>
    (await report(fleetOf(withPools({ general: pool("family In m7g") }, changes)))).clusters[0];

  test("has all that is installed, its Fargate profiles, and no pool that does not exist", async () => {
    const map = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } };
    const { installed, pools, fargateProfiles } = await reportOn({
      eksAddons: { "kube-proxy": false, coredns: { version: "v1.12.4-eksbuild.1" } },
      releases: { shop: { chart: "oci://a.example/charts/web", version: "1.4.0", namespace: "shop" } },
      manifests: { maps: { objects: [map] } },
      fargateProfiles: { batch: { selectors: [{ namespace: "batch" }] } },
      terraform: { infra: { module: { own: { source: "a/b/aws" } } } },
    });
    expect(installed).toEqual([
      expect.objectContaining({ kind: "Karpenter", version: expect.stringMatching(/^1\./) }),
      { kind: "release", name: "shop", version: "1.4.0", namespace: "shop", contents: "web" },
      { kind: "manifests", name: "maps", namespace: "default", contents: "1 object" },
      { kind: "EKS add-on", name: "vpc-cni" },
      { kind: "EKS add-on", name: "eks-pod-identity-agent" },
      { kind: "EKS add-on", name: "coredns", version: "v1.12.4-eksbuild.1" },
    ]);
    expect([pools.map(({ name }) => name), fargateProfiles]).toEqual([
      ["main", "general"],
      [{ name: "batch", namespaces: ["batch"] }],
    ]);
  });

  test.each(["eks-shapes", "eks-private"])("names the EKS add-ons that the stacks of %s make", async (name) => {
    const stacks = synthStacks(example(`${name}.yaml`));
    for (const cluster of (await report(example(`${name}.yaml`))).clusters) {
      const made = cluster.stacks.flatMap((stack) =>
        Object.values<{ addon_name: string }>(stacks[stack].resource?.aws_eks_addon ?? {}),
      );
      const listed = cluster.installed.filter(({ kind }) => kind === "EKS add-on");
      expect(listed.map((one) => one.name).sort()).toEqual(made.map((one) => one.addon_name).sort());
    }
  });

  test("tells the shapes of cluster apart", async () => {
    const all = await Promise.all(
      ["eks-shapes", "eks-private", "gke-shapes"].map((name) => report(example(`${name}.yaml`))),
    );
    expect(all.flatMap(({ clusters }) => clusters.flatMap(({ traits }) => traits))).toEqual(
      expect.arrayContaining(["Auto Mode", "IPv6", "private endpoint", "no internet", "Autopilot"]),
    );
    expect((await reportOn({})).traits).toEqual([]);
  });

  test.each([
    ["2027-08-01", "extended", "standard", "2028-08-02"],
    ["2027-08-03", "extended", "extended", "2028-08-02"],
    ["2027-08-03", "standard", "ended", undefined],
    ["2028-08-03", "extended", "ended", "2028-08-02"],
  ])("on %s, with %s support, has the status %s", async (day, support, status, extendedEnds) => {
    jest.useFakeTimers({ now: new Date(day) });
    const found = await reportOn({ support }).finally(() => jest.useRealTimers());
    expect([found.supportStatus, found.support]).toEqual([status, { standardEnds: "2027-08-02", extendedEnds }]);
  });
});

describe("--out", () => {
  const file = fileWith(fleetOf(withPools({ general: pool("family In m7g") })));

  test("writes the page with the workloads' pods, and writes it again", async () => {
    const page = join(dirname(scratchFile("")), "new/page");
    expect(await keelson("report", file, "--out", page)).toMatchObject({ status: 0, stdout: "" });
    expect(readFileSync(page, "utf8")).not.toContain("default/web");
    await keelson("report", file, "--out", page, "--workloads", fileWith(workload({ name: "web" })));
    expect(readFileSync(page, "utf8")).toMatch(/^<!doctype html>[^]*1 × default\/web/);
    await keelson("report", file, "--out", page, "--format", "json");
    expect(JSON.parse(readFileSync(page, "utf8")).clusters).toHaveLength(1);
    for (const format of ["text", "html"])
      expect(await keelson("report", file, "--out", page, "--format", format)).toMatchObject({ status: 0 });
  });

  test.each([
    ["index.html", "<!doctype html>\n<title>Our team</title>\n"],
    ["clusters.json", '{\n  "clusters": [{ "name": "shop" }]\n}\n'],
    ["notes.txt", "CLUSTER owners\n"],
  ])("keeps a user's own %s", async (name, text) => {
    const out = join(dirname(scratchFile("")), name);
    writeFileSync(out, text);
    expect((await keelson("report", file, "--out", out)).stderr).toContain("file/foreign-output");
    expect(readFileSync(out, "utf8")).toBe(text);
  });

  test("overwrites no other file", async () => {
    const before = readFileSync(file, "utf8");
    expect(await keelson("report", file, "--out", file)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("file/foreign-output"),
    });
    expect(readFileSync(file, "utf8")).toBe(before);
  });
});
