import { Release } from "@cdktf/provider-helm/lib/release";
import { TerraformResource, type ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { Component, dependablesOf, type Dependency } from "../../terraform/component.construct";

/** Stands for many things in `depends_on`, so that 500 releases before 500 others take 1,000 entries and not 250,000. */
export class OrderGate extends Component {
  constructor(scope: Construct, name: readonly string[], dependsOn: readonly Dependency[]) {
    super(scope, `before-${name.join("_")}`);
    this.add(TerraformResource, "", { terraformResourceType: "terraform_data", dependsOn: dependablesOf(dependsOn) });
  }
}

/**
 * Parts what is installed on a cluster from the rest. Roles and queues wait only for the rest: they are then ready by
 * the time that their release starts, and an upgrade of a chart defers none of their data sources.
 */
export function partDependencies(
  dependsOn: readonly Dependency[] = [],
): Record<"installed" | "others", ITerraformDependable[]> {
  const all = dependablesOf(dependsOn);
  const isInstalled = (one: ITerraformDependable): boolean =>
    one instanceof Release || (one instanceof TerraformResource && one.node.scope instanceof OrderGate);
  return { installed: all.filter(isInstalled), others: all.filter((one) => !isInstalled(one)) };
}
