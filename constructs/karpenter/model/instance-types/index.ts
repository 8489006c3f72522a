// Works out which instance types a pool could launch. The table is loaded only for a pool that asks about instances.
import { allows, allowsAbsence, areContradictory, soundConditions, valuesLeft, type Condition } from "../requirements";
import type { NodePoolSpec } from "../../node-pools/pool-schema";
import { ARCH, awsLabel, FAMILY, INSTANCE_TYPE, MAKER, SIZE } from "../labels";
import type { InstanceFacts } from "./table";

type Table = typeof import("./table");
export type Conditions = ReadonlyMap<string, readonly Condition[]>;

export function table(): Table {
  return require("./table") as Table;
}

export interface Choice {
  /** The instance types that meet the conditions, as far as is known. */
  readonly matches: readonly InstanceFacts[];
  /** Whether the pool names its types or families, so that a family which AWS adds later changes nothing. */
  readonly isClosed: boolean;
}

/** A pool's conditions on the instance type. There are none to reason with where some contradict each other. */
export function instanceConditions(pool: NodePoolSpec): Conditions | undefined {
  const all = [...soundConditions(pool)].filter(
    ([key]) => key === ARCH || key === INSTANCE_TYPE || key.startsWith(awsLabel("instance-")),
  );
  return all.some(([key, conditions]) => areContradictory(key, conditions)) ? undefined : new Map(all);
}

export function narrowsInstances(conditions: Conditions): boolean {
  return [...conditions.keys()].some((key) => key !== ARCH);
}

// The pools of a fleet are mostly the same few.
const choices = new Map<string, Choice>();

export function choiceOf(conditions: Conditions): Choice {
  const flat = [...conditions.values()].flat();
  const id = JSON.stringify(flat.map(({ key, operator, values }) => [key, operator, values]));
  const choice = choices.get(id) ?? choose(conditions);
  choices.set(id, choice);
  return choice;
}

function choose(conditions: Conditions): Choice {
  const { instanceTypes, families, typeFacts, familyFacts } = table();
  const named = (key: string): string[] | undefined => valuesLeft(key, conditions.get(key));
  const entries = [...conditions];
  const meets = (facts: InstanceFacts): boolean =>
    entries.every(([key, onKey]) => {
      const value = facts[key];
      if (value === undefined) return true;
      if (value === null) return allowsAbsence(onKey);
      return typeof value === "string" ? allows(onKey, value) : onKey.every((one) => one.operator !== "DoesNotExist");
    });

  const [types, sizes] = [named(INSTANCE_TYPE), named(SIZE)];
  const inFamily = (family: string): readonly InstanceFacts[] =>
    sizes?.map((size) => typeFacts(`${family}.${size}`)) ?? families.get(family)?.types ?? [familyFacts(family)];
  const pinned = types?.map(typeFacts) ?? named(FAMILY)?.flatMap(inFamily);
  if (pinned) return { matches: pinned.filter(meets), isClosed: true };

  const makers = named(MAKER)?.map((maker) => instanceTypes.find((facts) => facts[MAKER] === maker)?.[ARCH]);
  const isWrongMaker = makers?.every((arch) => arch !== undefined && !meets({ [ARCH]: arch })) ?? false;
  return { matches: instanceTypes.filter(meets), isClosed: isWrongMaker };
}

/** The fewest conditions that still leave no instance type. */
export function culprits(conditions: Conditions): Condition[] {
  const { isClosed } = choiceOf(conditions);
  let needed = conditions;
  for (const key of conditions.keys()) {
    const without = new Map([...needed].filter(([other]) => other !== key));
    const choice = choiceOf(without);
    if (choice.matches.length === 0 && choice.isClosed === isClosed) needed = without;
  }
  return [...needed.values()].flat();
}

/** The values that the matches have for a label, unless one of them is not known. */
export function valuesAmong({ matches }: Choice, key: string): string[] | undefined {
  const values = matches.map((facts) => facts[key]).filter((value) => value !== null);
  return values.every((value) => typeof value === "string") ? [...new Set(values)] : undefined;
}
