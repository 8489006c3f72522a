import { diffStacks } from "../../../operations/diff/stacks";
import { fleetOf } from "../../support/check";
import { eksCluster } from "../../support/eks";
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
