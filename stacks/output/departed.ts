import { readdirSync } from "node:fs";
import { join } from "node:path";
import { valueAt } from "../../constructs/core/maps";
import type { Problem } from "../../constructs/core/problem";
import { quote } from "../../constructs/core/wording";
import type { Fleet } from "../fleet/check";
import { clusterOfStack, jsonIn, type OutputFolder } from "./folder";

export const DEPARTED_STACK = {
  name: "fleet/departed-stack",
  severity: "warning",
  summary: "A stack that was synthesized before is no longer in the file, and its resources stay.",
} as const;

/** A stack that the fleet no longer makes, and that is not known to have been destroyed. */
export interface DepartedStack {
  readonly name: string;
  /** `unseen`: local, with no file here. Only the user can say that a `remote` one is empty. */
  readonly state: "local" | "unseen" | "remote";
}

/** The stacks that earlier output or local state knows. `forget` names clusters or stacks that the user has destroyed. */
export function departedStacks(
  { names, clusters }: Fleet,
  out: OutputFolder,
  forget: readonly string[] = [],
): DepartedStack[] {
  const current = new Set(names.flatMap((name) => [`${name}-infra`, `${name}-addons`]));
  for (const { name, spec } of clusters) {
    if (spec.kind === "kubernetes" || ("existing" in spec && spec.existing === true)) current.delete(`${name}-infra`);
  }
  const project = join(out.path, "..");
  const applied = filesIn(project).flatMap((file) => /^terraform\.(.+)\.tfstate$/.exec(file)?.[1] ?? []);
  const remembered = out.manifest.departedStacks ?? [];

  return [...new Set([...out.stacks, ...remembered, ...applied])].sort().flatMap((name): DepartedStack[] => {
    const cluster = clusterOfStack(name);
    if (cluster === undefined || current.has(name) || ["app", "other"].includes(out.writerOf(name))) return [];
    const isForgotten = forget.includes(name) || forget.includes(cluster);
    const json = out.stackJson(name);
    const isRemote = json ? !valueAt(json, ["terraform", "backend", "local"]) : remembered.includes(name);
    if (isRemote) return isForgotten ? [] : [{ name, state: "remote" }];
    const resources = jsonIn(join(project, `terraform.${name}.tfstate`))?.resources;
    if (Array.isArray(resources)) return resources.length > 0 ? [{ name, state: "local" }] : [];
    return json && !isForgotten ? [{ name, state: "unseen" }] : [];
  });
}

export function departureWarning({ name, state }: DepartedStack): Problem {
  const forget = state === "local" ? "" : ` If it was destroyed, run "keelson synth FILE --forget ${name}" once.`;
  return {
    rule: DEPARTED_STACK.name,
    severity: DEPARTED_STACK.severity,
    path: ["clusters", clusterOfStack(name) ?? name],
    message: `The stack ${quote(name)} has left the file. Unless it was destroyed first, its resources stay, and cost money. Its state is kept.`,
    fix: `To remove them, put the cluster back, run "cdktf destroy" on its stacks, and take it out again.${forget}`,
  };
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
