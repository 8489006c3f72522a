import { known, quote, type Rule } from "../../../../core";
import { amountOf } from "../../../../kubernetes/quantity";
import { choiceOf, instanceConditions, narrowsInstances, valuesAmong } from "../../../model/instance-types";
import { CPU, MEMORY } from "../../../model/requirements";
import type { PoolSubject } from "../subject";

const MIB = 2 ** 20;
// Karpenter counts a node's memory less what the machine keeps, which is 7.5% unless it is told otherwise.
const RESOURCES = [
  { resource: "cpu", label: CPU, scale: 1, least: 1, unit: "vCPUs", example: "100" },
  { resource: "memory", label: MEMORY, scale: 0.9 * MIB, least: 512, unit: "MiB", example: '"400Gi"' },
];

export const limitBelowOneNode: Rule<PoolSubject> = {
  name: "karpenter/limit-below-one-node",
  severity: "error",
  summary:
    "A limit is above zero, yet too small for the smallest node that the pool could launch. A limit of 0 pauses a pool, and is allowed.",
  *check({ pool }) {
    const conditions = instanceConditions(pool);
    const choice = conditions && pool.limits && narrowsInstances(conditions) ? choiceOf(conditions) : undefined;
    for (const { resource, label, scale, least, unit, example } of RESOURCES) {
      const given = known(pool.limits?.[resource]);
      const limit = given === undefined ? undefined : amountOf(given);
      if (!limit || choice?.hasMatch((facts) => isWithin(facts(label), scale, limit))) continue;
      const sizes = choice && valuesAmong(choice, label);
      const smallest = sizes?.length ? Math.min(...sizes.map(Number)) : least;
      if (limit >= smallest * scale) continue;
      const lacksUnit = resource === "memory" && limit < MIB;
      yield {
        path: ["limits", resource],
        message: `${quote(given)} is less than the ${smallest} ${unit} of the pool's smallest node, so it would never launch one.`,
        fix: `${lacksUnit ? "Memory counts in bytes: add a unit, as in" : "The limit is for all of the pool's nodes together: write one such as"} ${example}.`,
      };
    }
  },
};

function isWithin(size: unknown, scale: number, limit: number): boolean {
  return typeof size === "string" && Number(size) * scale <= limit;
}
