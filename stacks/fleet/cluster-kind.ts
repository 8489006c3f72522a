import type * as z from "zod";
import type { Prices } from "../../constructs/aws/prices";
import { valueAt, type AnyMap, type Claim, type PlannedStep, type Problem } from "../../constructs/core";
import type { Platform, ResolvedCluster } from "../../constructs/kubernetes/cluster";
import type { TerraformSource } from "../../constructs/terraform/hcl/parse";
import { hasInfraStack } from "./rules/subject";
import type { FleetSettings } from "./settings";

/** One cluster of a fleet, after profiles and defaults. */
export interface FleetCluster<Spec> {
  /** The cluster's key in the file. It is its real name and names its stacks, unless `spec` says otherwise. */
  readonly name: string;
  readonly spec: Spec;
  readonly fleet: FleetSettings;
  /** The folder that local paths start from. */
  readonly folder: string;
  /** By the role of a stack, the .tf files whose blocks are under `terraform` in `spec`. */
  readonly terraformFiles?: Readonly<Record<string, readonly TerraformSource[]>>;
  /** Gives problems whose paths start at this cluster their whole path, file and line. */
  readonly locate?: (problems: readonly Problem[]) => Problem[];
}

/** Its `spec` has the settings that follow from its contents. */
export interface ResolvedFleetCluster<Spec, Kind extends Platform = Platform> extends FleetCluster<Spec> {
  readonly resolved: ResolvedCluster<Kind>;
}

/** Whether Terraform Cloud runs this cluster's plans. */
export function runsRemotely({ fleet }: FleetCluster<unknown>): boolean {
  return fleet.backend?.cloud !== undefined;
}

/** A cluster's name in its cloud. */
export function realName({ name, spec }: Pick<FleetCluster<unknown>, "name" | "spec">): string {
  const own = valueAt(spec, ["name"]);
  return typeof own === "string" ? own : name;
}

/** What the names of a cluster's stacks start with. `spec` may be as it is written. */
export function stackPrefixOf({ name, spec }: Pick<FleetCluster<unknown>, "name" | "spec">): string {
  return String(valueAt(spec, ["stackName"]) ?? name);
}

/** A cluster's stacks, in the order in which they deploy. */
export function stackNamesOf(
  cluster: Pick<FleetCluster<{ kind: string; existing?: boolean; retired?: boolean }>, "name" | "spec">,
): string[] {
  const roles = hasInfraStack(cluster.spec) ? ["infra", "addons"] : ["addons"];
  return (cluster.spec.retired ? roles.reverse() : roles).map((role) => `${stackPrefixOf(cluster)}-${role}`);
}

/** How one `kind` of cluster is checked. */
export interface ClusterKind<Spec> {
  /** The schema of a cluster's name. */
  readonly name: z.ZodType<string>;
  /** The schema for these settings, which may depend on them, as it does on `existing`. */
  schema(settings: AnyMap): z.ZodType<Spec>;
  /** What `$cluster` can name: text where the settings give it, and `undefined` where the stack does. */
  facts(setting: (key: string) => string | undefined): Readonly<Record<string, string | undefined>>;
  /** Derives all that follows from the settings. Its rules, its stacks and every command read the result. */
  resolve(cluster: FleetCluster<Spec>, prices?: Prices): ResolvedFleetCluster<Spec>;
  /** The rules on keys that only a fleet file has. Paths start at the cluster. */
  check?(cluster: FleetCluster<Spec>): Problem[];
  /** The next step of an upgrade. `next` is the minor version to move to, and is absent once the control plane is there. */
  upgradeStep?(cluster: FleetCluster<Spec>, next?: string): PlannedStep | undefined;
  /** The names that this cluster takes in its cloud, which no other cluster of the fleet may take. */
  claims?(cluster: FleetCluster<Spec>): Claim[];
}
