import { resolve } from "node:path";
import { copyIssues, type Rule } from "../../../core";
import { isChartFolder } from "../chart";
import type { ReleaseSubject } from ".";

export const uncopyableChart: Rule<ReleaseSubject> = {
  name: "helm/uncopyable-chart",
  severity: "error",
  summary: "A local chart holds the project itself, a link to nothing, or a file that may not be read.",
  check: ({ release: { chart }, folder }) =>
    isChartFolder(chart, folder)
      ? copyIssues(resolve(folder, chart), folder).map((issue) => ({ ...issue, path: ["chart"] }))
      : [],
};
