// The labels that Karpenter gives each instance type, and which types a pool's conditions leave.
import { instanceTable, instanceType, type InstanceType } from "../../aws/instance-types";
import { getOrInsert } from "../../core";
import type { Test } from "../../kubernetes/scheduling/labels";
import type { NodePoolSpec } from "../node-pools/pool-schema";
import {
  allows,
  allowsAbsence,
  ARCH,
  areContradictory,
  awsLabel,
  CPU,
  FAMILY,
  INSTANCE_TYPE,
  MAKER,
  MEMORY,
  SIZE,
  validRequirements,
  valuesLeft,
  type Condition,
} from "./requirements";

export type Conditions = ReadonlyMap<string, readonly Condition[]>;
type Tests = ReadonlyMap<string, readonly Test[]>;

/** The label is there, and its value is not known. */
const SOME_VALUE = Symbol("some value");

/** What is known of an instance type's label: its value, `null` where the type lacks it, or `undefined` for nothing. */
export type InstanceFacts = (key: string) => string | null | typeof SOME_VALUE | undefined;

type Named = Pick<InstanceType, "family"> & Partial<Pick<InstanceType, "name" | "size">>;
type Value = string | number | boolean | undefined;

/** The pattern by which Karpenter reads a family's name. */
const FAMILY_PARTS = /^([a-z]+)(?:-\d+tb)?(\d+)/;

const IN_NAME = new Map<string, (type: Named) => Value>([
  [INSTANCE_TYPE, ({ name }) => name],
  [FAMILY, ({ family }) => family],
  [SIZE, ({ size }) => size],
  [awsLabel("instance-category"), ({ family }) => FAMILY_PARTS.exec(family)?.[1]],
  [awsLabel("instance-generation"), ({ family }) => FAMILY_PARTS.exec(family)?.[2]],
  [awsLabel("instance-capability-flex"), ({ family }) => family.includes("-flex")],
]);

/** The labels that all sizes of a family share. */
const OF_FAMILY = new Map<string, (type: InstanceType) => Value>([
  [ARCH, ({ arch }) => arch],
  [MAKER, ({ cpuManufacturer }) => cpuManufacturer],
  [awsLabel("instance-encryption-in-transit-supported"), ({ encryptsInTransit }) => encryptsInTransit],
  [awsLabel("instance-gpu-manufacturer"), ({ gpu }) => gpu?.manufacturer],
  [awsLabel("instance-gpu-name"), ({ gpu }) => gpu?.name],
  [awsLabel("instance-accelerator-manufacturer"), ({ accelerator }) => accelerator?.manufacturer],
  [awsLabel("instance-accelerator-name"), ({ accelerator }) => accelerator?.name],
]);

/** The labels that all sizes of a family have or all lack, each with its own value. */
const OF_DEVICES = new Map<string, (type: InstanceType) => Value>([
  [awsLabel("instance-local-nvme"), ({ localNvmeGB }) => localNvmeGB],
  [awsLabel("instance-gpu-count"), ({ gpu }) => gpu?.count],
  [awsLabel("instance-gpu-memory"), ({ gpu }) => gpu?.memoryMiB],
  [awsLabel("instance-accelerator-count"), ({ accelerator }) => accelerator?.count],
]);

const TYPE_LABELS = new Map<string, (type: InstanceType) => Value>([
  ...IN_NAME,
  ...OF_FAMILY,
  ...OF_DEVICES,
  [CPU, ({ cpu }) => cpu],
  [MEMORY, ({ memoryMiB }) => memoryMiB],
  [awsLabel("instance-hypervisor"), ({ hypervisor }) => hypervisor],
  [awsLabel("instance-cpu-sustained-clock-speed-mhz"), ({ clockMHz }) => clockMHz],
  [awsLabel("instance-ebs-bandwidth"), ({ ebsMbps }) => ebsMbps],
  [awsLabel("instance-network-bandwidth"), ({ networkMbps }) => networkMbps],
]);

/** Whether the instance type alone decides a label. */
export function isTypeLabel(key: string): boolean {
  return TYPE_LABELS.has(key);
}

/** The value of such a label on a listed type, or `undefined` where the type lacks it. */
export function typeLabel(type: InstanceType, key: string): string | undefined {
  return TYPE_LABELS.get(key)?.(type)?.toString();
}

/** Every value that a label has in the table. */
export function valuesOf(key: string): string[] {
  const types = instanceTable().allTypes();
  return [...new Set(types.flatMap((type) => typeLabel(type, key) ?? []))];
}

function listedFacts(type: InstanceType): InstanceFacts {
  return (key) => (isTypeLabel(key) ? (typeLabel(type, key) ?? null) : undefined);
}

/** What the name of an unlisted type or family tells, and what its listed relatives do. */
function unlistedFacts(named: Named): InstanceFacts {
  const [relative] = instanceTable().typesOfFamily(named.family);
  return (key) => {
    if (IN_NAME.has(key)) return IN_NAME.get(key)?.(named)?.toString();
    if (relative === undefined) return undefined;
    const value = typeLabel(relative, key) ?? null;
    if (OF_DEVICES.has(key)) return value === null ? null : SOME_VALUE;
    return OF_FAMILY.has(key) ? value : undefined;
  };
}

/** What is known of an instance type, listed or not. */
export function typeFacts(name: string): InstanceFacts {
  const [type, [family = "", size]] = [instanceType(name), name.split(".")];
  return type ? listedFacts(type) : unlistedFacts({ name, family, size });
}

export interface Choice {
  /** The instance types that meet the conditions, as far as is known. */
  readonly matches: readonly InstanceFacts[];
  /** Whether there is a match, or one that passes a test. Unlike `matches`, it seldom reads much of the table. */
  hasMatch(test?: (facts: InstanceFacts) => boolean): boolean;
  /** Whether the pool names its types or families, so that a family which AWS adds later changes nothing. */
  readonly isClosed: boolean;
}

/** A pool's conditions on the instance type. There are none to reason with where some contradict each other. */
export function instanceConditions(pool: NodePoolSpec): Conditions | undefined {
  const all = [...validRequirements(pool)].filter(
    ([key]) => key === ARCH || key === INSTANCE_TYPE || key.startsWith(awsLabel("instance-")),
  );
  return all.some(([key, conditions]) => areContradictory(key, conditions)) ? undefined : new Map(all);
}

export function narrowsInstances(conditions: Conditions): boolean {
  return [...conditions.keys()].some((key) => key !== ARCH);
}

// The pools of a fleet are mostly the same few.
const choices = new Map<string, Choice>();

export function choiceOf(conditions: Tests): Choice {
  const id = JSON.stringify(
    [...conditions].map(([key, tests]) => [key, tests.map(({ operator, values }) => [operator, values])]),
  );
  return getOrInsert(choices, id, () => choose(conditions));
}

function choose(conditions: Tests): Choice {
  const named = (key: string): string[] | undefined => valuesLeft(key, conditions.get(key));
  const tests = [...conditions].map(([key, onKey]) => {
    // A label has far fewer values than there are types.
    const verdicts = new Map<ReturnType<InstanceFacts>, boolean>();
    return (facts: InstanceFacts): boolean => {
      const value = facts(key);
      return verdicts.get(value) ?? getOrInsert(verdicts, value, () => mayMeet(onKey, value));
    };
  });
  const meets = (facts: InstanceFacts): boolean => tests.every((test) => test(facts));

  const [types, sizes] = [named(INSTANCE_TYPE), named(SIZE)];
  const inFamily = (family: string): InstanceFacts[] => {
    if (sizes) return sizes.map((size) => typeFacts(`${family}.${size}`));
    const listed = instanceTable().typesOfFamily(family);
    return listed.length > 0 ? listed.map(listedFacts) : [unlistedFacts({ family })];
  };
  const pinned = types?.map(typeFacts) ?? named(FAMILY)?.flatMap(inFamily);
  if (pinned) {
    const matches = pinned.filter(meets);
    return { matches, hasMatch: (test = () => true) => matches.some(test), isClosed: true };
  }

  const { allTypes, findType } = instanceTable();
  const archs = named(MAKER)?.map((maker) => findType(({ cpuManufacturer }) => cpuManufacturer === maker)?.arch);
  const isWrongMaker = archs?.every((arch) => !mayMeet(conditions.get(ARCH) ?? [], arch)) ?? false;
  const first = findType((type) => meets(listedFacts(type)));
  let matches: InstanceFacts[] | undefined;
  const all = (): InstanceFacts[] => (matches ??= allTypes().map(listedFacts).filter(meets));
  return {
    get matches() {
      return all();
    },
    hasMatch: (test = () => true) => first !== undefined && (test(listedFacts(first)) || all().some(test)),
    isClosed: isWrongMaker,
  };
}

function mayMeet(conditions: readonly Test[], value: ReturnType<InstanceFacts>): boolean {
  if (value === undefined) return true;
  if (value === null) return allowsAbsence(conditions);
  return value === SOME_VALUE
    ? conditions.every(({ operator }) => operator !== "DoesNotExist")
    : allows(conditions, value);
}

/** The fewest conditions that still leave no instance type. */
export function culprits(conditions: Conditions): Condition[] {
  const { isClosed } = choiceOf(conditions);
  let needed = conditions;
  for (const key of conditions.keys()) {
    const without = new Map([...needed].filter(([other]) => other !== key));
    const choice = choiceOf(without);
    if (choice.isClosed === isClosed && !choice.hasMatch()) needed = without;
  }
  return [...needed.values()].flat();
}

/** The values that the matches have for a label, unless one of them is not known. */
export function valuesAmong({ matches }: Choice, key: string): string[] | undefined {
  const values = matches.map((facts) => facts(key)).filter((value) => value !== null);
  return values.every((value) => typeof value === "string") ? [...new Set(values)] : undefined;
}
