// Reads the table of families into the labels that Karpenter would give each instance type.
import { ARCH, awsLabel, CPU, FAMILY, INSTANCE_TYPE, MAKER, MEMORY, SIZE } from "../labels";
import { FAMILIES } from "../../../aws/instance-types/families";

export { TABLE_DATE } from "../../../aws/instance-types/families";

/** The label is there, and the table does not hold its value. */
export const SOME_VALUE = Symbol("some value");

/** By label: its value, or `null` where the type lacks the label. Nothing is known of a label that is no key. */
export type InstanceFacts = Readonly<Record<string, string | null | typeof SOME_VALUE>>;

const HYPERVISOR = awsLabel("instance-hypervisor");
const NAMED_SIZES: Record<string, number> = { medium: 1, large: 2, xlarge: 4 };

/** What a family's name tells, by the pattern that Karpenter reads it with. */
function factsInName(family: string): InstanceFacts {
  const [, category, generation] = /^([a-z]+)(?:-\d+tb)?(\d+)/.exec(family) ?? [];
  return {
    [FAMILY]: family,
    [awsLabel("instance-capability-flex")]: String(family.includes("-flex")),
    ...(category &&
      generation && { [awsLabel("instance-category")]: category, [awsLabel("instance-generation")]: generation }),
  };
}

function deviceFacts(device: "gpu" | "accelerator", traits: readonly string[]): InstanceFacts {
  const [, maker = null, name = null] = traits.find((trait) => trait.startsWith(`${device}=`))?.split(/[=/]/) ?? [];
  const amount = name === null ? null : SOME_VALUE;
  return {
    [awsLabel(`instance-${device}-manufacturer`)]: maker,
    [awsLabel(`instance-${device}-name`)]: name,
    [awsLabel(`instance-${device}-count`)]: amount,
    ...(device === "gpu" && { [awsLabel("instance-gpu-memory")]: amount }),
  };
}

function readFamily(line: string): { name: string; shared: InstanceFacts; types: InstanceFacts[] } {
  const [[name = "", maker = "", gibPerCpu] = [], traits = [], sizes = []] = line
    .split(";")
    .map((part) => part.split(" ").filter(Boolean));
  const shared: InstanceFacts = {
    ...factsInName(name),
    [MAKER]: maker,
    [ARCH]: maker === "aws" ? "arm64" : "amd64",
    [awsLabel("instance-local-nvme")]: traits.includes("nvme") ? SOME_VALUE : null,
    [awsLabel("instance-encryption-in-transit-supported")]: String(traits.includes("enc")),
    ...deviceFacts("gpu", traits),
    ...deviceFacts("accelerator", traits),
  };
  const types = sizes.map((entry): InstanceFacts => {
    const [short = "", givenCpu, givenMemory] = entry.split(/[=/]/);
    const size = short.replace(/^(\d*)x$/, "$1xlarge");
    const cpu = Number(givenCpu ?? NAMED_SIZES[size] ?? 4 * Number(/\d+/.exec(size)?.[0]));
    return {
      ...shared,
      [INSTANCE_TYPE]: `${name}.${size}`,
      [SIZE]: size,
      [CPU]: String(cpu),
      [MEMORY]: givenMemory ?? String(cpu * Number(gibPerCpu) * 1024),
      [HYPERVISOR]: size.startsWith("metal") ? "" : traits.includes("xen") ? "xen" : "nitro",
    };
  });
  return { name, shared, types };
}

export const families = new Map(
  FAMILIES.trim()
    .split("\n")
    .map(readFamily)
    .map((family) => [family.name, family]),
);

export const instanceTypes = [...families.values()].flatMap(({ types }) => types);

const byName = new Map(instanceTypes.map((facts) => [facts[INSTANCE_TYPE], facts]));

/** Every value that a label has in the table. */
export function valuesOf(key: string): string[] {
  return [...new Set(instanceTypes.map((facts) => facts[key]))].filter((value) => typeof value === "string");
}

export function isListed(instanceType: string): boolean {
  return byName.has(instanceType);
}

/** What holds for every size of a family, listed or not. */
export function familyFacts(family: string): InstanceFacts {
  return families.get(family)?.shared ?? factsInName(family);
}

/** What is known of an instance type, listed or not. */
export function typeFacts(instanceType: string): InstanceFacts {
  const [family = "", size] = instanceType.split(".");
  return (
    byName.get(instanceType) ?? { ...familyFacts(family), [INSTANCE_TYPE]: instanceType, ...(size && { [SIZE]: size }) }
  );
}
