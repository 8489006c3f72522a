// The plans of several clusters as one comment, run summary or issue.
import { count, printable } from "../../constructs/core";
import { readResult, type StackResult, type PendingWork } from "../../operations/pipeline";
import type { RunKind } from "../../operations/pipeline/project";
import { code, fenced, fit, folded, LIMIT } from "../diff/markdown";

const TITLES: Record<RunKind, string> = { deploy: "Terraform plan", review: "Terraform plan", drift: "Drift" };
/** GitHub takes 1 MiB in a run's summary, where reviewers read what they approve. */
const SUMMARY_LIMIT = 1_000_000;
const LEAST_SHARE = 1_000;

interface ReportEntry {
  readonly subject: string;
  readonly outcome: string;
  readonly text?: string;
}

export function markdownReport(work: PendingWork, purpose: RunKind): { markdown: string; isClean: boolean } {
  const byCluster = work.clusters.map((cluster): ReportEntry[] => {
    const result = readResult(cluster, work.commit);
    if (result === undefined) return [{ subject: cluster.name, outcome: "NOT PLANNED: no job left a result" }];
    const stacks = result.stacks
      .filter(({ status }) => status !== "unchanged")
      .map((stack) => {
        const isBehind = purpose === "drift" && work.records[stack.name]?.fingerprint !== stack.fingerprint;
        const outcome = `${outcomeOf(stack)}${isBehind ? " This commit is not deployed there yet." : ""}`;
        return { subject: stack.name, outcome, text: stack.status === "applied" ? undefined : stack.text };
      });
    return [...(result.failure ? [{ subject: cluster.name, outcome: "FAILED", text: result.failure }] : []), ...stacks];
  });
  const findings = byCluster.flat();
  const amount = byCluster.filter((own) => own.length > 0).length;
  const all = count(work.clusters.length, "cluster");
  const headline = amount === 0 ? "no changes" : `${amount} of ${all} to look at`;
  const room = purpose === "deploy" ? SUMMARY_LIMIT : LIMIT;

  const items = findings.map(({ subject, outcome }) => `- ${code(subject)}: ${outcome}`);
  const list = fit(items, room / 4, (rest) => `- … and ${rest} more.`).join("\n");
  const detailed = findings.filter(({ text }) => text);
  const share = Math.max(LEAST_SHARE, (room * 0.7) / detailed.length - 300);
  const blocks = detailed.map(({ subject, text = "" }) => {
    const lines = text.split("\n").map(asDiffLine);
    const kept = fit(lines, share, (rest) => `# … and ${count(rest, "more line")}, in the job's log`);
    return folded(subject, fenced("diff", kept));
  });
  const details = fit(blocks, room * 0.74, (rest) => `${rest} more are only in the jobs' logs.`);
  const parts = [`## ${TITLES[purpose]}: ${headline}`, list, ...details];
  return { markdown: `${parts.filter(Boolean).join("\n\n")}\n`, isClean: amount === 0 };
}

function outcomeOf({ status, text = "" }: StackResult): string {
  if (status === "waiting") return "NO PLAN until the stack before it is applied. It then needs its own approval.";
  return status === "applied" ? "applied." : (/^Plan: ([\w ,]+\.)$/m.exec(text)?.[1] ?? "changes.");
}

/** GitHub colours a line by its first character, and Terraform indents its signs. */
function asDiffLine(line: string): string {
  return printable(line).replace(/^( +)([-+]) /, "$2$1 ");
}
