import { readFileSync } from "node:fs";
import { parse, stringify } from "yaml";
import { edited } from "../../operations/diff/edit";
import { keelson } from "../../support/cli";
import { example, scratchFile } from "../../support/synth";

const EKS = "karpenter-new-cluster";
const diffOf = (edits, ...flags) => keelson("diff", example(`${EKS}.yaml`), scratchFile(edited(EKS, edits)), ...flags);

test("each change names the edit that causes it, with its line", async () => {
  const edits = {
    "nodeGroups.system.instanceTypes": ["m7g.xlarge"],
    "karpenter.nodePools.spot.limits.cpu": 400,
    kubernetesVersion: "1.35",
  };
  const { changes } = JSON.parse((await diffOf(edits, "--format", "json")).stdout);
  const at = (path) => changes.find((change) => change.path.endsWith(path));
  expect(at("instance_types").key).toBe("clusters.shop.nodeGroups.system.instanceTypes");
  expect(at("status.amis").key).toBe("clusters.shop.kubernetesVersion");
  expect(edited(EKS, edits).split("\n")[at("limits.cpu").line - 1]).toContain("cpu: 400");
  expect(changes.filter(({ key }) => key === undefined)).toEqual([]);
});

test("one tag is said once", async () => {
  const lines = (await diffOf({ "tags.cost": "web" })).stdout.split("\n");
  expect(lines.slice(0, 2)).toEqual([expect.stringMatching(/:9 {2}clusters\.shop\.tags\.cost$/), "  + web"]);
  expect(lines.length).toBeLessThan(20);
});

test("an edit of a profile is said once, with the clusters that it reaches", async () => {
  const { shop } = parse(readFileSync(example(`${EKS}.yaml`), "utf8")).clusters;
  const fleet = (retentionDays) => {
    const clusters = {
      a: { extends: "base" },
      b: { extends: "base" },
      c: { extends: "base", logs: { retentionDays: 7 } },
    };
    return scratchFile(
      stringify({
        version: 1,
        profiles: { base: { ...shop, karpenter: undefined, logs: { retentionDays } } },
        clusters,
      }),
    );
  };
  expect((await keelson("diff", fleet(30), fleet(90))).stdout.split("\n").slice(0, 6)).toEqual([
    expect.stringContaining("profiles.base.logs.retentionDays"),
    "  - 30",
    "  + 90",
    "  in 2 clusters: a, b",
    "  update  aws_cloudwatch_log_group.cluster",
    "    Changed in place.",
  ]);
});

test("what is created is shown", async () => {
  const { stdout } = await diffOf(
    { "nodeGroups.gpu": { instanceTypes: ["g5.xlarge"], min: 30, max: 30 } },
    "--format",
    "markdown",
  );
  expect(stdout).toMatch(/g5\.xlarge[^]*min: 30[^]*aws_eks_node_group/);
});

test("a number that is only typed differently is an edit", async () => {
  const fleet = (version) =>
    scratchFile(
      `{version: 1, clusters: {a: {kind: kubernetes, releases: {web: {chart: "oci://example.com/web", version: ${version}}}}}}`,
    );
  expect((await keelson("diff", fleet("1.1"), fleet("1.10"))).stdout).toContain("1 to update");
});

test("an object that Argo CD takes from git is seen, though no Terraform holds it", async () => {
  const fleet = (replicas) => {
    const addons = { "argo-cd": {}, "metrics-server": { delivery: "argo-cd", values: { replicas } } };
    return scratchFile(
      stringify({ version: 1, clusters: { a: { kind: "kubernetes", argoCd: { output: "files" }, addons } } }),
    );
  };
  expect((await keelson("diff", fleet(1), fleet(2))).stdout).toContain(
    "assets/argo-cd Application[argocd/metrics-server]",
  );
});

describe("the exit status", () => {
  const [SKIP, RISKY] = [{ kubernetesVersion: "1.38" }, { logs: { types: ["api"] } }];
  const ACKNOWLEDGED = ["--acknowledge", "aws_eks_cluster.cluster"];

  test.each([
    [1, SKIP, []],
    [0, SKIP, ACKNOWLEDGED],
    [0, RISKY, []],
    [3, RISKY, ["--strict"]],
    [0, RISKY, ["--strict", ...ACKNOWLEDGED]],
  ])("is %i for %j with %j", async (status, edits, flags) =>
    expect((await diffOf(edits, ...flags)).status).toBe(status),
  );

  test("what fails leads the summary, outside any fold", async () => {
    const { stdout } = await diffOf({ ...RISKY, ...SKIP, "nodeGroups.system.spot": true }, "--format", "markdown");
    const open = stdout.slice(0, stdout.indexOf("<details>"));
    expect(open.match(/^- \*\*[\w ]+/gm).slice(0, 3)).toEqual(["- **Fails", "- **Replace", "- **Risk"]);
  });
});
