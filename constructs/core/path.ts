/** The way from the top of a fleet file, or of a construct's props, to one value. */
export type Path = readonly (string | number)[];

const PLAIN_KEY = /^[A-Za-z0-9_$-]+$/;

/** Prints a path as `clusters.shop.tags["example.com/team"]` or `requirements[0].values`. */
export function formatPath(path: Path): string {
  return path
    .map((step, index) => {
      if (typeof step === "number") return `[${step}]`;
      if (!PLAIN_KEY.test(step)) return `[${JSON.stringify(step)}]`;
      return index === 0 ? step : `.${step}`;
    })
    .join("");
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((step, index) => step === path[index]);
}

/** A path that is joined by dots, in which `""` is the top. */
export function stepsTo(path: string): string[] {
  return path.split(".").filter(Boolean);
}
