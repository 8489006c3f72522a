import { listOf, nearest, quote, type Rule } from "../../../core";
import { machineFamilyOf, isCustom, machineOf, machineTypes } from "../../machines";
import type { NodePoolSubject } from ".";

/** Older families, which get no new sizes. */
const SETTLED = ["a2", "c2", "c2d", "e2", "f1", "g1", "g2", "n1", "n2", "n2d", "t2a", "t2d"];

export function isOfSettledFamily(machineType: string): boolean {
  return SETTLED.includes(machineFamilyOf(machineType) ?? "");
}

/** The other sizes of the same series, or else the nearest name. */
export function machineTypeFix(machineType: string): string {
  const series = `${machineType.split("-", 2).join("-")}-`;
  const all = [...machineTypes()].sort(([, a], [, b]) => a.cpus - b.cpus).map(([name]) => name);
  const sizes = all.filter((name) => name.startsWith(series));
  if (sizes.length > 0) return `Use ${listOf(sizes)}.`;
  const meant = nearest(machineType, all);
  return meant === undefined ? 'See "gcloud compute machine-types list".' : `Did you mean ${quote(meant)}?`;
}

export const noSuchMachineType: Rule<NodePoolSubject> = {
  name: "gke/no-such-machine-type",
  severity: "error",
  summary: "A machine type is one that Compute Engine has and that GKE can run on.",
  *check({ pool: { machineType } }) {
    const path = ["machineType"];
    if (machineType === "f1-micro") {
      yield {
        path,
        message: 'GKE refuses "f1-micro", which has too little memory for a node.',
        fix: 'Use "e2-small" or larger.',
      };
    } else if (isCustom(machineType)) {
      const memoryGb = machineOf(machineType)?.memoryGb ?? 0;
      if (Number.isInteger(memoryGb * 4)) return;
      yield {
        path,
        message: "A custom machine type's memory is in MB, and a multiple of 256.",
        fix: 'Write one such as "n2-custom-4-8192", which has 4 vCPUs and 8 GB.',
      };
    } else if (isOfSettledFamily(machineType) && !machineTypes().has(machineType)) {
      yield { path, message: `Compute Engine has no ${quote(machineType)}.`, fix: machineTypeFix(machineType) };
    }
  },
};
