// The list from which a contributor pulls the charts of the end-to-end tests.
import { definitions } from "../constructs/addons";
import { KARPENTER_CHARTS, KARPENTER_VERSION } from "../constructs/karpenter/versions";
import { checkFleetWithErrors, isMalformed } from "../stacks/fleet/check";
import { readFleetFile } from "../stacks/fleet/source";
import { CHART_LIST, LISTED_CHARTS, needs } from "./e2e/rig/sources";

test("the list has each chart of the catalogue, from its own repository", () => {
  const catalogue = definitions.map(({ chart: { repository, name, version } }) => ({
    repository,
    chart: name,
    version,
  }));
  expect(LISTED_CHARTS).toEqual(expect.arrayContaining(catalogue));
});

test.each(["karpenter", "karpenter-crd"])("the list has the default version of %s", (chart) => {
  expect(LISTED_CHARTS).toContainEqual({ repository: KARPENTER_CHARTS, chart, version: KARPENTER_VERSION });
});

test("a test cannot need a chart that the list lacks", () => {
  expect(() => needs({ sources: ["charts/keda-0.0.1"] })).toThrow("charts.yaml");
});

test("the list is a fleet file that `pull` accepts", () => {
  const { fleet, problems } = checkFleetWithErrors(readFleetFile(CHART_LIST));
  expect(problems.filter(isMalformed)).toEqual([]);
  expect(fleet).toBeDefined();
});
