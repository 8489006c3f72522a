import { isToken, quote, suggest, type Rule } from "../../../core";
import {
  awsLabel,
  conditionsOf,
  isComparison,
  isPossible,
  isWholeNumber,
  LABELS,
  NODE_POOL,
  type Condition,
} from "../../model/requirements";
import { asPool, type OverlaySubject } from "./subject";

const KNOWN = [...LABELS.keys(), NODE_POOL, awsLabel("ec2nodeclass")];

export const invalidOverlayRequirement: Rule<OverlaySubject> = {
  name: "karpenter/invalid-overlay-requirement",
  severity: "error",
  summary: "A NodeOverlay's requirement has a label or values that Karpenter refuses, or that no instance has.",
  *check({ overlay }) {
    for (const condition of conditionsOf(asPool(overlay))) {
      const fault = faultOf(condition);
      if (fault) yield { path: condition.path.slice(2), ...fault };
    }
  },
};

function faultOf({ key, operator, values }: Condition): { message: string; fix: string } | undefined {
  if (!KNOWN.includes(key) && (/karpenter\.(sh|k8s\.aws)(\/|$)/.test(key) || key === "kubernetes.io/hostname")) {
    return { message: `An overlay cannot select by ${quote(key)}.`, fix: suggest(key, KNOWN, "Use another label.") };
  }
  if (values.some(isToken)) return undefined;
  if (isComparison({ operator })) {
    if (values.length === 1 && values.every(isWholeNumber)) return undefined;
    return { message: `${operator} takes exactly one whole number.`, fix: 'Write one such as ["4"].' };
  }
  if (operator !== "In" && operator !== "NotIn") return undefined;
  if (values.length === 0) return { message: `${operator} has no values.`, fix: "Give at least one." };
  const impossible = values.find((value) => !isPossible(key, value));
  if (impossible === undefined) return undefined;
  const fix = suggest(impossible, LABELS.get(key)?.values ?? [], "Write a whole number.");
  return { message: `No instance has ${quote(impossible)} as its ${key}.`, fix };
}
