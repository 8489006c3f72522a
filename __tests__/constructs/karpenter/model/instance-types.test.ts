import { instanceTable, instanceType } from "../../../../constructs/aws/instance-types";
import { typeFacts } from "../../../../constructs/karpenter/model/instance-types";
import { ARCH, awsLabel, CPU, MEMORY } from "../../../../constructs/karpenter/model/requirements";

test.each([
  ["t4g.nano", "arm64", "2", "512", "t", "4"],
  ["c5n.9xlarge", "amd64", "36", "98304", "c", "5"],
  ["m7i-flex.xlarge", "amd64", "4", "16384", "m", "7"],
  ["r8g.metal-24xl", "arm64", "96", "786432", "r", "8"],
  ["u-6tb1.112xlarge", "amd64", "448", "6291456", "u", "1"],
])("%s has the labels that Karpenter gives it", (name, ...values) => {
  const keys = [ARCH, CPU, MEMORY, awsLabel("instance-category"), awsLabel("instance-generation")];
  expect(keys.map((key) => typeFacts(name)(key))).toEqual(values);
});

test("an unlisted size has what its family shares, and no more", () => {
  const facts = typeFacts("g5.96xlarge");
  expect([ARCH, awsLabel("instance-gpu-name"), CPU].map(facts)).toEqual(["amd64", "a10g", undefined]);
});

test("a type has its devices, network limits and price", () => {
  expect(instanceType("p5.48xlarge")).toMatchObject({
    gpu: { manufacturer: "nvidia", name: "h100", count: 8, memoryMiB: 81920 },
    efaInterfaces: 32,
    networkCards: Array(32).fill(2),
    maxPods: 100,
  });
  expect(instanceType("inf2.xlarge").accelerator).toMatchObject({ name: "inferentia2", count: 1, neuronCores: 2 });
  expect(instanceType("m7g.large")).toMatchObject({ efaInterfaces: 0, gpu: undefined, onDemandPrice: 0.0816 });
});

test.each(["m7g", "m7g.large,arm64", "7g.large", ""])("%j, a part of a row, names no type", (name) => {
  expect(instanceType(name)).toBeUndefined();
});

test("the first and the last row are found by name", () => {
  const { allTypes, typeNames } = instanceTable();
  expect([0, -1].map((at) => instanceType(typeNames().at(at)!))).toEqual([0, -1].map((at) => allTypes().at(at)));
});

test("upstream's two sources agree on every type's pod limit", () => {
  const limited = instanceTable()
    .allTypes()
    .filter(({ networkCards }) => networkCards);
  expect(limited.length).toBeGreaterThan(1300);
  expect(
    limited.filter((type) => type.networkCards[0] * (type.addressesPerInterface - 1) + 2 !== type.maxPods),
  ).toEqual([]);
});

test("the table is loaded only for a pool that asks about instances", () => {
  jest.isolateModules(() => {
    const load = jest.fn(() => jest.requireActual("../../../../constructs/aws/instance-types/table.generated"));
    jest.doMock("../../../../constructs/aws/instance-types/table.generated", load);
    const { requirement, reviewPool } = require("../../../support/node-pools");
    reviewPool({ node: { requirements: [requirement("arch In arm64")] }, pool: { limits: { cpu: 8 } } });
    expect(load).not.toHaveBeenCalled();
    reviewPool({ node: { requirements: [requirement("family In m5")] } });
    expect(load).toHaveBeenCalled();
  });
});
