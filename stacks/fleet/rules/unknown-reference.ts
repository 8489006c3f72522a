import { mapLeaves, valueAt, mapValues } from "../../../constructs/core/maps";
import { startsWith, type Path } from "../../../constructs/core/problem";
import type { Finding, Rule } from "../../../constructs/core/rule";
import { argumentTable } from "../../../constructs/terraform/transform";
import { referencesIn } from "../../../constructs/terraform/read/template";
import { codeIn, partsOf, referenceOf, hasMetExpression } from "../intrinsics";
import { blocksIn, unknownReference } from "../terraform";
import { transformsIn } from "../transform";
import { hasInfraStack, type ClusterSubject } from "./subject";

const ONLY_IN_ADDONS = /^(releases|manifests|addons|workloadRoles)$/;
const CLOUD_PREFIXES: Readonly<Record<string, string>> = { eks: "aws_", gke: "google_" };
/** The first stack's blocks that there is one of. */
const SINGLE = {
  aws_eks_cluster: "cluster",
  aws_vpc: "cluster_network",
  google_container_cluster: "cluster",
  google_compute_network: "cluster_network",
};

/** Only the built stack shows which of these Keelson does write, so synth looks again. */
export function mayBeKeelsons(address: string, kind: string, role: string): boolean {
  const [, source, type = "", name = ""] = /^((?:data|ephemeral)\.)?([^.]*)\.?(.*)$/.exec(address) ?? [];
  if (type === "local") return name.includes("_");
  if (type === "module") return kind === "eks" && role === "addons" && name === "karpenter";
  const cloud = /^(aws|google)_/.exec(type)?.[0];
  if (cloud !== undefined && cloud !== CLOUD_PREFIXES[kind]) return false;
  if (source === "ephemeral.") return cloud !== undefined;
  if (!Object.hasOwn(argumentTable().types, (source ?? "") + type)) return false;
  if (source !== undefined || cloud === undefined) return true;
  const single = valueAt(SINGLE, [type]);
  return role === "infra" ? name === (single ?? name) && name.startsWith("cluster") : single === undefined;
}

export const danglingReference: Rule<ClusterSubject> = {
  name: "terraform/unknown-reference",
  severity: "error",
  summary: "An expression refers to something that its stack lacks.",
  check({ spec, fleet }) {
    const findings: Finding[] = [];
    const variables = Object.keys(fleet.variables).map((name) => `var.${name}`);
    const blocks = mapValues({ ...spec.terraform }, (own) => [...blocksIn(own).keys()]);
    const definedIn = (role: string): string[] => [...variables, ...(blocks[role] ?? [])];
    const code = [["terraform"], ...transformsIn(spec).flatMap(({ entries }) => entries.map(({ path }) => path))];
    if (spec.terraform === undefined && code.length === 1 && !hasMetExpression()) return [];
    mapLeaves(spec, (leaf, path) => {
      const isCode = code.some((prefix) => startsWith(path, prefix));
      for (const address of addressesIn(leaf, path, isCode)) {
        const isInAddons = ONLY_IN_ADDONS.test(String(path[0])) || !hasInfraStack(spec);
        const roles = /^(terraform|imports)$/.test(String(path[0]))
          ? [String(path[1])]
          : isInAddons
            ? ["addons"]
            : ["infra", "addons"];
        if (roles.some((role) => definedIn(role).includes(address) || mayBeKeelsons(address, spec.kind, role)))
          continue;
        const [role = ""] = roles;
        findings.push({ ...unknownReference(address, role, definedIn(role)), path });
      }
    });
    return findings;
  },
};

function addressesIn(leaf: unknown, path: Path, isCode: boolean): string[] {
  const parts = typeof leaf === "string" ? [referenceOf([leaf]), ...partsOf(leaf)] : [referenceOf(leaf)];
  const templates = parts.flatMap((part) =>
    typeof part === "object" && part.form === "$terraform" ? `\${${part.text}}` : [],
  );
  if (isCode) templates.push(codeIn(leaf, path));
  return templates.flatMap(referencesIn);
}
