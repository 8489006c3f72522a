import { statSync } from "node:fs";
import { resolve } from "node:path";
import { isToken, quote, type Rule } from "../../../core";
import { chartSource } from "../schema";
import type { ReleaseSubject } from ".";

export const chartNotFound: Rule<ReleaseSubject> = {
  name: "helm/chart-not-found",
  severity: "error",
  summary: "A chart has no source, has two, or is not at its local path.",
  *check({ release: { chart, repository }, folder }) {
    if (isToken(chart)) return;
    const source = chartSource(chart);
    if (source === "repository" && repository === undefined) {
      yield {
        path: ["chart"],
        message: `Nothing says where ${quote(chart)} comes from, and a remote run has no "helm repo add".`,
        fix: 'Set "repository", or write an oci:// address, or a local path that starts with "./".',
      };
    } else if (source !== "repository" && repository !== undefined) {
      yield {
        path: ["repository"],
        message: `${quote(chart)} already says where the chart is.`,
        fix: 'Remove "repository", or write the chart\'s name alone.',
      };
    } else if (source === "local" && !isChart(resolve(folder, chart))) {
      yield {
        path: ["chart"],
        message: `${quote(chart)} is neither a folder with a Chart.yaml nor a .tgz archive.`,
        fix: "Correct the path. It starts at the fleet file's folder, or for a construct at the working directory.",
      };
    }
  },
};

function isChart(path: string): boolean {
  try {
    return statSync(path.endsWith(".tgz") ? path : resolve(path, "Chart.yaml")).isFile();
  } catch {
    return false;
  }
}
