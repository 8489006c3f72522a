import { isToken, type Rule } from "../../../core";
import { chartSource } from "../schema";
import type { ReleaseSubject } from ".";

export const unpinnedChart: Rule<ReleaseSubject> = {
  name: "helm/unpinned-chart",
  severity: "error",
  summary: "A chart from a repository has no version, so two applies could install different things.",
  *check({ release: { chart, version } }) {
    const source = chartSource(chart);
    if (version !== undefined || isToken(chart) || source === "local" || source === "archive") return;
    if (/:[^/]+$/.test(chart)) return;
    yield {
      path: ["version"],
      message: "Without a version, Helm installs whichever is newest on the day.",
      fix: 'Set "version" to the chart\'s exact version.',
    };
  },
};
