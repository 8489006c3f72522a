// Names for the nested props of `Karpenter` and `AutoModePools`, for programs that build them apart.
import type { EntryOf, ItemOf } from "../core/props";
import type { AutoModePoolsProps } from "./auto-mode/pools.construct";
import type { KarpenterProps } from "./karpenter.construct";

/** An entry of `nodePools`. */
export type NodePoolProps = EntryOf<KarpenterProps["nodePools"]>;
/** One of a pool's `requirements`. */
export type RequirementProps = ItemOf<NodePoolProps["template"]["spec"]["requirements"]>;
/** An entry of `nodeClasses`. */
export type NodeClassProps = EntryOf<KarpenterProps["nodeClasses"]>;
/** An entry of `nodeOverlays`. */
export type NodeOverlayProps = EntryOf<KarpenterProps["nodeOverlays"]>;
/** One of `policyStatements`, or of a workload role's `statements`. */
export type PolicyStatementProps = ItemOf<KarpenterProps["policyStatements"]>;
/** An entry of Auto Mode's `nodePools`. */
export type AutoModePoolProps = EntryOf<AutoModePoolsProps["nodePools"]>;
/** An entry of Auto Mode's `nodeClasses`. */
export type AutoModeClassProps = EntryOf<AutoModePoolsProps["nodeClasses"]>;
