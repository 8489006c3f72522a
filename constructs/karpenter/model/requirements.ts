// A pool's requirements and labels as one list of conditions, and what those allow.
import { groupBy, hasToken, isToken, known, type Path } from "../../core";
import {
  allows,
  ARCH,
  describeTests,
  INSTANCE_TYPE,
  isWholeNumber,
  OS,
  REGION,
  stableName,
  ZONE,
  type Test,
} from "../../kubernetes/scheduling/labels";
import type { NodePoolSpec } from "../node-pools/pool-schema";

// The node labels that Karpenter sets, and what they can hold.

export { ARCH, INSTANCE_TYPE, OS, REGION, ZONE };
export const CAPACITY_TYPE = "karpenter.sh/capacity-type";
export const NODE_POOL = "karpenter.sh/nodepool";
export const CAPACITY_TYPES = ["on-demand", "spot", "reserved"];

export function awsLabel(name: string): string {
  return `karpenter.k8s.aws/${name}`;
}

export const FAMILY = awsLabel("instance-family");
export const SIZE = awsLabel("instance-size");
export const CPU = awsLabel("instance-cpu");
export const MEMORY = awsLabel("instance-memory");
export const MAKER = awsLabel("instance-cpu-manufacturer");

export interface LabelFacts {
  /** The first Karpenter whose CRD admits the label. */
  readonly since?: string;
  /** Every value that the label can have. */
  readonly values?: readonly string[];
  /** What the label counts, when it holds a whole number. */
  readonly unit?: string;
  /** Whether every node has the label. */
  readonly always?: boolean;
}

const BOOLEAN = ["true", "false"];

export const LABELS: ReadonlyMap<string, LabelFacts> = new Map<string, LabelFacts>([
  [ARCH, { values: ["amd64", "arm64"], always: true }],
  [OS, { values: ["linux", "windows"], always: true }],
  [ZONE, { always: true }],
  [REGION, { always: true }],
  [INSTANCE_TYPE, { always: true }],
  [CAPACITY_TYPE, { values: CAPACITY_TYPES, always: true }],
  ["node.kubernetes.io/windows-build", {}],
  [FAMILY, { always: true }],
  [SIZE, { always: true }],
  [CPU, { unit: "vCPUs", always: true }],
  [MEMORY, { unit: "MiB", always: true }],
  [MAKER, {}],
  [awsLabel("instance-category"), { always: true }],
  [awsLabel("instance-generation"), { unit: "generations", always: true }],
  [awsLabel("instance-hypervisor"), { values: ["nitro", "xen", ""] }],
  [awsLabel("instance-encryption-in-transit-supported"), { values: BOOLEAN, always: true }],
  [awsLabel("instance-local-nvme"), { unit: "GB" }],
  [awsLabel("instance-ebs-bandwidth"), { unit: "Mbit/s" }],
  [awsLabel("instance-network-bandwidth"), { unit: "Mbit/s" }],
  [awsLabel("instance-gpu-name"), {}],
  [awsLabel("instance-gpu-manufacturer"), {}],
  [awsLabel("instance-gpu-count"), { unit: "GPUs" }],
  [awsLabel("instance-gpu-memory"), { unit: "MiB" }],
  [awsLabel("instance-accelerator-name"), {}],
  [awsLabel("instance-accelerator-manufacturer"), {}],
  [awsLabel("instance-accelerator-count"), { unit: "accelerators" }],
  [awsLabel("instance-cpu-sustained-clock-speed-mhz"), { since: "1.1", unit: "MHz" }],
  [awsLabel("capacity-reservation-id"), { since: "1.3" }],
  [awsLabel("capacity-reservation-type"), { since: "1.6", values: ["default", "capacity-block"] }],
  [awsLabel("instance-capability-flex"), { since: "1.7", values: BOOLEAN }],
  [awsLabel("instance-tenancy"), { since: "1.9", values: ["default", "dedicated"] }],
  [awsLabel("capacity-reservation-interruptible"), { since: "1.10", values: BOOLEAN }],
  [awsLabel("placement-group-id"), { since: "1.11" }],
  [awsLabel("placement-group-partition"), { since: "1.11", unit: "partitions" }],
]);

/** The API group of EKS Auto Mode's NodeClass, and the domain of its labels. */
export const AUTO_MODE_GROUP = "eks.amazonaws.com";

/** The `expireAfter` that Auto Mode gives a pool that has none. */
export const AUTO_MODE_EXPIRY = "336h";

/**
 * The name under which this model knows a label. Karpenter treats the deprecated names as the same label, and the nodes
 * of an Auto Mode class carry Karpenter's AWS labels in their own domain.
 */
export function normalizeLabel(key: string, classGroup?: string): string {
  if (classGroup !== AUTO_MODE_GROUP) return stableName(key);
  const [domain, name = ""] = key.split("/");
  return domain === AUTO_MODE_GROUP && LABELS.has(awsLabel(name)) ? awsLabel(name) : stableName(key);
}

export { allows, describeTests as describe, isWholeNumber };

export const REQUIREMENTS: Path = ["template", "spec", "requirements"];

/** A requirement, or a label of the template, which Karpenter reads as `In` with one value. */
export interface Condition extends Test {
  /** The label's `normalizeLabel`. */
  readonly key: string;
  /** The label as the pool spells it. */
  readonly written: string;
  readonly minValues?: number;
  readonly path: Path;
  readonly keyPath: Path;
  valuePath(index: number): Path;
}

/** The conditions whose key is known. Their values may hold tokens. */
export function conditionsOf({ template }: NodePoolSpec): Condition[] {
  const keyOf = (written: string): string => normalizeLabel(written, template.spec.nodeClassRef.group);
  const labels = Object.entries(template.metadata?.labels ?? {}).map(([written, value]): Condition => {
    const path = ["template", "metadata", "labels", written];
    const key = keyOf(written);
    return { key, written, operator: "In", values: [value], path, keyPath: path, valuePath: () => path };
  });
  const requirements = template.spec.requirements.map(
    ({ key: written, operator, values = [], minValues }, index): Condition => {
      const path = [...REQUIREMENTS, index];
      const valuePath = (at: number): Path => [...path, "values", at];
      const key = keyOf(written);
      return {
        key,
        written,
        operator,
        values,
        minValues: known(minValues),
        path,
        keyPath: [...path, "key"],
        valuePath,
      };
    },
  );
  return [...labels, ...requirements].filter(({ key }) => !isToken(key));
}

export function isComparison({ operator }: Pick<Condition, "operator">): boolean {
  return ["Gt", "Lt", "Gte", "Lte"].includes(operator);
}

/** Whether a label can ever have a value. */
export function isPossible(key: string, value: string): boolean {
  const { values, unit } = LABELS.get(key) ?? {};
  return unit === undefined ? (values?.includes(value) ?? true) : isWholeNumber(value);
}

export function holdsText(key: string): boolean {
  return LABELS.has(key) && LABELS.get(key)?.unit === undefined;
}

/**
 * The conditions to reason with, by label. One that holds a token, or that another rule refuses, is left out: that
 * only widens the pool, so whatever is impossible without it is impossible with it.
 */
export function validRequirements(pool: NodePoolSpec): Map<string, Condition[]> {
  return groupBy(conditionsOf(pool).filter(isSound), ({ key }) => key);
}

function isSound({ key, operator, values }: Condition): boolean {
  if (hasToken(values)) return false;
  if (isComparison({ operator })) return values.length === 1 && values.every(isWholeNumber) && !holdsText(key);
  if (operator === "DoesNotExist") return !LABELS.get(key)?.always;
  return operator !== "In" || values.some((value) => isPossible(key, value));
}

/** Whether a node without the label will do. Beside `NotIn`, Karpenter forgets that anything but `In` wanted it. */
export function allowsAbsence(conditions: readonly Test[]): boolean {
  const has = (wanted: string): boolean => conditions.some(({ operator }) => operator === wanted);
  return conditions.every(({ operator }) => operator === "DoesNotExist") || (has("NotIn") && !has("In"));
}

/** The values that the conditions on one label leave, or `undefined` when there is no end to them. */
export function valuesLeft(key: string, conditions: readonly Test[] = []): string[] | undefined {
  const choices = conditions.find(({ operator }) => operator === "In")?.values ?? LABELS.get(key)?.values;
  return choices && [...new Set(choices)].filter((value) => isPossible(key, value) && allows(conditions, value));
}

export function areContradictory(key: string, conditions: readonly Condition[]): boolean {
  const operators = conditions.map(({ operator }) => operator);
  if (operators.includes("DoesNotExist")) return operators.some((one) => one !== "DoesNotExist" && one !== "NotIn");
  const left = valuesLeft(key, conditions);
  if (left) return left.length === 0 && (LABELS.get(key)?.always === true || !allowsAbsence(conditions));

  const bounds = (...wanted: [string, number][]): number[] =>
    wanted.flatMap(([operator, shift]) =>
      conditions.filter((one) => one.operator === operator).map(({ values }) => Number(values[0]) + shift),
    );
  return Math.max(0, ...bounds(["Gt", 1], ["Gte", 0])) > Math.min(...bounds(["Lt", -1], ["Lte", 0]));
}
