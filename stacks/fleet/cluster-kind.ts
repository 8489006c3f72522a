import type * as z from "zod";
import { valueAt, type AnyMap } from "../../constructs/core/maps";
import type { Problem } from "../../constructs/core/problem";
import type { Claim } from "../../constructs/core/claim";
import type { FleetSettings } from "./settings";
import type { Step } from "../../constructs/core/upgrade";
import type { Rule } from "../../constructs/core/rule";

/** One cluster of a fleet, after profiles and defaults. */
export interface FleetCluster<Spec> {
  /** The cluster's key in the file, which names its stacks. It is its real name too, unless `spec` has one. */
  readonly name: string;
  readonly spec: Spec;
  readonly fleet: FleetSettings;
  /** The folder that local paths start from. */
  readonly folder: string;
  /** Gives problems whose paths start at this cluster their whole path, file and line. */
  readonly locate?: (problems: readonly Problem[]) => Problem[];
}

/** A cluster's name in its cloud. */
export function realName({ name, spec }: Pick<FleetCluster<unknown>, "name" | "spec">): string {
  const own = valueAt(spec, ["name"]);
  return typeof own === "string" ? own : name;
}

/** How one `kind` of cluster is checked. */
export interface ClusterKind<Spec> {
  /** The schema of a cluster's name. */
  readonly name: z.ZodType<string>;
  /** The schema for these settings, which may depend on them, as it does on `existing`. */
  schema(settings: AnyMap): z.ZodType<Spec>;
  /** What `$cluster` can name: text where the settings give it, and `undefined` where the stack does. */
  facts(setting: (key: string) => string | undefined): Readonly<Record<string, string | undefined>>;
  /** The cluster with the settings that follow from its contents. Its rules and its stacks both see this one. */
  withImplied?(cluster: FleetCluster<Spec>): FleetCluster<Spec>;
  /** Runs the rules. Paths start at the cluster. */
  check(cluster: FleetCluster<Spec>): Problem[];
  /** The rules for a cluster with `production: true`. */
  productionRules?(): readonly Rule<Spec>[];
  /** The next step of an upgrade. `next` is the minor version to move to, and is absent once the control plane is there. */
  upgradeStep?(cluster: FleetCluster<Spec>, next?: string): Step | undefined;
  /** The names that this cluster takes in its cloud, which no other cluster of the fleet may take. */
  claims?(cluster: FleetCluster<Spec>): Claim[];
}
