import { isCollection, parseDocument } from "yaml";
import { isMap, valueAt } from "../../constructs/core/maps";
import { formatPath, type Path } from "../../constructs/core/path";
import { secondsOf } from "../../constructs/core/fields";
import { amountOf } from "../../constructs/kubernetes/quantity";
import { admits, hasUnknown } from "../../constructs/terraform/read/unknown";
import { maskSecrets } from "../../constructs/core/masking";
import { withEllipses } from "./stack";

const LONGEST_VALUE = 200;
const DURATION_KEYS = /^(expireAfter|consolidateAfter|terminationGracePeriod|duration)$/;
const QUANTITY_MAPS = /^(limits|requests|hard|capacity|default|defaultRequest|min|max|podFixed|emptyDir)$/;

export interface Tolerance {
  /** Whether a field that only the cluster has counts. It can only where the server's defaults are known. */
  readonly additions: boolean;
  /** Whether `false`, `0` and empty values may be missing, as Go's types leave them out. */
  readonly omitsEmpty?: boolean;
}

/** Where a live value differs from the expected one, each as a line for people, with secrets masked. */
export function drift(expected: unknown, live: unknown, tolerance: Tolerance): string[] {
  const paths = differingPaths(expected, live, [], tolerance);
  if (paths.length === 0) return [];
  const [wanted, found] = [withEllipses(expected), live].map((value) =>
    maskSecrets(JSON.parse(JSON.stringify(value ?? null))),
  );
  return paths.map(
    (path) =>
      `${formatPath(path)}: ${show(valueAt(found, path))} in the cluster, ${show(valueAt(wanted, path))} in the file`,
  );
}

function differingPaths(expected: unknown, live: unknown, path: Path, tolerance: Tolerance): Path[] {
  if (typeof expected === "string" && hasUnknown(expected)) return admits(expected, live) ? [] : [path];
  if (isMap(expected) && Object.keys(expected).some(hasUnknown)) return [];
  if (expected === undefined || expected === null) {
    return !tolerance.additions || isAbsent(live, tolerance) ? [] : [path];
  }
  if (live === undefined || live === null) return isAbsent(expected, tolerance) ? [] : [path];

  // What Terraform encodes as JSON text is read from the stack as a structure.
  if (typeof expected === "object" && typeof live === "string") {
    const document = parseDocument(live);
    if (isCollection(document.contents) && document.errors.length === 0)
      return differingPaths(expected, document.toJS(), path, tolerance).length === 0 ? [] : [path];
  }

  const inside = (step: string | number): Path[] =>
    differingPaths(valueAt(expected, [step]), valueAt(live, [step]), [...path, step], tolerance);
  if (isMap(expected) && isMap(live)) return Object.keys({ ...expected, ...live }).flatMap(inside);
  if (Array.isArray(expected) && Array.isArray(live)) {
    // A controller fills in an empty list, such as an aggregated role's rules.
    if (expected.length === 0 && !tolerance.additions) return [];
    return expected.length === live.length ? [...expected.keys()].flatMap(inside) : [path];
  }
  return canonical(expected, path) === canonical(live, path) ? [] : [path];
}

function isAbsent(value: unknown, tolerance: Tolerance): boolean {
  if (value === undefined || value === null) return true;
  if (!tolerance.omitsEmpty) return false;
  if (isMap(value)) return Object.values(value).every((item) => isAbsent(item, tolerance));
  return !value || (Array.isArray(value) && value.length === 0);
}

/** The server and controllers respell amounts: `0.5` becomes `500m`, and `720h` becomes `720h0m0s`. */
function canonical(value: unknown, path: Path): unknown {
  if (DURATION_KEYS.test(String(path.at(-1))) && /^(\d+h)?(\d+m)?(\d+s)?$/.test(String(value)))
    return secondsOf(String(value));
  const amount = QUANTITY_MAPS.test(String(path.at(-2))) ? amountOf(String(value)) : undefined;
  return amount?.toPrecision(12) ?? value;
}

function show(value: unknown): string {
  if (value === undefined) return "absent";
  const text = JSON.stringify(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}
