import { diffStacks } from "../../../operations/diff/stacks";
import { fleetOf } from "../../support/check";
import { eksCluster, withGroup } from "../../support/eks";
import { synthStacks } from "../../support/synth";

function risksBetween(before, after) {
  const [old, fresh] = [before, after].map((cluster) => new Map(Object.entries(synthStacks(fleetOf(cluster)))));
  return diffStacks(old, fresh).flatMap(({ risk }) => risk ?? []);
}

test("raising Kubernetes with a Karpenter that did not support it is a risk", () => {
  const at = (kubernetesVersion, version) => eksCluster({ kubernetesVersion, karpenter: { version } });
  expect(risksBetween(at("1.34", "1.6.3"), at("1.35", "1.14.1"))).toEqual([
    expect.stringMatching(/^Karpenter 1.6.3 does not support Kubernetes 1.35/),
  ]);
  expect(risksBetween(at("1.34", "1.9.0"), at("1.35", "1.14.1"))).toEqual([]);
});

test("a launch template edit is a risk on a pinned group, unless the pin moves too", () => {
  const at = (size, pins) => withGroup({ disk: { size }, ...pins }, { kubernetesVersion: "1.36" });
  const pin = { releaseVersion: "1.36.1-20260601" };
  expect(risksBetween(at(50, pin), at(60, pin))).toEqual([expect.stringMatching(/off its pinned release/)]);
  expect(risksBetween(at(50, { kubernetesVersion: "1.35" }), at(60, { kubernetesVersion: "1.35" }))).toHaveLength(1);
  expect(risksBetween(at(50, pin), at(60, { releaseVersion: "1.36.1-20260701" }))).toEqual([]);
  expect(risksBetween(at(50), at(60))).toEqual([]);
});
