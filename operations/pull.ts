// `keelson pull`: downloads a fleet's charts with Helm, so that `check`, `diff` and `capacity` can render them offline.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import {
  attempt,
  createFile,
  groupBy,
  hasToken,
  inScratchFolder,
  isError,
  KeelsonError,
  MASK,
  valueAt,
  type Path,
  type Problem,
} from "../constructs/core";
import {
  chartPath,
  chartsFolder,
  chartUrl,
  SOURCE_SUFFIX,
  sourceLine,
} from "../constructs/kubernetes/helm/chart-store";
import type { Chart } from "../constructs/kubernetes/installable";
import { checkFleetWithErrors, isMalformed } from "../stacks/fleet/check";
import type { CheckedCluster } from "../stacks/fleet/check-cluster";
import { partsOf } from "../stacks/fleet/intrinsics";
import { ecrRegionOf, type Login } from "../stacks/fleet/registries";
import { readFleetFile, type FleetSource } from "../stacks/fleet/source";
import { resolveFleetCluster } from "../stacks/kinds";
import { readFleetAt } from "./diff/base";
import { Commit } from "./diff/git";
import { complaint, runProgram } from "./live/program";

/** The options of `pull`. */
export interface PullOptions {
  /** A git commit, branch or tag whose version of the fleet is pulled for too, so that `diff --base` has both sides. */
  readonly base?: string;
  /** Called after each chart. */
  readonly onProgress?: (chart: PulledChart, done: number, total: number) => void;
  readonly signal?: AbortSignal;
}

export interface PulledChart {
  /** Its address and version. */
  readonly chart: string;
  readonly folder: string;
  readonly status: "pulled" | "present" | "failed";
}

/** What `pull` did. */
export interface PullResult {
  /** The folder of all charts. */
  readonly folder: string;
  readonly charts: readonly PulledChart[];
  /** An error for each chart that could not be had, at the key that names it. */
  readonly problems: readonly Problem[];
}

interface Wanted {
  readonly chart: Chart;
  readonly cluster: CheckedCluster;
  readonly path: Path;
  readonly isOfBase: boolean;
}

const PURPOSE = { area: "pull", to: "download charts" };
const SIDE_BY_SIDE = 4;
/** To Helm, `1.2` is a range too. */
const EXACT_VERSION = /^v?\d+\.\d+\.\d+([-+]\S+)?$/;

/** Downloads the charts that the folder lacks. Throws `KeelsonError` if the fleet cannot be read. */
export async function pull(file: string, { base, onProgress, signal }: PullOptions = {}): Promise<PullResult> {
  const folder = chartsFolder(dirname(file));
  const all = [
    ...wantedBy(clustersIn(readFleetFile(file)), false),
    ...(base === undefined ? [] : wantedBy(clustersAt(file, base), true)),
  ];
  const wanted = [...groupBy(all, ({ chart }) => sourceLine(chart)).values()].map(([first]) => first);

  const scratch = fs.mkdtempSync(join(tmpdir(), "keelson-pull-"));
  const [charts, problems]: [PulledChart[], Problem[]] = [[], []];
  const limit = pLimit(SIDE_BY_SIDE);
  const pullOne = async (one: Wanted, index: number): Promise<void> => {
    const place = (): string => String(chartPath(one.chart, folder));
    // A range may mean a newer chart today.
    const isPresent = fs.existsSync(place()) && EXACT_VERSION.test(one.chart.version ?? "0.0.0");
    const failure = isPresent ? undefined : await download(one, folder, join(scratch, String(index)), signal);
    if (failure) problems.push(...(one.cluster.locate?.([failure]) ?? [failure]));
    const pulled: PulledChart = {
      chart: sourceLine(one.chart),
      folder: place(),
      status: failure ? "failed" : isPresent ? "present" : "pulled",
    };
    charts.push(pulled);
    onProgress?.(pulled, charts.length, wanted.length);
  };
  const results = await Promise.allSettled(wanted.map((one, index) => limit(() => pullOne(one, index))));
  fs.rmSync(scratch, { recursive: true, force: true });
  for (const result of results) if (result.status === "rejected") throw result.reason;
  return { folder, charts: charts.sort((a, b) => a.chart.localeCompare(b.chart, "en")), problems };
}

/** Only malformed settings stop `pull`. The errors of rules are left to `check`, which needs the charts first. */
function clustersIn(source: FleetSource): readonly CheckedCluster[] {
  const { fleet, problems } = checkFleetWithErrors(source);
  const malformed = problems.filter((problem) => isError(problem) && isMalformed(problem));
  if (fleet === undefined || malformed.length > 0) throw new KeelsonError(problems);
  return fleet.clusters;
}

function wantedBy(clusters: readonly CheckedCluster[], isOfBase: boolean): Wanted[] {
  return clusters.flatMap((cluster) =>
    resolveFleetCluster(cluster).resolved.installed.flatMap(({ chart, path }) => {
      const isRemote = chart && chartUrl(chart).includes("://") && !hasToken([chartUrl(chart), chart.version]);
      return isRemote ? { chart, cluster, path, isOfBase } : [];
    }),
  );
}

/** A base without this fleet, or with a broken one, needs no charts. */
function clustersAt(file: string, ref: string): readonly CheckedCluster[] {
  return inScratchFolder("pull", (scratch) => {
    const { commit, path } = Commit.holding(file, ref, scratch);
    return attempt(() => clustersIn(readFleetAt(commit, path))).result ?? [];
  });
}

/** The chart appears whole or not at all. */
async function download(
  { chart, cluster, path, isOfBase }: Wanted,
  folder: string,
  scratch: string,
  signal?: AbortSignal,
): Promise<Problem | undefined> {
  fs.mkdirSync(folder, { recursive: true });
  const unpacked = fs.mkdtempSync(join(folder, ".pulling-"));
  try {
    const login = await loginFor(chartUrl(chart), cluster, signal);
    const { reference, env } = await referenceTo(chart, login, scratch);
    const version = chart.version === undefined ? [] : [`--version=${chart.version}`];
    const args = ["pull", ...version, "--untar", `--untardir=${unpacked}`, ...reference];
    const { ok, stderr } = await runProgram("helm", args, PURPOSE, { env, signal });
    const name = fs.readdirSync(unpacked).find((entry) => fs.existsSync(join(unpacked, entry, "Chart.yaml")));
    if (!ok || name === undefined) {
      const words = login ? stderr.replaceAll(login.password, MASK) : stderr;
      const fix = 'Check its name and version, "mirrors.charts", and the login under "registries".';
      const [problem] = complaint("pull/failed", `Helm could not download ${sourceLine(chart)}`, words, fix).problems;
      return { ...(problem as Problem), path, severity: isOfBase ? "warning" : "error" };
    }
    const place = String(chartPath(chart, folder));
    fs.rmSync(place, { recursive: true, force: true });
    fs.writeFileSync(place + SOURCE_SUFFIX, `${sourceLine(chart)}\n`);
    fs.renameSync(join(unpacked, name), place);
    return undefined;
  } finally {
    fs.rmSync(unpacked, { recursive: true, force: true });
  }
}

interface Credentials {
  readonly username: string;
  readonly password: string;
}

/** The fleet's login for a URL's host. Without one, Helm uses its own logins. */
async function loginFor(
  url: string,
  { spec, fleet }: CheckedCluster,
  signal?: AbortSignal,
): Promise<Credentials | undefined> {
  const host = url.split("/")[2] ?? "";
  const region = ecrRegionOf(host);
  // As at the apply, ECR needs no entry on EKS.
  const implied = spec.kind === "eks" && region ? {} : undefined;
  const login = (valueAt(spec.registries, [host]) ?? implied) as Login | undefined;
  if (login === undefined) return undefined;
  if (login.password !== undefined) {
    // Terraform takes its variables from the same place.
    const textOf = (text = ""): string | undefined => {
      const parts = partsOf(text).map((part) => {
        if (typeof part === "string") return part;
        return part.form === "$variable"
          ? process.env[`TF_VAR_${part.text}`] || fleet.variables[part.text]?.default
          : undefined;
      });
      return parts.includes(undefined) ? undefined : parts.join("");
    };
    const [username, password] = [textOf(login.username), textOf(login.password)];
    return username === undefined || password === undefined ? undefined : { username, password };
  }
  const account = login.serviceAccount === undefined ? [] : [`--impersonate-service-account=${login.serviceAccount}`];
  const [username, program, ...args] = region
    ? ["AWS", "aws", "ecr", "get-login-password", `--region=${region}`]
    : ["oauth2accesstoken", "gcloud", "auth", "print-access-token", ...account];
  const token = await runProgram(String(program), args, PURPOSE, { signal }).catch(() => undefined);
  return token?.ok ? { username: String(username), password: token.stdout.trim() } : undefined;
}

/** A login reaches Helm in a file, since every user of the machine can read a command line. */
async function referenceTo(
  chart: Chart,
  login: Credentials | undefined,
  scratch: string,
): Promise<{ reference: string[]; env: NodeJS.ProcessEnv }> {
  const [url, { repository }] = [chartUrl(chart), chart];
  const isOci = url.startsWith("oci://");
  if (login === undefined) {
    const reference = isOci || repository === undefined ? [url] : [`--repo=${repository}`, "--", chart.chart];
    return { reference, env: {} };
  }
  const file = join(scratch, "login");
  if (isOci) {
    const auth = Buffer.from(`${login.username}:${login.password}`).toString("base64");
    createFile(file, JSON.stringify({ auths: { [url.split("/")[2] ?? ""]: { auth } } }), 0o600);
    return { reference: [url], env: { HELM_REGISTRY_CONFIG: file } };
  }
  const env = { HELM_REPOSITORY_CONFIG: file, HELM_REPOSITORY_CACHE: scratch };
  createFile(file, JSON.stringify({ repositories: [{ name: "fleet", url: repository ?? url, ...login }] }), 0o600);
  if (repository === undefined) {
    // For an archive's URL, Helm uses the login of the repository whose cached index lists that URL.
    const entries = { archive: [{ name: "archive", version: "0.0.0", urls: [url] }] };
    createFile(join(scratch, "fleet-index.yaml"), JSON.stringify({ apiVersion: "v1", entries }), 0o600);
    return { reference: [url], env };
  }
  const { ok } = await runProgram("helm", ["repo", "update", "fleet"], PURPOSE, { env });
  // Asking again without the login gives the server's own answer to report.
  if (!ok) return referenceTo(chart, undefined, scratch);
  return { reference: [`fleet/${chart.chart}`], env };
}
