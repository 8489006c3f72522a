import { quote, valueAt, type Path, type Rule } from "../../../../core";
import { familyOfAlias, tooNew, type ClassSubject } from "../subject";

/** The first Karpenter whose CRD has each field. `*` stands for every entry of a list. */
const FIELDS = {
  capacityReservationSelectorTerms: "1.3",
  "amiSelectorTerms.*.ssmParameter": "1.4",
  "blockDeviceMappings.*.ebs.volumeInitializationRate": "1.5",
  "capacityReservationSelectorTerms.*.instanceMatchCriteria": "1.8",
  ipPrefixCount: "1.8",
  networkInterfaces: "1.11",
  placementGroupSelector: "1.11",
  connectionTracking: "1.13",
  cpuOptions: "1.13",
};

export const classNeedsNewerKarpenter: Rule<ClassSubject> = {
  name: "karpenter/class-needs-newer-karpenter",
  severity: "error",
  summary: "A node class uses a field or image family that the chosen Karpenter does not have.",
  *check({ nodeClass, karpenterVersion: version }) {
    for (const [field, since] of Object.entries(FIELDS)) {
      for (const path of pathsOf(nodeClass, field.split("."))) yield* tooNew(version, since, quote(path.at(-1)), path);
    }
    if (nodeClass.amiFamily === "Windows2025") yield* tooNew(version, "1.9", "Windows2025", ["amiFamily"]);
    if (familyOfAlias(nodeClass) === "Windows2025")
      yield* tooNew(version, "1.9", "Windows2025", ["amiSelectorTerms", 0, "alias"]);
  },
};

function pathsOf(value: unknown, [step, ...rest]: readonly string[]): Path[] {
  if (value === undefined) return [];
  if (step === undefined) return [[]];
  const steps = step === "*" && Array.isArray(value) ? [...value.keys()] : [step];
  return steps.flatMap((one) => pathsOf(valueAt(value, [one]), rest).map((path) => [one, ...path]));
}
