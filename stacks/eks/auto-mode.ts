// A fleet file's `autoMode` holds what two constructs take: the cluster's settings, and the user's pools and classes.
import * as z from "zod";
import type { NodeSource } from "../../constructs/addons/node-sources";
import { autoModeSchema, type AutoModeSpec } from "../../constructs/aws/eks/auto-mode";
import { autoModePoolsSchema, type AutoModePoolsSpec } from "../../constructs/karpenter/auto-mode/schema";

export const fleetAutoModeSchema = z.strictObject({ ...autoModeSchema.shape, ...autoModePoolsSchema.shape });

type FleetAutoMode = (AutoModePoolsSpec & Partial<AutoModeSpec>) | false | undefined;

/** The part for the cluster. */
export function clusterPart(
  autoMode: z.output<typeof fleetAutoModeSchema> | false | undefined,
): AutoModeSpec | false | undefined {
  return autoMode && { builtInPools: autoMode.builtInPools, nodeRoleArn: autoMode.nodeRoleArn };
}

/** The part for `AutoModePools`, unless there is no pool and no class. */
export function poolsPart(autoMode: FleetAutoMode): AutoModePoolsSpec | undefined {
  if (!autoMode) return undefined;
  const { builtInPools, nodeRoleArn, ...pools } = autoMode;
  return Object.keys({ ...pools.nodePools, ...pools.nodeClasses }).length > 0 ? pools : undefined;
}

export function autoModeNodeSources(autoMode: FleetAutoMode): NodeSource[] {
  if (!autoMode) return [];
  return [
    ...(autoMode.builtInPools ?? []).map(() => ({ labels: {} })),
    ...Object.values(autoMode.nodePools).map(({ template: { metadata, spec } }) => ({
      labels: metadata?.labels ?? {},
      labelledBy: spec.requirements.map(({ key }) => key),
    })),
  ];
}
