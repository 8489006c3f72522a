import { formatPath, type Path } from "../../constructs/core/path";
import type { IntendedDifference } from "../../stacks/fleet/settings";

/** The declarations that hold between two clusters. */
export function declaredFor(all: readonly IntendedDifference[], names: readonly string[]): IntendedDifference[] {
  return all.filter(({ clusters }) => {
    if (clusters === undefined) return true;
    const isListed = (name: string): boolean => clusters.includes(name);
    return clusters.length === 1 ? names.some(isListed) : names.every(isListed);
  });
}

/** Whether a declared path is this path or one of its parents. */
export function covers({ path: declared }: IntendedDifference, path: Path): boolean {
  const steps = [...declared.matchAll(/\[("(?:[^"\\]|\\.)*")\]|\[([^\]]*)\]|([^.[]+)/g)].map(
    ([, quoted, index, plain]) => quoted?.slice(1, -1).replace(/\\(.)/g, "$1") ?? index ?? plain ?? "",
  );
  if (steps.length === 0 || steps.length > path.length) return declared === formatPath(path);
  return steps.every((step, index) => {
    const pattern = step.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*");
    return new RegExp(`^${pattern}$`).test(String(path[index]));
  });
}
