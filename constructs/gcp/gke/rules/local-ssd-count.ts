import { isToken, listOf, quote, type Rule } from "../../../core";
import { machineFamilyOf, machineOf } from "../../machines";
import type { NodePoolSubject } from ".";

const NONE = ["e2", "f1", "g1", "n4", "n4a", "n4d", "t2a", "t2d"];
/** These have local SSDs only in their "-lssd" types. */
const BUNDLED = ["c3", "c3d", "c4", "c4a", "c4d"];

/** By family: its counts, and for each count the most vCPUs that a machine with that many may have. */
const CHOICES: Partial<Record<string, Record<number, number>>> = {
  n1: Object.fromEntries([1, 2, 3, 4, 5, 6, 7, 8, 16, 24].map((count) => [count, Infinity])),
  n2: { 1: 10, 2: 20, 4: 40, 8: 80, 16: 128, 24: 128 },
  n2d: { 1: 16, 2: 48, 4: 80, 8: 224, 16: 224, 24: 224 },
  c2: { 1: 8, 2: 16, 4: 30, 8: 60 },
  c2d: { 1: 16, 2: 32, 4: 56, 8: 112 },
};

function countsFor(machineType: string): number[] | undefined {
  const family = machineFamilyOf(machineType) ?? "";
  if (NONE.includes(family) || (BUNDLED.includes(family) && !machineType.includes("lssd"))) return [];
  const cpus = machineOf(machineType)?.cpus;
  const choices = CHOICES[family];
  if (cpus === undefined || choices === undefined) return undefined;
  return Object.entries(choices).flatMap(([count, most]) => (cpus <= most ? [Number(count)] : []));
}

export const localSsdCount: Rule<NodePoolSubject> = {
  name: "gke/local-ssd-count",
  severity: "error",
  summary: "A machine type takes only some numbers of local SSDs, or none.",
  *check({ pool: { machineType, localSsds } }) {
    const counts = countsFor(machineType);
    if (localSsds === undefined || isToken(localSsds) || counts === undefined || counts.includes(localSsds)) return;
    yield {
      path: ["localSsds"],
      message: `${quote(machineType)} cannot have ${localSsds} local ${localSsds === 1 ? "SSD" : "SSDs"}.`,
      fix:
        counts.length > 0
          ? `Write ${listOf(counts)}.`
          : 'Remove the key. A machine type that ends in "-lssd" comes with its own, and N2 lets you choose.',
    };
  },
};
