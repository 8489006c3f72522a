import { readdirSync } from "node:fs";
import { join } from "node:path";
import { keelson } from "../../support/cli";
import { describeWithUpstream } from "../../support/upstream";
import { errorsOf, importOf, nodeClass, pool } from "./support";

const version = "v1beta1";

describe("v1", () => {
  test("specs arrive as they are, with nothing to remark", async () => {
    const objects = [pool("main", { weight: 5 }), nodeClass()];
    const { block, stdout, stderr, status } = await importOf(objects);
    expect(block).toEqual({ nodePools: { main: objects[0]?.spec }, nodeClasses: { default: objects[1]?.spec } });
    expect([status, errorsOf(stdout)]).toEqual([0, []]);
    expect(stderr).toMatch(/^Imported 1 NodePool and 1 EC2NodeClass: 0 errors, 0 warnings/);
  });

  test("a kubectl list loses its status and metadata, and says so", async () => {
    const annotations = { "karpenter.sh/nodepool-hash": "1", "example.com/owner": "a" };
    const live = { ...pool(), metadata: { name: "main", uid: "1", annotations }, status: { resources: { cpu: "4" } } };
    const claim = { apiVersion: "karpenter.sh/v1", kind: "NodeClaim" };
    const { block, stderr } = await importOf(
      JSON.stringify({ apiVersion: "v1", kind: "List", items: [live, nodeClass(), claim] }),
    );
    expect(block.nodePools).toEqual({ main: pool().spec });
    expect(stderr).toContain('the annotations "example.com/owner"; its status');
    expect(stderr).toContain('"NodeClaim" are left out');
  });

  test("the classes' one role becomes the node role, and two do not", async () => {
    const other = { ...nodeClass({ role: "b" }), metadata: { name: "other" } };
    expect((await importOf(nodeClass({ role: "a" }))).block.nodeRoleName).toBe("a");
    const { block, stderr } = await importOf([nodeClass({ role: "a" }), other]);
    expect(block.nodeRoleName).toBeUndefined();
    expect(stderr).toContain('keep "a" and "b"');
  });

  test("a misspelt field is dropped aloud, at its line", async () => {
    const { block, stderr } = await importOf([pool("main", { limit: { cpu: 1 } }), nodeClass()]);
    expect(block.nodePools.main).toEqual(pool().spec);
    expect(stderr).toMatch(
      /input.yaml:11 {2}warning {2}import\/dropped\n {2}spec.limit\n.*\n {2}Did you mean "limits"/,
    );
  });

  test("what a rule finds is a warning, and the block is still printed", async () => {
    const { status, block, stderr } = await importOf(pool());
    expect([status, Object.keys(block)]).toEqual([0, ["nodePools"]]);
    expect(stderr).toContain("warning  karpenter/unknown-node-class");
  });

  test("unquoted numbers and words become the text that was typed", async () => {
    const { block, stdout } = await importOf(`apiVersion: karpenter.sh/v1
kind: NodePool
metadata: { name: 007 }
spec:
  template:
    metadata: { labels: { release: 1.30, spot: yes } }
    spec:
      nodeClassRef: { name: default }
      requirements: [{ key: example.com/a, operator: In, values: [1.10, 007, no] }]
`);
    const { metadata, spec } = block.nodePools["007"].template;
    expect([metadata.labels, spec.requirements[0].values]).toEqual([
      { release: "1.30", spot: "yes" },
      ["1.10", "007", "no"],
    ]);
    expect(stdout).toMatch(/\n$/);
  });
});

describe("v1beta1", () => {
  test("a pool and its class keep their behaviour", async () => {
    const nodeClassRef = { apiVersion: "karpenter.k8s.aws/v1beta1", kind: "EC2NodeClass", name: "default" };
    const disruption = { consolidationPolicy: "WhenUnderutilized", expireAfter: "168h" };
    const node = { nodeClassRef, kubelet: { maxPods: 58 }, resources: {} };
    const { block, stdout, stderr } = await importOf([
      pool("main", { version, node, disruption }),
      nodeClass({ version, amiFamily: "AL2" }),
    ]);
    expect(block.nodePools.main).toEqual({
      template: { spec: { nodeClassRef: { name: "default" }, requirements: [], expireAfter: "168h" } },
      disruption: { consolidationPolicy: "WhenEmptyOrUnderutilized", consolidateAfter: "0s" },
    });
    expect(block.nodeClasses.default).toEqual({
      ...nodeClass().spec,
      amiSelectorTerms: [{ alias: "al2@latest" }],
      kubelet: { maxPods: 58 },
      metadataOptions: { httpPutResponseHopLimit: 2 },
    });
    for (const word of ["WhenUnderutilized", "expireAfter", "kubelet", "httpPutResponseHopLimit", "up to 1.32"])
      expect(stderr).toContain(word);
    expect(errorsOf(stdout, "1.32")).toEqual([]);
  });

  test.each([
    [
      { consolidationPolicy: "WhenEmpty", consolidateAfter: "30s" },
      { consolidationPolicy: "WhenEmpty", consolidateAfter: "30s" },
    ],
    [{ consolidateAfter: "Never" }, { consolidationPolicy: "WhenEmptyOrUnderutilized", consolidateAfter: "Never" }],
  ])("the disruption %j is kept", async (disruption, upgraded) => {
    expect((await importOf(pool("main", { version, disruption }))).block.nodePools.main.disruption).toEqual(upgraded);
  });

  test("a class's own images and hop limit are kept", async () => {
    const own = {
      amiFamily: "AL2",
      amiSelectorTerms: [{ id: "ami-1" }],
      metadataOptions: { httpPutResponseHopLimit: 1 },
    };
    expect((await importOf(nodeClass({ version, ...own }))).block.nodeClasses.default).toMatchObject(own);
  });

  test("do-not-consolidate gets its new name", async () => {
    const old = pool("main", { version });
    old.spec.template["metadata"] = { annotations: { "karpenter.sh/do-not-consolidate": "true" } };
    expect((await importOf(old)).block.nodePools.main.template.metadata.annotations).toEqual({
      "karpenter.sh/do-not-disrupt": "true",
    });
  });

  test.each([
    [
      [58, 58],
      ["default", "default"],
    ],
    [
      [58, 110, 110],
      ["default", "default-p1", "default-p1"],
    ],
    [
      [58, undefined],
      ["default-p0", "default"],
    ],
  ])("pools with the maxPods %j get the classes %j", async (limits, names) => {
    const pools = limits.map((maxPods, index) =>
      pool(`p${index}`, { version, node: { kubelet: maxPods && { maxPods } } }),
    );
    const { block, stdout } = await importOf([...pools, nodeClass({ version })]);
    expect(Object.values(block.nodePools).map(({ template }) => template.spec.nodeClassRef.name)).toEqual(names);
    expect(names.map((name) => block.nodeClasses[name].kubelet?.maxPods)).toEqual(limits);
    expect(errorsOf(stdout)).toEqual([]);
  });

  test("kubelet settings that Karpenter 1.0 keeps in an annotation move too", async () => {
    const annotations = { "compatibility.karpenter.sh/v1beta1-kubelet-conversion": '{"maxPods":58}' };
    const { block } = await importOf([{ ...pool(), metadata: { name: "main", annotations } }, nodeClass()]);
    expect(block.nodeClasses.default.kubelet).toEqual({ maxPods: 58 });
  });

  test("Ubuntu with images of its own is converted as Karpenter does", async () => {
    const { block } = await importOf(nodeClass({ version, amiFamily: "Ubuntu", amiSelectorTerms: [{ id: "ami-1" }] }));
    expect(block.nodeClasses.default).toMatchObject({
      amiFamily: "AL2",
      blockDeviceMappings: [{ deviceName: "/dev/sda1" }],
    });
  });
});

describe("--set", () => {
  test("fills keys and values as plain text, and leaves the shell's variables", async () => {
    const text = JSON.stringify(nodeClass({ tags: "TAGS", userData: "echo ${HOSTNAME} ${A}" })).replace(
      '"TAGS"',
      "{ a/${B}: ${A} }",
    );
    const { block, stderr } = await importOf(text, "--set", "A=x: [=$&", "--set", "B=b", "--set", "C=c");
    expect(block.nodeClasses.default).toMatchObject({
      tags: { "a/b": "x: [=$&" },
      userData: "echo ${HOSTNAME} x: [=$&",
    });
    expect(stderr).toMatch(/No file has \$\{C\}[^]*keeps "\$\{HOSTNAME\}"/);
  });

  test("without a value is wrong usage", async () => {
    expect((await importOf(pool(), "--set", "A")).status).toBe(2);
  });
});

test.each([
  ["import/unset-variable", nodeClass({ role: "Node-${CLUSTER_NAME}" })],
  ["import/ubuntu", nodeClass({ version, amiFamily: "Ubuntu" })],
  ["import/missing-class", pool("main", { version, node: { kubelet: { maxPods: 1 } } })],
  ["import/duplicate", [pool(), pool("main", { weight: 1 })]],
  ["import/unsupported-api", { apiVersion: "karpenter.sh/v1alpha5", kind: "Provisioner" }],
  ["import/unsupported-api", pool("main", { version: "v2" })],
  ["import/incomplete-object", { ...pool(), spec: null }],
  ["import/unknown-document", "just text"],
  ["import/nothing-found", { apiVersion: "v1", kind: "List", items: [] }],
  ["schema/invalid-value", pool("main", { node: { expireAfter: "30d" } })],
  ["file/forbidden-key", pool("__proto__")],
  ["file/syntax", "kind: [NodePool"],
])("%s prints no block", async (rule, content) => {
  expect(await importOf(content)).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining(`error  ${rule}\n`),
  });
});

describeWithUpstream("Karpenter's own examples", (upstream) => {
  const folder = join(upstream, "karpenter-examples");
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".yaml"));
  const run = (file) => keelson("import", join(folder, file), "--set", "CLUSTER_NAME=blog");

  test.each(files.filter((file) => !file.includes("ubuntu")))(
    "%s imports to a block that passes check",
    async (file) => {
      const { status, stdout } = await run(file);
      expect(status).toBe(0);
      // An image release exists only for the Kubernetes versions of its day.
      const kubernetesVersion = stdout.includes("@v2024") ? "1.30" : stdout.includes("al2@") ? "1.32" : "1.35";
      expect(errorsOf(stdout, kubernetesVersion)).toEqual([]);
    },
  );

  test("the Ubuntu one is told why not", async () => {
    expect(await run("v1beta1/ubuntu-kubelet-log-query.yaml")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("no Ubuntu family"),
    });
  });
});
