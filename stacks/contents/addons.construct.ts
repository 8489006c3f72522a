import { argoCdNamespace, deliveryOf } from "../../constructs/addons/delivery";
import type { ChosenAddon } from "../../constructs/addons/plan";
import { Addon } from "../../constructs/addons/addon.construct";
import { ArgoCdProject } from "../../constructs/addons/argo-cd/project.construct";
import { CheckedScope, type Dependency } from "../../constructs/terraform/component.construct";
import type { ClusterStack } from "../cluster-stack.construct";
import type { ClusterContext } from "./contents.construct";
import { realName, type FleetCluster } from "../fleet/cluster-kind";
import type { ContentsSpec } from "./schema";
import type { IGkeCluster } from "../../constructs/gcp/gke/cluster-ref.construct";

type Cluster = FleetCluster<ContentsSpec>;

/** Gives the function that adds one of a cluster's add-ons, by its name. */
export function addonAdder(
  stack: ClusterStack,
  cluster: Cluster,
  context: ClusterContext,
  chosen: readonly ChosenAddon[],
): (name: string, dependsOn: readonly Dependency[]) => Dependency {
  const { spec } = cluster;
  const scope = new CheckedScope(stack, "addons");
  const byArgo = chosen.filter((addon) => deliveryOf(addon, spec.delivery) === "argo-cd");
  const addons = chosen.map(({ definition }) => definition.name);
  let project: ArgoCdProject | undefined;

  const projectAfter = (dependsOn: readonly Dependency[]): ArgoCdProject =>
    (project ??= new ArgoCdProject(scope, "argo-cd-project", {
      ...stack.bind({ ...spec.argoCd, namespace: argoCdNamespace(spec) }),
      repositories: byArgo.map(({ definition }) => definition.chart.repository),
      dependsOn,
    }));

  return (name, dependsOn) => {
    const addon = chosen.find(({ definition }) => definition.name === name) as ChosenAddon;
    const { definition } = addon;
    const { delivery, ...settings } = stack.bind(addon.settings);
    const argoCd = byArgo.includes(addon) ? projectAfter(dependsOn) : undefined;
    const props = { ...settings, definition, argoCd, dependsOn };
    if (context.gke) {
      const { GkeAddon } =
        require("../../constructs/addons/gke-addon.construct") as typeof import("../../constructs/addons/gke-addon.construct");
      return new GkeAddon(scope, name, { ...props, cluster: context.gke });
    }
    if (context.eks === undefined) {
      return new Addon(scope, name, { ...props, cluster: { name: realName(cluster) } });
    }
    const { AwsAddon } =
      require("../../constructs/addons/aws-addon.construct") as typeof import("../../constructs/addons/aws-addon.construct");
    return new AwsAddon(scope, name, { ...props, cluster: context.eks, accountId: stack.bind(spec.accountId), addons });
  };
}

export function addWorkloadRoles(stack: ClusterStack, { spec }: Cluster, { eks, gke }: ClusterContext): Dependency[] {
  const roles = Object.entries(spec.workloadRoles);
  if (gke && roles.length > 0) return addGkeWorkloadRoles(stack, spec, gke);
  if (eks === undefined || roles.length === 0) return [];
  const { WorkloadRole } =
    require("../../constructs/addons/workload-roles/workload-role.construct") as typeof import("../../constructs/addons/workload-roles/workload-role.construct");
  const scope = new CheckedScope(stack, "workload-roles");
  return roles.map(([name, settings]) => {
    const role = new WorkloadRole(scope, name, { ...stack.bind(settings), cluster: eks });
    stack.addOutput(`workload_role_arn_${name}`, `The role of the workload ${name}`, role.roleArn);
    return role;
  });
}

function addGkeWorkloadRoles(stack: ClusterStack, spec: ContentsSpec, cluster: IGkeCluster): Dependency[] {
  const { GkeWorkloadRole } =
    require("../../constructs/addons/workload-roles/gke-workload-role.construct") as typeof import("../../constructs/addons/workload-roles/gke-workload-role.construct");
  const scope = new CheckedScope(stack, "workload-roles");
  return Object.entries(spec.workloadRoles).map(([name, { statements, policyArns, ...settings }]) => {
    const role = new GkeWorkloadRole(scope, name, { ...stack.bind(settings), cluster });
    stack.addOutput(
      `workload_service_account_${name}`,
      `The Google service account of the workload ${name}`,
      role.googleServiceAccount,
    );
    return role;
  });
}
