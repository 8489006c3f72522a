import { dirname } from "node:path";
import { parse, stringify } from "yaml";
import { keelson } from "../../support/cli";
import { errorsOf, helmfile, importOf, nodeClass, pool, write } from "./support";

/** Imports a folder of these files. */
async function importFolder(name, files, ...args) {
  for (const [file, content] of Object.entries(files)) write(`${name}/${file}`, content);
  const result = await keelson("import", dirname(write(`${name}/README.md`, "text")), ...args);
  return { ...result, block: parse(result.stdout)?.karpenter };
}

const tagged = (value) => nodeClass({ subnetSelectorTerms: [{ tags: { cluster: value } }] });

describe("placeholders", () => {
  test.each([
    ["${module.eks.cluster_name}", "module.eks.cluster_name"],
    ['${local.names["a"]}', 'local.names["a"]'],
    ["$CLUSTER_NAME", "CLUSTER_NAME"],
    ["$(CLUSTER_NAME)", "CLUSTER_NAME"],
    ["{{ .Values.cluster }}", ".Values.cluster"],
    ["<your-cluster>", "your-cluster"],
    ["__CLUSTER__", "CLUSTER"],
  ])("%s is refused, or filled by --set", async (written, name) => {
    expect(await importOf(tagged(written))).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining(`${written} has no value`),
    });
    const { block } = await importOf(tagged(written), "--set", `${name}=$HOME`);
    expect(block.nodeClasses.default.subnetSelectorTerms).toEqual([{ tags: { cluster: "$HOME" } }]);
  });

  test("a default fills its placeholder, and --set wins over it", async () => {
    expect((await importOf(tagged("${NAME:=shop}"))).stdout).toContain("cluster: shop");
    expect((await importOf(tagged("${NAME:-shop}"), "--set", "NAME=blog")).stdout).toContain("cluster: blog");
  });

  test("an unquoted one becomes a number or a boolean, unless that would change its spelling", async () => {
    const text =
      'replicas: ${N}\nhostNetwork: ${OFF}\npriorityClassName: "${N}"\nnameOverride: ${V}\npodLabels: { a: ${N} }';
    const { block } = await importOf(text, "--set", "N=3", "--set", "OFF=false", "--set", "V=1.30");
    expect(block).toEqual({
      replicas: 3,
      values: { hostNetwork: false, priorityClassName: "3", nameOverride: "1.30", podLabels: { a: "3" } },
    });
  });

  test("a script keeps its own variables, and an escaped one is unescaped", async () => {
    const script = (disk, name) =>
      `#!/bin/bash\nDISK=/dev/a\nmkfs "${disk}" $DISK $(date) \${A:-b} \${list[0]} $$ ${name}\n`;
    const { block, stderr } = await importOf(
      nodeClass({ userData: script("$${DISK}", "$NAME") }),
      "--set",
      "DISK=x",
      "--set",
      "NAME=shop",
    );
    expect(block.nodeClasses.default.userData).toBe(script("${DISK}", "shop"));
    expect(stderr).toContain("is unescaped");
  });

  test.each([
    "#!/bin/bash\necho ${var.name}",
    '[settings.kubernetes]\ncluster-name = "${NAME}"',
    "#!/bin/sh\n%{ if a }b%{ endif }",
  ])("user data that no shell could fill is refused: %j", async (userData) =>
    expect(await importOf(nodeClass({ userData }))).toMatchObject({ status: 1, stdout: "" }),
  );

  test("what the kubelet or Helm expands stays", async () => {
    const values = {
      controller: { env: [{ name: "A", value: "$(POD_IP)" }] },
      podLabels: { a: "{{ .Release.Name }}" },
    };
    expect((await importOf(values)).block.values).toEqual(values);
  });
});

describe("a folder", () => {
  test("gives its manifests at any depth, and a Helmfile's values once", async () => {
    const { block, stderr, status } = await importFolder(
      "plain",
      {
        "pools/a.yml": pool(),
        "class.json": JSON.stringify(nodeClass()),
        "helmfile.yaml": helmfile({ values: ["karpenter.yaml", { replicas: 1 }] }),
        "karpenter.yaml": { replicas: 3, settings: { clusterName: "shop" } },
        "web/values.yaml": "replicas: [9",
        ".git/old.yaml": pool("old"),
      },
      "--strict",
    );
    expect([status, Object.keys(block.nodePools), Object.keys(block.nodeClasses), block.replicas]).toEqual([
      0,
      ["main"],
      ["default"],
      1,
    ]);
    expect(stderr).toMatch(/Nothing was taken from 1 file: .*web.values.yaml/);
  });

  test("with a Kustomization gives only what that lists", async () => {
    const files = { "kustomization.yaml": { resources: ["a.yaml"] }, "a.yaml": pool("a"), "b.yaml": pool("b") };
    expect(Object.keys((await importFolder("listed", files)).block.nodePools)).toEqual(["a"]);
  });

  describe("with a subfolder that its Kustomization does not list", () => {
    const files = {
      "kustomization.yaml": { resources: ["class.yaml"] },
      "class.yaml": nodeClass(),
      "pools/kustomization.yaml": { resources: ["a.yaml"] },
      "pools/a.yaml": pool("a"),
    };

    test("names its files as lost", async () => {
      const { status, stderr } = await importFolder("unlisted", files, "--strict");
      expect([status, stderr]).toEqual([1, expect.stringMatching(/pools.a.yaml {2}warning {2}import\/dropped/)]);
    });

    test("reads it if Flux applies it", async () => {
      const sync = {
        apiVersion: "kustomize.toolkit.fluxcd.io/v1",
        kind: "Kustomization",
        spec: { path: "./synced/pools" },
      };
      const { block } = await importFolder("synced", { ...files, "class.yaml": [nodeClass(), sync] });
      expect(Object.keys(block.nodePools)).toEqual(["a"]);
    });
  });

  test("goes on past unrelated files that it cannot read, and names each", async () => {
    const { block, status, stderr } = await importFolder("unrelated", {
      "pool.yaml": [pool(), nodeClass()],
      "web/kustomization.yaml": { resources: ["web.yaml"], patches: [{ path: "p.yaml" }] },
      "web/web.yaml": { apiVersion: "apps/v1", kind: "Deployment" },
      "chart/job.yaml": "{{- if .Values.a }}\nnodeSelector: { karpenter.sh/nodepool: [a }",
      "karpenter-token.yaml": { kind: "Secret", sops: { mac: "ENC[a]" } },
    });
    expect([status, Object.keys(block.nodePools)]).toEqual([0, ["main"]]);
    for (const name of ["kustomization", "job", "karpenter-token"])
      expect(stderr).toMatch(new RegExp(`${name}.yaml:\\d+ {2}warning {2}import/dropped`));
  });

  test("stops at a pool that it cannot read", async () => {
    const files = { "class.yaml": nodeClass(), "pool.yaml": "apiVersion: karpenter.sh/v1\nspec: [" };
    expect(await importFolder("broken", files)).toMatchObject({ status: 1, stdout: "" });
  });

  test("gives a release the namespace of the outermost Kustomization", async () => {
    const spec = { chart: { spec: { chart: "karpenter", version: "1.9.0" } } };
    const { block } = await importFolder("namespaces", {
      "base/kustomization.yaml": { namespace: "inner", resources: ["release.yaml"] },
      "base/release.yaml": {
        apiVersion: "helm.toolkit.fluxcd.io/v2",
        kind: "HelmRelease",
        metadata: { name: "karpenter" },
        spec,
      },
      "prod/kustomization.yaml": { namespace: "outer", resources: ["../base"] },
    });
    expect(block.namespace).toBe("outer");
  });

  test.each([{ patches: [{ path: "b.yaml" }] }, { resources: ["https://example.com/base"] }])(
    "with the Kustomization %j is refused with the command that builds it",
    async (more) => {
      const result = await importFolder("patched", {
        "kustomization.yaml": { resources: ["a.yaml"], ...more },
        "a.yaml": pool(),
      });
      expect(result).toMatchObject({
        status: 1,
        stdout: "",
        stderr: expect.stringMatching(/kubectl kustomize ".*patched" \| keelson import -/),
      });
    },
  );
});

describe("--strict without a cluster", () => {
  const auto = (name) =>
    pool("auto", { node: { nodeClassRef: { group: "eks.amazonaws.com", kind: "NodeClass", name } } });

  test.each([
    ["an Auto Mode pool without its class", [auto("gone")]],
    ["Karpenter beside Auto Mode", [auto("default"), pool(), nodeClass()]],
  ])("refuses what check would: %s", async (_, objects) => {
    const { status, stderr } = await importOf(objects, "--strict");
    expect([status, stderr]).toEqual([1, expect.stringContaining('"keelson check" will refuse this')]);
  });

  test("accepts what suits only an older version and another region", async () => {
    const requirements = [{ key: "topology.kubernetes.io/zone", operator: "In", values: ["ap-south-1a"] }];
    const objects = [
      pool("main", { node: { requirements } }),
      nodeClass({ amiSelectorTerms: [{ alias: "al2@latest" }] }),
    ];
    expect((await importOf(objects, "--strict")).status).toBe(0);
  });
});

describe("GitOps", () => {
  const flux = (spec) => ({
    apiVersion: "helm.toolkit.fluxcd.io/v2",
    kind: "HelmRelease",
    metadata: { name: "karpenter", namespace: "scaling" },
    spec,
  });
  const argo = (spec) => ({
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Application",
    metadata: { name: "karpenter" },
    spec,
  });

  test("a HelmRelease merges its ConfigMaps under its values, and takes its version from an OCIRepository", async () => {
    const url = "oci://public.ecr.aws/karpenter/karpenter";
    const { block, status } = await importOf(
      [
        flux({
          chartRef: { kind: "OCIRepository", name: "k" },
          valuesFrom: [{ kind: "ConfigMap", name: "v" }],
          values: { replicas: 1 },
        }),
        {
          apiVersion: "source.toolkit.fluxcd.io/v1",
          kind: "OCIRepository",
          metadata: { name: "k" },
          spec: { url, ref: { tag: "1.9.0" } },
        },
        {
          apiVersion: "v1",
          kind: "ConfigMap",
          metadata: { name: "v" },
          data: { "values.yaml": "replicas: 3\nlogLevel: debug\n" },
        },
      ],
      "--strict",
    );
    expect([status, block]).toEqual([
      0,
      { version: "1.9.0", namespace: "scaling", replicas: 1, values: { logLevel: "debug" } },
    ]);
  });

  test("a Secret's values are lost, and never printed", async () => {
    const release = flux({
      chart: { spec: { chart: "karpenter", version: "1.9.0" } },
      valuesFrom: [{ kind: "Secret", name: "v" }],
    });
    const secret = {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "v" },
      stringData: { "values.yaml": "logLevel: hunter2" },
    };
    const { status, stdout, stderr } = await importOf([release, secret], "--strict");
    expect([status, stdout]).toEqual([1, expect.stringContaining("version: 1.9.0")]);
    expect(stdout + stderr).not.toContain("hunter2");
  });

  test("an Application merges its files, its values and its parameters, in that order", async () => {
    const helm = {
      valueFiles: ["$repo/values/k.yaml"],
      values: "replicas: 3\nlogLevel: error",
      parameters: [
        { name: "replicas", value: "1" },
        { name: "podLabels.a", value: "1", forceString: true },
      ],
    };
    const sources = [
      { repoURL: "public.ecr.aws/karpenter", chart: "karpenter", targetRevision: "1.9.0", helm },
      { ref: "repo" },
    ];
    const files = {
      "apps/k.yaml": argo({ sources, destination: { namespace: "scaling" } }),
      "values/k.yaml": { logLevel: "debug", hostNetwork: true },
    };
    expect((await importFolder("argo", files)).block).toEqual({
      version: "1.9.0",
      namespace: "scaling",
      replicas: 1,
      values: { logLevel: "error", hostNetwork: true, podLabels: { a: "1" } },
    });
  });
});

describe("a Terraform file", () => {
  test("gives its manifests in each usual form, and Karpenter's release", async () => {
    const main = `
resource "kubectl_manifest" "class" {
  yaml_body = <<-YAML
${stringify(nodeClass({ role: "${module.k.role}", userData: "#!/bin/bash\necho $${HOME}" })).replace(/^(?=.)/gm, "    ")}  YAML
}
resource "kubernetes_manifest" "a" { manifest = ${JSON.stringify(pool("a", { weight: 5 }))} }
resource "kubectl_manifest" "b" { yaml_body = yamlencode(${JSON.stringify(pool("b"))}) }
resource "kubectl_manifest" "c" { yaml_body = templatefile("\${path.module}/c.yaml", { name = var.pool }) }
resource "helm_release" "k" {
  name      = "karpenter"
  chart     = "oci://public.ecr.aws/karpenter/karpenter"
  version   = "1.9.0"
  namespace = "scaling"
  values    = [yamlencode({ replicas = 3, logLevel = "debug" })]
  set       = [{ name = "replicas", value = "1" }]
}`;
    const files = { "main.tf": main, "c.yaml": pool("${name}") };
    expect((await importFolder("tf", files)).stderr).toMatch(/main.tf:15 {2}error {2}import\/unset-variable/);
    const { block, status } = await importFolder(
      "tf",
      files,
      "--strict",
      "--set",
      "module.k.role=nodes",
      "--set",
      "var.pool=c",
    );
    expect([status, Object.keys(block.nodePools).sort()]).toEqual([0, ["a", "b", "c"]]);
    expect(block).toMatchObject({
      version: "1.9.0",
      replicas: 1,
      values: { logLevel: "debug" },
      nodePools: { a: { weight: 5 } },
      nodeClasses: { default: { role: "nodes", userData: "#!/bin/bash\necho ${HOME}" } },
    });
  }, 60_000);

  test("gives the inputs of Karpenter's module, and names what it leaves out", async () => {
    const main = `
module "karpenter" {
  source                            = "terraform-aws-modules/eks/aws//modules/karpenter"
  cluster_name                      = module.eks.cluster_name
  node_iam_role_name                = "nodes"
  node_iam_role_use_name_prefix     = false
  node_iam_role_additional_policies = { tables = "arn:aws:iam::111122223333:policy/tables", own = aws_iam_policy.own.arn }
  queue_name                        = "events"
  rule_name_prefix                  = "K"
  iam_policy_statements = [{
    actions = ["kms:Decrypt"], resources = ["*"]
    condition = [{ test = "StringEquals", variable = "aws:RequestedRegion", values = ["eu-west-1"] }]
  }]
}
module "off" {
  source = "terraform-aws-modules/eks/aws//modules/karpenter"
  create = false
}
resource "aws_iam_policy" "own" {}
resource "kubernetes_manifest" "class" { manifest = ${JSON.stringify(nodeClass({ role: "${module.karpenter.node_iam_role_name}" }))} }
resource "helm_release" "k" {
  name    = "karpenter"
  chart   = "oci://public.ecr.aws/karpenter/karpenter"
  version = "1.9.0"
  values  = [yamlencode({ settings = { interruptionQueue = module.karpenter.queue_name } })]
}`;
    const { block, status, stdout, stderr } = await importFolder("module", { "main.tf": main }, "--strict");
    const conditions = { StringEquals: { "aws:RequestedRegion": ["eu-west-1"] } };
    expect(block).toEqual({
      version: "1.9.0",
      nodeRoleName: "nodes",
      nodePolicies: { tables: "arn:aws:iam::111122223333:policy/tables" },
      interruptionQueue: { name: "events" },
      policyStatements: [{ actions: ["kms:Decrypt"], resources: ["*"], conditions }],
      nodeClasses: { default: nodeClass().spec },
    });
    expect([status, errorsOf(stdout)]).toEqual([1, []]);
    for (const name of ["${aws_iam_policy.own.arn}", '"rule_name_prefix"', "left out: aws_iam_policy.own."])
      expect(stderr).toContain(name);
  }, 60_000);

  test("that does not parse is refused at its line", async () => {
    expect((await keelson("import", write("bad.tf", "\na = {"))).stderr).toMatch(/bad.tf:2 {2}error {2}file\/syntax/);
  }, 60_000);
});

test("Auto Mode's pools and classes get a block of their own, without those that EKS makes", async () => {
  const node = { nodeClassRef: { group: "eks.amazonaws.com", kind: "NodeClass", name: "default" } };
  const builtIn = {
    ...pool("system", { node }),
    metadata: { name: "system", labels: { "app.kubernetes.io/managed-by": "eks" } },
  };
  const spec = { ...nodeClass().spec, amiSelectorTerms: undefined, ephemeralStorage: { size: "160Gi" } };
  const roomy = { apiVersion: "eks.amazonaws.com/v1", kind: "NodeClass", metadata: { name: "roomy" }, spec };
  const { stdout } = await importOf([pool("main", { node }), builtIn, roomy]);
  expect(parse(stdout)).toEqual({ autoMode: { nodeClasses: { roomy: spec }, nodePools: { main: pool().spec } } });
  expect(errorsOf(stdout, "1.36")).toEqual([]);
});

test("a NodeOverlay comes in", async () => {
  const spec = {
    requirements: [{ key: "kubernetes.io/arch", operator: "In", values: ["arm64"] }],
    priceAdjustment: "-10%",
  };
  const { block } = await importOf({
    apiVersion: "karpenter.sh/v1alpha1",
    kind: "NodeOverlay",
    metadata: { name: "arm" },
    spec,
  });
  expect(block).toEqual({ nodeOverlays: { arm: spec } });
});

test("the same note for 87 pools is said once", async () => {
  const pools = Array.from({ length: 87 }, (_, index) => ({
    ...pool(),
    metadata: { name: `p${index}`, labels: { team: "a" } },
  }));
  const { stderr } = await importOf([...pools, nodeClass()]);
  expect(stderr.match(/only the name and spec are kept.*/g)).toEqual([expect.stringContaining("in 86 more places")]);
});
