import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Problem } from "../../constructs/core/problem";
import { quote } from "../../constructs/core/wording";
import type { Fleet } from "../fleet/check";

export const DEPARTED_STACK = {
  name: "fleet/departed-stack",
  severity: "warning",
  summary: "A stack that was synthesized before is no longer in the file, and its resources stay.",
} as const;

export function clusterOfStack(stackName: string): string | undefined {
  return /^([\w-]+)-(infra|addons)$/.exec(stackName)?.[1];
}

/** Warns of stacks that earlier output or local state knows and the fleet no longer makes. */
export function departedStacks({ names, clusters }: Fleet, outdir: string): Problem[] {
  const synthesized = filesIn(join(outdir, "stacks")).filter((name) =>
    existsSync(join(outdir, "stacks", name, "cdk.tf.json")),
  );
  const current = new Set(names.flatMap((name) => [`${name}-infra`, `${name}-addons`]));
  for (const { name, spec } of clusters) {
    if (spec.kind === "kubernetes" || ("existing" in spec && spec.existing === true)) current.delete(`${name}-infra`);
  }
  const applied = filesIn(join(outdir, "..")).flatMap((file) => {
    const name = /^terraform\.(.+)\.tfstate$/.exec(file)?.[1];
    return name !== undefined && !current.has(name) && holdsResources(join(outdir, "..", file)) ? [name] : [];
  });
  return [...new Set([...synthesized, ...applied])]
    .filter((name) => clusterOfStack(name) !== undefined && !current.has(name))
    .map((name) => ({
      rule: DEPARTED_STACK.name,
      severity: DEPARTED_STACK.severity,
      path: ["clusters", clusterOfStack(name) ?? name],
      message: `The stack ${quote(name)} has left the file. Unless it was destroyed first, its resources stay, and cost money. Its state is kept.`,
      fix: 'To remove them, put the cluster back, run "cdktf destroy" on its stacks, and take it out again.',
    }));
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

function holdsResources(stateFile: string): boolean {
  try {
    return ((JSON.parse(readFileSync(stateFile, "utf8")) as { resources?: unknown[] }).resources ?? []).length > 0;
  } catch {
    return false;
  }
}
