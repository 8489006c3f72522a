import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { listFolder } from "../../core/local-folder";
import { chartSource } from "./schema";

export function isChartFolder(chart: string, folder: string): boolean {
  return chartSource(chart) === "local" && existsSync(resolve(folder, chart, "Chart.yaml"));
}

/** The templates and CRDs of a local chart, which Helm keeps in each release's record whatever they render. */
export function storedFiles(chartFolder: string): Buffer[] {
  return ["templates", "crds"].flatMap((part) =>
    listFolder(join(chartFolder, part)).files.map((file) => readFileSync(join(chartFolder, part, file))),
  );
}
