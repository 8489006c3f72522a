// The folder that `keelson pull` fills. Each chart is in NAME-VERSION/, as `helm pull --untar` gives it.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { hasToken, shortHash } from "../../core";
import type { Chart } from "../installable";
import { chartSource } from "./schema";

/** The suffix of the file beside a chart's folder that records its source. Two repositories may each have a `redis` 1.0.0. */
export const SOURCE_SUFFIX = ".source";

export function chartsFolder(fleetFolder: string): string {
  return resolve(process.env.KEELSON_CHARTS || join(fleetFolder, ".keelson", "charts"));
}

/** A chart's whole address, without its version. */
export function chartUrl({ chart, repository }: Chart): string {
  return repository === undefined ? chart : `${repository.replace(/\/+$/, "")}/${chart}`;
}

/** Where a chart is, or where `pull` would put it. It is `undefined` where only Terraform knows which chart is meant. */
export function chartPath(chart: Chart, store: string): string | undefined {
  const address = chartUrl(chart);
  if (hasToken([address, chart.version])) return undefined;
  if (chartSource(chart.chart) === "local") return chart.chart;
  const name = address.replace(/[?#].*/, "").replace(/^.*\/|\.tgz$/g, "");
  const exact = [name, chart.version ?? []].flat().join("-");
  const plain = join(store, exact.replace(/[^\w.+-]+|^\./g, "_"));
  const source = plain + SOURCE_SUFFIX;
  const isIts = existsSync(source) ? readFileSync(source, "utf8").trim() === sourceLine(chart) : true;
  const other = `${plain}-${shortHash(sourceLine(chart))}`;
  return isIts && !existsSync(other) ? plain : other;
}

/** A chart's URL and version, without the login or the signature that a URL may hold. */
export function sourceLine(chart: Chart): string {
  return [chartUrl(chart).replace(/(?<=:\/\/)[^/]*@|\?.*/g, ""), chart.version ?? []].flat().join(" ");
}
