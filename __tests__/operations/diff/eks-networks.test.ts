import { diffStacks } from "../../../operations/diff/stacks";
import { fleetOf } from "../../support/check";
import { eksCluster, ROLE } from "../../support/eks";
import { synthStacks } from "../../support/synth";

const stacksOf = (changes) => new Map(Object.entries(synthStacks(fleetOf(eksCluster(changes)))));
const between = (before, after) => diffStacks(stacksOf(before), stacksOf(after));
const ofCluster = (before, after) =>
  between(before, after).filter(({ address }) => address === "aws_eks_cluster.cluster");
const effectsOf = (changes) => [...new Set(changes.map(({ effect }) => effect))].sort();
const risksOf = (changes) => changes.flatMap(({ risk }) => risk ?? []).join("\n");

const auto = ({ categories = ["c", "m"], size = "80Gi", ...spec } = {}) => {
  const requirements = [{ key: "eks.amazonaws.com/instance-category", operator: "In", values: categories }];
  const work = { template: { spec: { nodeClassRef: { name: "roomy" }, requirements, ...spec } } };
  return { autoMode: { nodeClasses: { roomy: { ephemeralStorage: { size } } }, nodePools: { work } } };
};

test.each([
  [["update"], { categories: ["c", "m", "r"] }],
  [["rolls-nodes"], { categories: ["c"] }],
  [["rolls-nodes"], { size: "160Gi" }],
  [["update"], { expireAfter: "336h" }],
  [["rolls-nodes"], { expireAfter: "100h" }],
])("an Auto Mode pool: %j for %j", (effects, edit) => {
  expect(effectsOf(between(auto(), auto(edit)))).toEqual(effects);
});

test.each([
  ["update", {}, { autoMode: {} }],
  ["rolls-nodes", { autoMode: {} }, { autoMode: { builtInPools: ["system"] } }],
  ["rolls-nodes", { autoMode: {}, kubernetesVersion: "1.35" }, { autoMode: {}, kubernetesVersion: "1.36" }],
  ["destroy", { autoMode: {} }, { autoMode: false }],
  ["replace", { autoMode: {} }, { autoMode: { nodeRoleArn: `${ROLE}/nodes` } }],
  ["replace", {}, { ipFamily: "ipv6" }],
  ["replace", { ipFamily: "ipv6" }, {}],
  ["update", {}, { zonalShift: true }],
])("the cluster: %s from %j to %j", (effect, before, after) => {
  const effects = effectsOf(ofCluster(before, after));
  expect(effects.filter((one) => one !== "update" || effects.length === 1)).toEqual([effect]);
});

const remote = (...nodes) => ({ endpoint: { private: false }, remoteNetworks: { nodes } });

test.each([
  [{}, { controlPlaneTier: "tier-xl" }, "billed by the hour"],
  [remote("10.80.0.0/16"), remote("10.80.0.0/16", "10.81.0.0/16"), "Machines in 10.81.0.0/16"],
  [{}, { prefixDelegation: true }, "Replace every node"],
  [{}, { network: { podCidr: "100.64.0.0/16" } }, "Replace every node"],
  [{ network: { podCidr: "100.64.0.0/16" } }, {}, "cannot be deleted until"],
  [
    {},
    { nodeGroups: { edge: { instanceTypes: ["m6i.large"], min: 1, max: 1, public: true } } },
    "gets a public address",
  ],
])("from %j to %j is a risk", (before, after, words) => {
  expect(risksOf(between(before, after))).toContain(words);
});

test.each([
  [{ autoMode: false }, {}],
  [{ controlPlaneTier: "tier-xl" }, {}],
  [{}, { network: { endpoints: { s3: true } } }],
])("from %j to %j is none", (before, after) => {
  expect(risksOf(between(before, after))).toBe("");
});

test("editing or removing a NodeOverlay replaces no node by itself", () => {
  const overlays = (...names) => ({
    karpenter: {
      nodeOverlays: Object.fromEntries(names.map((name, index) => [name, { requirements: [], price: `${index}` }])),
    },
  });
  expect(effectsOf(between(overlays("a", "b"), overlays("b")))).toEqual(["update"]);
});

test("a VPC can get IPv6 ranges, and cannot lose them", () => {
  const failures = (before, after) => between(before, after).flatMap(({ fails }) => fails ?? []);
  const dual = { network: { ipv6: true } };
  expect(failures({}, dual)).toEqual([]);
  expect(failures(dual, {})).toEqual(Array(4).fill(expect.stringContaining('Write "ipv6: true"')));
});
