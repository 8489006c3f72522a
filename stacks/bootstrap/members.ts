// The clusters that the bootstrap stacks serve, and what their own stacks hold.
import { AWS_PERMISSIONS } from "../../constructs/aws/terraform-cloud/policies";
import { applyWaivers, listOf, mapAt, runRules, under, type AnyMap, type Problem } from "../../constructs/core";
import { gkePermissions } from "../../constructs/gcp/gke/deploy-permissions";
import { outsideNeeds } from "../../constructs/gcp/terraform-cloud/other-projects";
import { karpenterModule } from "../../constructs/karpenter/model/module";
import {
  bootstrapSchema,
  workspaceName,
  type BootstrapSpec,
  type CloudSpec,
  type Workspaces,
} from "../../constructs/terraform/backend";
import { configurationOf } from "../../constructs/terraform/read/configuration";
import { StackReader } from "../../constructs/terraform/read/stack";
import { hasUnknown, shown } from "../../constructs/terraform/read/unknown";
import type { CheckedCluster } from "../fleet/check-cluster";
import { bootstrapRules } from "./rules";

/** A cluster with the `cloud` backend, with the defaults of `bootstrap` where it has no such key. */
export interface Candidate extends CheckedCluster {
  readonly cloud: CloudSpec & { readonly bootstrap: BootstrapSpec };
  readonly hasKey: boolean;
}

export interface Member extends Candidate {
  readonly stackNames: readonly string[];
  readonly workspaces: Workspaces;
  readonly stacks: readonly StackReader[];
  /** Such as `aws_vpc`, `data.aws_region`, `ephemeral.aws_eks_cluster_auth`, or `module.NAME` for an unknown module. */
  readonly types: ReadonlySet<string>;
}

/** Where any cluster has the key `bootstrap`, only those that have it are served. */
export function candidatesOf(clusters: readonly CheckedCluster[]): Candidate[] {
  const all = clusters.flatMap((cluster) => {
    const given = cluster.fleet.backend?.cloud;
    if (given === undefined) return [];
    const cloud = { ...given, bootstrap: given.bootstrap ?? bootstrapSchema.parse({}) };
    const fleet = { ...cluster.fleet, backend: { cloud } };
    return [{ ...cluster, fleet, cloud, hasKey: given.bootstrap !== undefined }];
  });
  return all.some(({ hasKey }) => hasKey) ? all.filter(({ hasKey }) => hasKey) : all;
}

/** What `check` could not say of a cluster without the key. */
export function checkCandidate(cluster: Candidate): Problem[] {
  if (cluster.hasKey) return [];
  const found = runRules(bootstrapRules, cluster);
  const noAccess: Problem = {
    rule: "bootstrap/no-cluster-access",
    severity: "warning",
    path: [],
    message:
      "This cluster's own stacks are not set up for its two roles, so an apply would be refused by its API server.",
    fix: 'Add "bootstrap: {}" under its "backend.cloud".',
  };
  const { spec } = cluster;
  const isShutOut = spec.kind === "eks" && !spec.existing;
  const kept = applyWaivers(found, cluster.spec.waivers).filter((problem) => found.includes(problem));
  return locatedAt(cluster, [...kept, ...(isShutOut ? [noAccess] : [])]);
}

export function memberOf(cluster: Candidate, synthesized: Readonly<Record<string, AnyMap>>): Member {
  const { cloud } = cluster;
  const stackNames = Object.keys(synthesized);
  const configurations = Object.values(synthesized).map((json) => configurationOf(json, [karpenterModule]));
  const types = configurations.flatMap(({ json, blocks }) => [
    ...[...blocks.values()].map(({ mode, type, address }) => {
      if (mode === "module") return type === "module" ? address : type;
      return mode === "data" ? `data.${type}` : type;
    }),
    ...Object.keys(mapAt(json, "ephemeral")).map((type) => `ephemeral.${type}`),
  ]);
  return {
    ...cluster,
    stackNames,
    workspaces: { ...cloud, names: stackNames.map((name) => workspaceName(name, cloud)) },
    stacks: configurations.map((configuration) => new StackReader(configuration)),
    types: new Set(types),
  };
}

/** Warns of the user's own Terraform, until the user has granted something more. */
export function checkCoverage(member: Member): Problem[] {
  const { kind } = member.spec;
  if (kind === "kubernetes") return [];
  const [key, granted] =
    kind === "eks" ? (["awsPolicies", AWS_PERMISSIONS] as const) : (["googleRoles", gkePermissions] as const);
  const { plan, apply } = member.cloud.bootstrap[key];
  const lacking = [...member.types].filter(
    (type) => /^((\w+\.)?(aws|google)_|module\.)/.test(type) && !(type in granted),
  );
  if (lacking.length === 0 || plan.length + apply.length > 0) return [];
  const message = `The roles of this cluster's runs are granted nothing for ${listOf(lacking.sort(), "and")}.`;
  const fix = `Add what those need under "backend.cloud.bootstrap.${key}".`;
  return locatedAt(member, [{ rule: "bootstrap/unknown-type", severity: "warning", path: [], message, fix }]);
}

/** Warns of what may be in another Google project, where only Terraform knows its name. */
export function checkOtherProjects(member: Member): Problem[] {
  if (member.spec.kind !== "gke") return [];
  const needs = outsideNeeds(member.stacks, member.spec.project);
  const names = new Set(
    needs.flatMap(({ project, on, delegates }) => [project, on?.name, delegates]).filter(hasUnknown),
  );
  if (names.size === 0) return [];
  const message = `The accounts of this cluster's runs are granted nothing for ${listOf(shown([...names]).map(String), "and")}, which may be in another project.`;
  const fix = "Write the name in place of the variable. If it is in the cluster's own project, nothing more is needed.";
  return locatedAt(member, [{ rule: "bootstrap/unknown-project", severity: "warning", path: [], message, fix }]);
}

function locatedAt({ name, locate }: CheckedCluster, problems: readonly Problem[]): Problem[] {
  return locate?.(problems) ?? under(["clusters", name], problems);
}
