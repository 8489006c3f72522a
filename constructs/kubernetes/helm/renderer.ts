// Renders the charts that are at hand with Helm's own program, offline, and keeps the results between runs.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { devNull, homedir } from "node:os";
import { basename, delimiter, dirname, join } from "node:path";
import {
  closure,
  getOrInsert,
  groupBy,
  hashFiles,
  hasToken,
  known,
  listFolder,
  minorsBehind,
  NOT_OF_A_CHART,
  once,
  parseJson,
  replaceFile,
  startsWith,
  valueAt,
  type AnyMap,
  type Finding,
} from "../../core";
import type { Chart, Installed } from "../installable";
import type { Capabilities, Renderer, Rendering } from "../objects/inventory";
import { BUILT_IN_KINDS, groupOf, isBuiltIn } from "../objects/kinds";
import { ASSUMED_KUBERNETES } from "./chart";
import { chartPath, chartsFolder } from "./chart-store";
import { isSchemaComplaint, readComplaint, readRendered, schemasIn, withSchemas, type PrintedObject } from "./rendered";
import { chartSource } from "./schema";
import { mayDecide, withStandIns, withTokens, type StandIn } from "./stand-ins";

type Renderable = Pick<Installed, "chart" | "key" | "name" | "namespace" | "values">;

export interface RenderLimits {
  readonly seconds: number;
  readonly outputMiB: number;
  readonly memoryMiB: number;
}

/** The catalogue's largest chart takes under a second, prints 5 MiB and needs 200 MiB. */
const RENDER_LIMITS: RenderLimits = { seconds: 30, outputMiB: 64, memoryMiB: 2048 };
/** Raise it when a cached rendering changes its form. */
const CACHE_FORMAT = 3;
const CACHE_DAYS = 14;
/** Enough for the charts that the clusters of a fleet share. */
const KEPT_IN_MEMORY = 64;
/** Helm fetches a remote `$ref` in a values schema. Nothing listens on this proxy, so no request leaves the machine. */
const CLOSED_PROXY = "127.0.0.1:0";

/** All that a rendering depends on, but for the chart's files. */
interface Job {
  readonly args: readonly string[];
  readonly values: AnyMap;
  readonly standIns: readonly StandIn[];
  /** The stand-ins in the user's own values. Any of them may change what the chart renders. */
  readonly own: readonly StandIn[];
  readonly isVersionKnown: boolean;
  /** Not for a local chart, where an edit may have left a schema that is not YAML. */
  readonly defersSchemas: boolean;
}

/** A rendering as the cache holds it. */
interface Printed extends Rendering {
  readonly objects?: readonly PrintedObject[];
}

export class HelmRenderer implements Renderer {
  private readonly helm = findProgram("helm");
  private readonly cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "keelson", "rendered");
  private readonly hashes = new Map<string, string>();
  private readonly recent = new Map<string, Rendering>();
  /** A chart that had to be stopped is not tried again for the next cluster. */
  private readonly stopped = new Map<string, Rendering>();
  private isPruned = false;

  /** `store` is the folder of pulled charts. */
  constructor(
    private readonly store: string,
    private readonly limits = RENDER_LIMITS,
  ) {}

  /** With `fresh` it runs Helm again, which shows what a chart generates anew each time. */
  render(self: Renderable, capabilities: () => Capabilities, { fresh = false } = {}): Rendering {
    const { chart } = self;
    const place = chart && chartPath(chart, this.store);
    if (!chart || !place || chart.isTransformed || hasToken([self.name, self.namespace]))
      return { unrendered: "unknown-values" };
    if (!fs.existsSync(place)) return { unrendered: "not-pulled" };
    if (this.helm === undefined) return { unrendered: "no-helm" };

    const { mayServe, ...sure } = capabilities();
    const renderWith = (apis: readonly string[]): Rendering => {
      const job = jobOf(self, chart, { ...sure, apis: [...sure.apis, ...apis] });
      return this.stopped.get(place) ?? (fresh ? this.opened(this.run(place, job), job) : this.cached(place, job));
    };
    const rendering = renderWith([]);
    // A chart may fail for want of a custom kind that the real cluster could have.
    const unsure =
      rendering.errors &&
      rendering.askedFor?.filter(
        (api) =>
          /\..*\//.test(api) &&
          !isBuiltIn(api.split("/", 2).join("/")) &&
          !api.includes("openshift") &&
          mayServe(api.replace(/\/.*/, "")),
      );
    return unsure?.length ? renderWith(unsure) : rendering;
  }

  private cached(place: string, job: Job): Rendering {
    const content = getOrInsert(this.hashes, place, () => hashOf(place));
    const file = this.fileFor([this.helm, content, job]);
    const isLasting = ({ unrendered }: Printed): boolean => !this.stopped.has(place) && unrendered !== "no-helm";
    const rendering =
      this.recent.get(file) ??
      this.opened(
        this.kept(file, () => this.run(place, job), isLasting),
        job,
      );
    this.recent.delete(file);
    this.recent.set(file, rendering);
    for (const old of [...this.recent.keys()].slice(0, -KEPT_IN_MEMORY)) this.recent.delete(old);
    return rendering;
  }

  /** A CRD's schemas are parsed when they are first read, and are then kept too, for every chart with that CRD. */
  private opened(printed: Printed, { standIns }: Job): Rendering {
    const objects = printed.objects?.map(({ packedCrd, ...one }) => {
      if (packedCrd === undefined) return one;
      const parse = (): unknown[] => withTokens(schemasIn(packedCrd), standIns);
      const schemas = once(() => this.kept(this.fileFor([packedCrd, standIns]), parse));
      return { ...one, object: withSchemas(one.object, schemas) };
    });
    return objects ? { ...printed, objects } : printed;
  }

  private fileFor(inputs: readonly unknown[]): string {
    const key = createHash("sha256").update(JSON.stringify([CACHE_FORMAT, ...inputs]));
    return join(this.cache, `${key.digest("hex")}.json`);
  }

  /** What a file of the cache holds, or else what `make` gives, which is then written there. */
  private kept<Value>(file: string, make: () => Value, isLasting = (_: Value): boolean => true): Value {
    const found = fs.existsSync(file) && parseJson(fs.readFileSync(file, "utf8"));
    if (found) return found as Value;
    const made = make();
    if (isLasting(made)) this.keep(file, made);
    return made;
  }

  private keep(file: string, value: unknown): void {
    try {
      fs.mkdirSync(this.cache, { recursive: true, mode: 0o700 });
      for (const name of this.isPruned ? [] : fs.readdirSync(this.cache)) {
        const age = Date.now() - fs.statSync(join(this.cache, name)).mtimeMs;
        if (age > CACHE_DAYS * 86_400_000) fs.rmSync(join(this.cache, name));
      }
      this.isPruned = true;
      replaceFile(file, JSON.stringify(value));
    } catch {
      // Without a cache, the next run is only slower.
    }
  }

  private run(place: string, job: Job, skipsSchema = false): Printed {
    const { stdout, stderr, status, limit } = this.template(place, job, skipsSchema);
    if (limit !== undefined) {
      const message = `Helm was stopped while it rendered this chart, because it ${limit}.`;
      const rendering = {
        errors: [{ path: ["chart"], message, fix: "Look for a loop without end in its templates." }],
      };
      // The stand-in for a number may be what made a loop too long, so the chart is not blamed.
      if (job.own.length > 0) return { unrendered: "unknown-values" };
      this.stopped.set(place, rendering);
      return rendering;
    }
    // These failures are not the chart's: a version manager's shim without a version, a Helm that is too old, or one
    // that was killed.
    if (status !== 0 && !/^Error: (?!unknown (shorthand )?flag)/m.test(stderr)) return { unrendered: "no-helm" };
    const templates = templatesOf(place);
    const looksUp = lookupsIn(templates);
    const askedFor = [...new Set([...templates.values()].flatMap(apisAskedIn))].sort();
    if (status === 0) {
      const { objects, secrets } = readRendered(stdout, looksUp, job);
      const printed = `${stdout}\n${secrets}`;
      if (!objects || job.own.some((one) => mayDecide(one, printed, objects.length)))
        return { unrendered: "unknown-values" };
      // Compressed text may hold a mark by chance.
      const marked = objects.map((one) => ({ ...one, object: withTokens(one.object, job.standIns) }));
      return { objects: marked, askedFor };
    }

    const isOfStandIn = ({ path, message }: Finding): boolean =>
      job.standIns.some((one) => startsWith(path.slice(1), one.path) || message.includes(String(one.mark)));
    const errors = readComplaint(stderr, job.values);
    if (isSchemaComplaint(stderr) && !skipsSchema) {
      const refused = errors.filter((error) => error.path[0] === "values" && !isOfStandIn(error));
      return refused.length > 0 && !stderr.includes(CLOSED_PROXY) ? { errors: refused } : this.run(place, job, true);
    }
    const failed = /[\w./-]+\/templates\/[\w./-]+/.exec(stderr)?.[0];
    const isUnsure =
      job.own.length > 0 ||
      (failed !== undefined && looksUp(failed)) ||
      (!job.isVersionKnown && stderr.includes("kubeVersion"));
    return isUnsure || errors.some(isOfStandIn) ? { unrendered: "unknown-values" } : { errors, askedFor };
  }

  private template(
    place: string,
    { args, values }: Job,
    skipsSchema: boolean,
  ): { stdout: string; stderr: string; status: number | null; limit?: string } {
    const { spawnSync } = require("node:child_process") as typeof import("node:child_process");
    const { seconds, outputMiB, memoryMiB } = this.limits;
    const helm = [
      String(this.helm?.path),
      "template",
      ...(skipsSchema ? ["--skip-schema-validation"] : []),
      ...args,
      place,
    ];
    // Helm prints nothing until all is rendered, so an endless template would use up the machine's memory before the
    // output limit stops it.
    const capped = ["/bin/sh", "-c", `ulimit -d ${memoryMiB * 1024} 2>/dev/null; exec "$@"`, "sh", ...helm];
    const [program = "", ...rest] = process.platform === "win32" ? helm : capped;
    const proxies = ["HTTP_PROXY", "HTTPS_PROXY"].map((name) => [name, `http://${CLOSED_PROXY}`]);
    const { stdout, stderr, status, error } = spawnSync(program, rest, {
      input: JSON.stringify(values),
      encoding: "utf8",
      timeout: seconds * 1000,
      killSignal: "SIGKILL",
      maxBuffer: outputMiB * 1024 * 1024,
      env: { ...process.env, ...Object.fromEntries(proxies), NO_PROXY: "", no_proxy: "", KUBECONFIG: devNull },
    });
    const limit = {
      ETIMEDOUT: `had not finished after ${seconds} s`,
      ENOBUFS: `printed over ${outputMiB} MiB`,
    }[String((error as NodeJS.ErrnoException | undefined)?.code)];
    const isOutOfMemory =
      status !== 0 && /^(fatal error|runtime): .*(out of|cannot allocate) memory/m.test(stderr ?? "");
    return {
      stdout,
      stderr: stderr ?? String(error),
      status,
      limit: isOutOfMemory ? `took over ${memoryMiB} MiB of memory` : limit,
    };
  }
}

function jobOf(
  self: Renderable,
  chart: Chart,
  { kubernetesVersion, versionSuffix = "", apis }: Omit<Capabilities, "mayServe">,
): Job {
  const version = known(kubernetesVersion) ?? ASSUMED_KUBERNETES;
  // Offline, Helm's capabilities hold only groups and versions. A chart that asks for a kind would fall back to a
  // removed API, so the kinds are passed too.
  const builtIn = BUILT_IN_KINDS.filter(({ since = "1.0" }) => minorsBehind(version, since) <= 0);
  const kinds = [...builtIn.map(({ apiVersion, kind }) => `${apiVersion}/${kind}`), ...apis];
  const { values, standIns } = withStandIns(self.values);
  // A cloud keeps the patch version current.
  const reported = `${version.split(".", 2).join(".")}.99${versionSuffix}`;
  const args = [
    ...["--namespace", self.namespace ?? "default", "--kube-version", reported, "--values", "-", "--skip-tests"],
    ...[...new Set([...kinds, ...kinds.map(groupOf)])].map((api) => `-a=${api}`),
    ...(chart.skipCrds ? [] : ["--include-crds"]),
    self.name ?? String(self.key),
  ];
  const own = standIns.filter(({ path }) => valueAt(chart.ownValues, path) !== undefined);
  const defersSchemas = chartSource(chart.chart) !== "local";
  return { args, values, standIns, own, isVersionKnown: version === kubernetesVersion, defersSchemas };
}

/** Finds a program on the PATH, with a stamp that changes when the program does. */
function findProgram(name: string): { path: string; changed: number } | undefined {
  for (const folder of (process.env.PATH ?? "").split(delimiter).filter(Boolean)) {
    const path = join(folder, process.platform === "win32" ? `${name}.exe` : name);
    if (fs.existsSync(path) && fs.statSync(path).isFile()) return { path, changed: fs.statSync(path).mtimeMs };
  }
  return undefined;
}

function filesOf(place: string): { folder: string; files: string[] } {
  if (fs.statSync(place).isFile()) return { folder: dirname(place), files: [basename(place)] };
  return { folder: place, files: listFolder(place, (name) => NOT_OF_A_CHART.test(name)).files };
}

function hashOf(place: string): string {
  const { folder, files } = filesOf(place);
  return hashFiles(folder, files);
}

/** The text of a chart's templates by their paths. An archive counts as one. */
function templatesOf(place: string): Map<string, string> {
  const { folder, files } = filesOf(place);
  const { gunzipSync } = require("node:zlib") as typeof import("node:zlib");
  const read = (file: string): string => {
    const bytes = fs.readFileSync(join(folder, file));
    try {
      return (file.endsWith(".tgz") ? gunzipSync(bytes) : bytes).toString();
    } catch {
      // Helm reports a damaged archive.
      return "";
    }
  };
  return new Map(files.filter((file) => /(^|\/)templates\/|\.tgz$/.test(file)).map((file) => [file, read(file)]));
}

/**
 * Returns a test of whether a template, by Helm's name for it, calls `lookup` directly or through an include. Offline,
 * `lookup` finds nothing. For a template inside an archive, all of the archives are searched.
 */
function lookupsIn(templates: ReadonlyMap<string, string>): (name: string) => boolean {
  const LOOKUP = /\blookup +["$(.]/;
  if (![...templates.values()].some((text) => LOOKUP.test(text))) return () => false;
  const parts = [...templates.values()].flatMap((text) => text.split(/\{\{-?\s*define +"/).slice(1));
  const defined = groupBy(parts, (part) => part.slice(0, part.indexOf('"')));
  const archives = [...templates].flatMap(([file, text]) => (file.endsWith(".tgz") ? text : []));
  const includedBy = (text: string): string[] =>
    [...text.matchAll(/\b(?:include|template) +"([^"]+)"/g)].flatMap(([, name = ""]) => defined.get(name) ?? []);
  const answers = new Map<string, boolean>();
  return (name) =>
    getOrInsert(answers, name, () => {
      const own = templates.get(name.slice(name.indexOf("/") + 1));
      return [...closure(own === undefined ? archives : [own], includedBy)].some((text) => LOOKUP.test(text));
    });
}

function apisAskedIn(template: string): string[] {
  return [...template.matchAll(/APIVersions\.Has +"([\w./-]+)"/g)].map(([, api = ""]) => api);
}

/** For the charts that were pulled for the fleet in a folder, and for local ones. */
export function rendererFor(fleetFolder: string): HelmRenderer {
  return new HelmRenderer(chartsFolder(fleetFolder));
}
