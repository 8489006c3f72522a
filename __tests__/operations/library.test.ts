import { join } from "node:path";
import { importPaths, parity, recover, verify } from "../../operations";
import { scratchFile, scratchFolder, synthStacks } from "../support/synth";

const web = (replicas) => ({
  kind: "kubernetes",
  releases: { web: { chart: "oci://example.com/web", version: "1.0.0", values: { replicas } } },
});
const fleet = { version: 1, clusters: { a: web(1), b: web(2) } };

let writes;
beforeEach(() => void (writes = [process.stdout, process.stderr].map((stream) => jest.spyOn(stream, "write"))));
afterEach(() => {
  const printed = writes.flatMap(({ mock }) => mock.calls);
  jest.restoreAllMocks();
  expect({ printed, exitCode: process.exitCode }).toEqual({ printed: [], exitCode: undefined });
});

test("parity returns the differences of a typed fleet", async () => {
  expect(await parity(fleet, "a", "b")).toEqual({
    differences: [{ path: "releases.web.values.replicas", a: 1, b: 2 }],
    staleDeclarations: [],
  });
});

test("verify rejects with the problem that stops it", async () => {
  const kubeconfig = join(scratchFolder(), "none");
  await expect(verify(fleet, "a", { kubeconfig })).rejects.toMatchObject({
    problems: [{ rule: "live/no-kubeconfig" }],
  });
});

test("recover reports each stack to a callback", async () => {
  const outdir = join(scratchFolder(), "cdktf.out");
  synthStacks({ ...fleet, backend: { cloud: { organization: "example" } } }, outdir);
  const onStack = jest.fn();
  expect(await recover(outdir, { stacks: ["b-addons"], onStack })).toEqual({ ok: true, repairs: [], problems: [] });
  expect(onStack.mock.calls).toEqual([[{ name: "b-addons", repairs: [], notExamined: expect.any(String) }]]);
});

test("recover starts no program once it is aborted", async () => {
  const outdir = join(scratchFolder(), "cdktf.out");
  synthStacks(fleet, outdir);
  await expect(recover(outdir, { signal: AbortSignal.abort(new Error("stopped")) })).rejects.toThrow("stopped");
});

test("import returns the block", async () => {
  const { yaml: block } = await importPaths([scratchFile("replicas: 3\nsettings: { clusterName: shop }\n")], new Map());
  expect(block).toContain("replicas: 3");
});
