import { awaitedNames, chosenAddons } from "../../constructs/addons";
import { argoCdNamespace, deliveryOf } from "../../constructs/addons/delivery";
import { tolerationsForGroups, type ChosenAddon } from "../../constructs/addons/plan";
import { Addon } from "../../constructs/addons/addon.construct";
import { ArgoCdProject } from "../../constructs/addons/argo-cd/project.construct";
import { CheckedScope, type Dependency } from "../../constructs/terraform/component.construct";
import type { ClusterStack } from "../cluster-stack.construct";
import type { ClusterContext } from "./contents.construct";
import type { FleetCluster } from "../fleet/cluster-kind";
import { knownCluster, type ContentsSpec } from "./schema";

type Cluster = FleetCluster<ContentsSpec>;

/** Adds a cluster's add-ons. Helm's come first: Argo CD could start a webhook in the middle of their install. */
export function addAddons(stack: ClusterStack, cluster: Cluster, context: ClusterContext): Dependency[] {
  const { spec } = cluster;
  const chosen = chosenAddons(spec.addons, spec.kind);
  const scope = new CheckedScope(stack, "addons");
  const made = new Map<string, Dependency>();

  const add = (addon: ChosenAddon, argoCd?: ArgoCdProject): void => {
    const { definition } = addon;
    const { delivery, ...settings } = stack.bind(addon.settings);
    const awaited = awaitedNames(addon, chosen, spec.kind).flatMap((name) => made.get(name) ?? []);
    const props = { ...settings, definition, argoCd, dependsOn: [...(context.dependsOn ?? []), ...awaited] };
    if (context.eks === undefined) {
      const tolerations = tolerationsForGroups(stack.bind(context.taints ?? []));
      const known = { ...knownCluster(cluster), platform: spec.kind as "gke" | "kubernetes", tolerations };
      made.set(definition.name, new Addon(scope, definition.name, { ...props, cluster: known }));
      return;
    }
    const { AwsAddon } =
      require("../../constructs/addons/aws-addon.construct") as typeof import("../../constructs/addons/aws-addon.construct");
    const accountId = stack.bind(spec.accountId);
    made.set(definition.name, new AwsAddon(scope, definition.name, { ...props, cluster: context.eks, accountId }));
  };

  const byArgo = chosen.filter((addon) => deliveryOf(addon, spec.delivery) === "argo-cd");
  for (const addon of chosen.filter((one) => !byArgo.includes(one))) add(addon);
  if (byArgo.length > 0) {
    const project = new ArgoCdProject(scope, "argo-cd-project", {
      ...stack.bind({ ...spec.argoCd, namespace: argoCdNamespace(spec) }),
      repositories: byArgo.map(({ definition }) => definition.chart.repository),
      dependsOn: [...(context.dependsOn ?? []), ...made.values()],
    });
    for (const addon of byArgo) add(addon, project);
  }
  return [...made.values()];
}

export function addWorkloadRoles(stack: ClusterStack, { spec }: Cluster, { eks }: ClusterContext): Dependency[] {
  const roles = Object.entries(spec.workloadRoles);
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
