// Files of other projects, which are never committed. Tests that lack them are skipped, and say which.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { parse } from "yaml";

/** A path in the folder of upstream's CRDs, values and policies, such as `crds/karpenter-1.14.1`. */
export const upstreamPath = (part = "") =>
  resolve(process.env.KEELSON_UPSTREAM || "/KEELSON_UPSTREAM-is-not-set", part);

/** A path in the folder of whole charts and modules, such as `charts/karpenter-1.14.1`. */
export const sourcePath = (part = "") => resolve(process.env.KEELSON_SOURCES || "/KEELSON_SOURCES-is-not-set", part);

/** A controller's executable, such as `karpenter-1.14.0`. */
export const controllerPath = (name: string) =>
  resolve(process.env.KEELSON_CONTROLLERS || "/KEELSON_CONTROLLERS-is-not-set", name);

/** The fleet file from which `keelson pull` fills KEELSON_SOURCES/charts. */
export const CHART_LIST = resolve(__dirname, "../sources/charts.yaml");

const clusters: { releases: object }[] = Object.values(parse(readFileSync(CHART_LIST, "utf8")).clusters);
export const LISTED_CHARTS: { repository: string; chart: string; version: string }[] = clusters.flatMap(
  ({ releases }) => Object.values(releases),
);
const isListed = (part: string) => LISTED_CHARTS.some(({ chart, version }) => part === `charts/${chart}-${version}`);

export interface Needs {
  /** Paths in KEELSON_UPSTREAM, or `true` for the folder itself. */
  upstream?: true | string[];
  /** Paths in KEELSON_SOURCES, such as `charts/karpenter-1.14.1` and `modules/eks-21_19_0`. */
  sources?: string[];
  /** Executables in KEELSON_CONTROLLERS. */
  controllers?: string[];
}

/** `describe` and `test`, skipped under a name that says what is lacking: `needs({ upstream: true }).test(…)`. */
export function needs({ upstream = [], sources = [], controllers = [] }: Needs) {
  const unlisted = sources.find((part) => part.startsWith("charts/") && !isListed(part));
  if (unlisted) throw new Error(`No contributor would have ${unlisted}. Add it to ${CHART_LIST}.`);

  const lacking = [
    ...(upstream === true ? [""] : upstream)
      .filter((part) => !existsSync(upstreamPath(part)))
      .map((part) => `KEELSON_UPSTREAM/${part}`),
    ...sources.filter((part) => !existsSync(sourcePath(part))).map((part) => `KEELSON_SOURCES/${part}`),
    ...controllers.filter((name) => !existsSync(controllerPath(name))).map((name) => `KEELSON_CONTROLLERS/${name}`),
  ];
  const met = lacking.length === 0;
  const named = (name: string) => (met ? name : `${name} (skipped: lacks ${lacking.join(", ")})`);
  return {
    met,
    describe: (name: string, body: () => void) => (met ? describe : describe.skip)(named(name), body),
    test: (name: string, body: () => Promise<unknown>) => (met ? test : test.skip)(named(name), body),
    concurrent: (name: string, body: () => Promise<unknown>) => (met ? test.concurrent : test.skip)(named(name), body),
  };
}
