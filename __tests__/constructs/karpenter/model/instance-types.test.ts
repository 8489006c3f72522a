import { instanceTypes, typeFacts } from "../../../../constructs/karpenter/model/instance-types/table";
import { ARCH, awsLabel, CPU, INSTANCE_TYPE, MEMORY } from "../../../../constructs/karpenter/model/labels";

test.each([
  ["t4g.nano", "arm64", "2", "512", "t", "4"],
  ["c5n.9xlarge", "amd64", "36", "98304", "c", "5"],
  ["m7i-flex.xlarge", "amd64", "4", "16384", "m", "7"],
  ["r8g.metal-24xl", "arm64", "96", "786432", "r", "8"],
  ["u-6tb1.112xlarge", "amd64", "448", "6291456", "u", "1"],
])("%s has the labels that Karpenter gives it", (name, ...values) => {
  const keys = [ARCH, CPU, MEMORY, awsLabel("instance-category"), awsLabel("instance-generation")];
  expect(keys.map((key) => typeFacts(name)[key])).toEqual(values);
});

test("every line of the table reads as whole numbers, and no type is there twice", () => {
  expect(instanceTypes.filter((facts) => !/^\d+ \d+$/.test(`${String(facts[CPU])} ${String(facts[MEMORY])}`))).toEqual(
    [],
  );
  expect(new Set(instanceTypes.map((facts) => facts[INSTANCE_TYPE])).size).toBe(instanceTypes.length);
});

test("the table is loaded only for a pool that asks about instances", () => {
  jest.isolateModules(() => {
    const load = jest.fn(() => jest.requireActual("../../../../constructs/aws/instance-types/families"));
    jest.doMock("../../../../constructs/aws/instance-types/families", load);
    const { requirement, reviewPool } = require("../../../support/node-pools");
    reviewPool({ node: { requirements: [requirement("arch In arm64")] }, pool: { limits: { cpu: 8 } } });
    expect(load).not.toHaveBeenCalled();
    reviewPool({ node: { requirements: [requirement("family In m5")] } });
    expect(load).toHaveBeenCalled();
  });
});
