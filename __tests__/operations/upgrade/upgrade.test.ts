import { readFileSync } from "node:fs";
import { stringify } from "yaml";
import { upgrade } from "../../../operations/upgrade";
import { loadFleet } from "../../../stacks";
import { fleetOf } from "../../support/check";
import { keelson } from "../../support/cli";
import { eksCluster, existingEksCluster, withGroup } from "../../support/eks";
import { scratchFile } from "../../support/synth";

const SHARED = `# Two clusters.
version: 1
profiles:
  standard:
    kind: eks
    region: eu-west-1
    kubernetesVersion: "1.34" # Everyone's.
    network: { cidr: 10.20.0.0/16, zones: [eu-west-1a, eu-west-1b] }
    nodeGroups:
      system: { instanceTypes: [m7g.large], min: 2, max: 3 }
    karpenter:
      version: 1.6.3
      nodeClasses:
        default: { amiSelectorTerms: [{ alias: al2023@latest }] }

clusters:
  staging:
    extends: standard # First.

  # Second.
  prod: { extends: standard }
`;

const fileOf = (cluster) => scratchFile(stringify(fleetOf(cluster)));
const editsOf = ({ steps }) =>
  steps.map(({ edits }) =>
    edits.map(({ path, after }) => `${path.replace(/^clusters\.\w+\./, "")}=${after}`).join(" "),
  );
const specOf = (file, name) => loadFleet(file, { only: [name] }).fleet!.clusters[0]!.spec;

/** Writes every step, and checks that each leaves a valid file and the rest of the plan as it was. */
function walk(file, name, to) {
  const { steps } = upgrade(file, name, { to });
  for (const index of steps.keys()) {
    expect(upgrade(file, name, { to, write: true })).toEqual({
      steps: steps.slice(index),
      blockers: [],
      written: true,
    });
    expect(loadFleet(file).fleet).toBeDefined();
  }
  expect(upgrade(file, name, { to, write: true })).toEqual({ steps: [], blockers: [], written: false });
  return readFileSync(file, "utf8");
}

test("Karpenter moves first, then for each version the control plane, the add-ons and the nodes", () => {
  const plan = upgrade(scratchFile(SHARED), "prod", { to: "1.36" });
  const addons = ["vpc-cni", "kube-proxy", "eks-pod-identity-agent", "coredns"];
  expect(editsOf(plan)).toEqual([
    "karpenter.version=1.14.1",
    "kubernetesVersion=1.35 nodeGroups.system.kubernetesVersion=1.34",
    addons.map((name) => `eksAddons.${name}.version=default`).join(" "),
    "nodeGroups.system.kubernetesVersion=null",
    "kubernetesVersion=1.36 nodeGroups.system.kubernetesVersion=1.35",
    "nodeGroups.system.kubernetesVersion=null",
  ]);
  expect(plan.steps.map(({ rollsNodes }) => rollsNodes)).toEqual([false, true, false, true, true, true]);
  expect(plan.steps[0]!.edits).toEqual([{ path: "clusters.prod.karpenter.version", before: "1.6.3", after: "1.14.1" }]);
});

describe("--write", () => {
  test.each([
    ["staging", "prod", SHARED],
    ["prod", "staging", SHARED],
    ["staging", "prod", `\ufeff${SHARED.replaceAll("\n", "\r\n")}`],
    ["prod", "staging", SHARED.replace("prod: { extends: standard }\n", "prod:\n    extends: standard")],
  ])("changes %s and not %s, and keeps the comments (%#)", (name, other, text) => {
    const file = scratchFile(text);
    const untouched = specOf(file, other);
    const result = walk(file, name, "1.36");
    expect(specOf(file, name)).toMatchObject({ kubernetesVersion: "1.36", karpenter: { version: "1.14.1" } });
    expect(specOf(file, other)).toEqual(untouched);
    expect(result.startsWith(text.slice(0, text.indexOf("# First.")))).toBe(true);
    expect(result.match(/#.*/g)).toEqual(text.match(/#.*/g));
    expect(result.split("nodeGroups")).toHaveLength(2);
    expect(/[^\r]\n/.test(result)).toBe(!text.includes("\r"));
  });

  const anchored = (cluster) => `version: 1
x-standard: &standard
  kind: eks
  region: eu-west-1
  kubernetesVersion: "1.35"
  network: { cidr: 10.20.0.0/16, zones: [eu-west-1a, eu-west-1b] }
  nodeGroups:
    system: { instanceTypes: [m7g.large], min: 2, max: 3 }
  karpenter:
    version: 1.9.0
    values: { controller: { image: { tag: 1.10 } } } # Pinned.
    nodeClasses:
      default:
        amiFamily: AL2023
        amiSelectorTerms: [{ name: amazon-eks-node-al2023-x86_64-standard-1.35-*, owner: 012345678901 }]
${cluster}
`;

  test("puts a merge key in the place of an alias, and changes no other byte", () => {
    const text = anchored("clusters:\n  shop: *standard # Ours.").replace(
      / {2}network:[^]*(?=clusters:)/,
      "  existing: true\n",
    );
    const file = scratchFile(text);
    upgrade(file, "shop", { to: "1.36", write: true });
    expect(readFileSync(file, "utf8")).toBe(
      text.replace("*standard #", '{ <<: *standard, kubernetesVersion: "1.36" } #'),
    );
  });

  test.each([
    "clusters:\n  shop: *standard",
    "clusters:\n  shop:\n    <<: *standard",
    "profiles: { standard: *standard }\nclusters:\n  shop: { extends: standard }",
  ])("keeps the spelling of what it copies for %j", (cluster) => {
    const file = scratchFile(anchored(cluster));
    expect(upgrade(file, "shop", { to: "1.36" }).blockers).toEqual([]);
    expect(walk(file, "shop", "1.36").startsWith(anchored("").trimEnd())).toBe(true);
    expect(specOf(file, "shop").karpenter).toMatchObject({
      version: "1.14.1",
      values: { controller: { image: { tag: "1.10" } } },
      nodeClasses: {
        default: { amiSelectorTerms: [{ name: expect.stringContaining("1.36"), owner: "012345678901" }] },
      },
    });
  });

  test("keeps a JSON file JSON", () => {
    const file = scratchFile(JSON.stringify(fleetOf(eksCluster({ kubernetesVersion: "1.35" })), null, 2), "fleet.json");
    expect(JSON.parse(walk(file, "shop", "1.36")).clusters.shop.kubernetesVersion).toBe("1.36");
  });

  test("refuses to edit a value that an anchor shares, and leaves the file", () => {
    const text = `${stringify(fleetOf(eksCluster({ kubernetesVersion: "1.34" }))).replace("shop:", "shop: &shop")}  other: *shop\n`;
    const file = scratchFile(text);
    expect(() => upgrade(file, "shop", { to: "1.35", write: true })).toThrow(/anchor/);
    expect(readFileSync(file, "utf8")).toBe(text);
    walk(file, "other", "1.35");
    expect(specOf(file, "shop").kubernetesVersion).toBe("1.34");
  });
});

test("pinned images move with their nodes, and an alias without an image moves first", () => {
  const nodeClasses = {
    dated: { amiSelectorTerms: [{ alias: "al2023@v20251007" }] },
    named: {
      amiFamily: "AL2023",
      amiSelectorTerms: [{ name: "amazon-eks-node-al2023-x86_64-standard-1.34-*", owner: "amazon" }],
    },
    own: { amiFamily: "AL2023", amiSelectorTerms: [{ id: "ami-0a1b2c3d4e5f60718" }] },
  };
  const eksAddons = { "kube-proxy": { version: "v1.34.0-eksbuild.2" }, "vpc-cni": { version: "v1.20.4-eksbuild.2" } };
  const file = fileOf(
    withGroup(
      { releaseVersion: "1.34.1-20251007" },
      { kubernetesVersion: "1.34", karpenter: { nodeClasses }, eksAddons },
    ),
  );
  const plan = upgrade(file, "shop", { to: "1.35" });
  expect(editsOf(plan)).toEqual([
    "karpenter.nodeClasses.dated.amiSelectorTerms[0].alias=al2023@latest",
    "kubernetesVersion=1.35 nodeGroups.main.kubernetesVersion=1.34",
    "eksAddons.kube-proxy.version=default eksAddons.eks-pod-identity-agent.version=default eksAddons.coredns.version=default",
    "nodeGroups.main.kubernetesVersion=null nodeGroups.main.releaseVersion=null",
    "karpenter.nodeClasses.named.amiSelectorTerms[0].name=amazon-eks-node-al2023-x86_64-standard-1.35-*",
  ]);
  expect(plan.steps[1]!.notes.join("\n")).toMatch(/"own" pins its image[^]*"vpc-cni" is pinned/);
  walk(file, "shop", "1.35");
});

test("an existing cluster and a GKE cluster move one minor version at a time", () => {
  const pool = { machineType: "e2-standard-4", count: 3 };
  const gke = { kind: "gke", project: "example-project", location: "europe-west4", network: { cidr: "10.50.0.0/20" } };
  for (const cluster of [
    existingEksCluster({ kubernetesVersion: "1.34" }),
    { ...gke, kubernetesVersion: "1.34.1", nodePools: { pool } },
  ]) {
    const plan = upgrade(fileOf(cluster), "shop", { to: "1.36" });
    expect(editsOf(plan)).toEqual(["kubernetesVersion=1.35", "kubernetesVersion=1.36"]);
  }
});

test("a removed API and an add-on without a version block the way, unless forced", async () => {
  const objects = [{ apiVersion: "flowcontrol.apiserver.k8s.io/v1beta3", kind: "FlowSchema", metadata: { name: "a" } }];
  const cluster = { kubernetesVersion: "1.31", addons: { "ingress-nginx": {} }, manifests: { flow: { objects } } };
  const file = fileOf(existingEksCluster(cluster));
  const { status, stdout } = await keelson("upgrade", file, "shop", "--to", "1.36", "--write", "--format", "json");
  expect([status, JSON.parse(stdout).written]).toEqual([1, false]);
  expect(JSON.parse(stdout).blockers.map(({ rule, path }) => `${rule} ${path}`)).toEqual([
    "manifests/removed-api clusters.shop.manifests.flow.objects[0].apiVersion",
    "upgrade/no-addon-version clusters.shop.addons.ingress-nginx",
  ]);
  expect(upgrade(file, "shop", { to: "1.36", write: true, force: true }).written).toBe(true);
});

test.each([
  ["prod", "1.33", /is past 1.33/],
  ["prod", "latest", /not a Kubernetes version/],
  ["prd", "1.36", /Did you mean "prod"/],
])("%s --to %s is refused", (name, to, message) => {
  expect(() => upgrade(scratchFile(SHARED), name, { to })).toThrow(message);
});
