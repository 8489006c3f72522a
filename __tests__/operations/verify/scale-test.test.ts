// The turns that a real API server is slow or unable to take on cue. The main paths are in e2e/verify.test.ts.
import { ApiError } from "../../../operations/live/request";
import { scaleTest as runScaleTest } from "../../../operations/verify/drills/scale";

const pool = { apiVersion: "karpenter.sh/v1", kind: "NodePool", metadata: { name: "main" } };
const node = (name) => ({ kind: "Node", metadata: { name, labels: { "karpenter.sh/registered": "true" } } });
const podOn = (nodeName, metadata = {}) => ({
  metadata: { name: "web", namespace: "shop", ...metadata },
  spec: { nodeName },
});

/** Runs a test on a cluster whose objects, by kind, follow from the number of replicas last asked for. */
async function scaleTest(objectsAt, overrides = {}) {
  let replicas;
  const deleted = [];
  const api = {
    list: async ({ kind }) => objectsAt(replicas)[kind] ?? [],
    get: async () => pool,
    create: async () => {},
    patch: async (_, { spec }) => void (replicas = spec.replicas),
    delete: async ({ kind }) => void deleted.push(kind),
    ...overrides,
  };
  return {
    ...(await runScaleTest(api, pool, { image: "pause", cpu: "1", timeout: "0s", ...overrides })),
    deleted,
  };
}

const growsAndShrinks = (replicas) => ({ Node: replicas === 5 ? [node("old"), node("new")] : [node("old")] });

test("pods that fit on the old nodes prove nothing", async () => {
  const result = await scaleTest(() => ({ Node: [node("old")], Pod: Array(5).fill(podOn("old")) }));
  expect(result).toMatchObject({ status: "failed", reasons: [expect.stringContaining("Raise --cpu")] });
  expect(result.deleted).toEqual(["Deployment", "Namespace"]);
});

test("waits for every new NodeClaim, not just the first", async () => {
  const NodeClaim = [{ kind: "NodeClaim", metadata: { name: "slow" } }];
  const { reasons } = await scaleTest((replicas) => (replicas === 5 ? { Node: [node("new")], NodeClaim } : {}));
  expect(reasons[0]).toContain("did not register");
});

test("names the pods that keep a new node alive", async () => {
  const Pod = [podOn("new"), podOn("new", { name: "agent", ownerReferences: [{ kind: "DaemonSet" }] })];
  const { reasons } = await scaleTest((replicas) => (replicas === undefined ? {} : { Node: [node("new")], Pod }));
  expect(reasons).toEqual(["The new nodes did not go within 0s: 1 new node left.", "Node new holds shop/web."]);
});

test("goes on after a busy server's refusal", async () => {
  let isBusy = true;
  const objectsAt = (replicas) => {
    if (replicas !== 5 || !isBusy) return growsAndShrinks(replicas);
    isBusy = false;
    throw new ApiError(503, "busy");
  };
  expect(await scaleTest(objectsAt, { timeout: "5m" })).toMatchObject({ status: "passed", nodes: ["new"] });
});

test("fails when it cannot clean up, and says how to", async () => {
  const result = await scaleTest(growsAndShrinks, { delete: () => Promise.reject(new ApiError(403, "forbidden")) });
  expect(result).toMatchObject({ status: "failed", cleanedUp: false });
  expect(result.reasons).toContain(`Remove what is left with "kubectl delete namespace ${result.namespace}".`);
});
