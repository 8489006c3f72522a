import { isMap, type AnyMap } from "../../../constructs/core/maps";
import { listAt } from "../compare";

/** Labels that Karpenter or Kubernetes put on nodes, whether or not a pool asks for them. */
const WELL_KNOWN = /(^|\.)(kubernetes\.io|karpenter\.sh|k8s\.aws)\//;

/** The keys of the requirements that a node launched under the old ones may fail. */
export function narrowedKeys(before: readonly unknown[], after: readonly unknown[]): string[] {
  const [olds, freshes] = [before.filter(isMap), after.filter(isMap)];
  return [...new Set(freshes.map(({ key }) => String(key)))].filter((key) => {
    const [old = [], fresh = []] = [olds, freshes].map((all) => all.filter((requirement) => requirement.key === key));
    // A node has a label of the user's own only if the pool asked for it.
    const candidates = old.length === 0 && !WELL_KNOWN.test(key) ? [undefined] : tellingValues([...old, ...fresh]);
    return candidates.some(
      (value) => old.every((one) => allows(one, value)) && !fresh.every((one) => allows(one, value)),
    );
  });
}

/** One value from each range that these requirements tell apart. `undefined` is a missing label. */
function tellingValues(requirements: readonly AnyMap[]): (string | undefined)[] {
  const named = requirements.flatMap((requirement) => listAt(requirement, "values").map(String));
  const beside = named
    .filter((value) => /^\d+$/.test(value))
    .flatMap((value) => [-1, 1].map((step) => String(Number(value) + step)));
  return [undefined, "\0any other value", ...named, ...beside];
}

function allows(requirement: AnyMap, value: string | undefined): boolean {
  const values = listAt(requirement, "values").map(String);
  const [number, bound] = [Number(value), Number(values[0])];
  const isListed = value !== undefined && values.includes(value);
  const outcomes: AnyMap = {
    In: isListed,
    NotIn: !isListed,
    Exists: value !== undefined,
    DoesNotExist: value === undefined,
    Gt: number > bound,
    Lt: number < bound,
    Gte: number >= bound,
    Lte: number <= bound,
  };
  return outcomes[String(requirement.operator)] === true;
}
