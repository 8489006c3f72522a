export type { Effect } from "../constructs/terraform/resource-type";
export type { ClusterOutline, InstalledOutline, NetworkOutline } from "../stacks/outline";
export {
  capacity,
  type CapacityOptions,
  type CapacityResult,
  type ClusterCost,
  type PriceOptions,
  type WorkloadVerdict,
} from "./capacity";
export type { CapacityChange } from "./capacity/changes";
export type { ClusterPacking, PackedNodes, PackedPods, Packing, UnplacedPods, Utilization } from "./capacity/packing";
export type { LaunchableType, PoolCapacity } from "./capacity/pools";
export { diff, type DiffOptions, type DiffResult } from "./diff";
export { isDestructive, type Change } from "./diff/change";
export type { FleetEdit } from "./diff/keys";
export type { Baseline, DiffSide } from "./diff/sides";
export { importPaths, type Imported } from "./import";
export type { Access, ChosenContext } from "./live/connect";
export { migrate, type MigrateOptions, type MigrateResult, type Removal, type UnmigratedResource } from "./migrate";
export type { Addition, Move } from "./migrate/reconcile";
export type { SecretVariable } from "./migrate/secrets";
export { parity, type ParityDifference, type ParityOptions, type ParityResult } from "./parity";
export { preflight, type PreflightOptions, type PreflightResult } from "./preflight";
export { pull, type PulledChart, type PullOptions, type PullResult } from "./pull";
export { recover, type RecoveredStack, type RecoverOptions, type RecoverResult, type StackRepair } from "./recover";
export { report, type ClusterReport, type FleetReport } from "./report";
export { reportPage } from "./report/html";
export { show, type ShownCluster } from "./show";
export {
  lookUpPins,
  upgrade,
  type UpgradeTarget,
  type UpgradeEdit,
  type UpgradeOptions,
  type UpgradeResult,
  type UpgradeStep,
} from "./upgrade";
export {
  verify,
  verifyFleet,
  type CommonVerifyOptions,
  type FleetVerifyResult,
  type UnreachedCluster,
  type VerifyOptions,
  type VerifyResult,
} from "./verify";
export type { DriftRepair } from "./verify/repair";
export type { VerifyFinding, Status } from "./verify/finding";
export type { DrillResult } from "./verify/drills/drill";
export type { InterruptionResult } from "./verify/drills/interruption";
export type { ScaleResult } from "./verify/drills/scale";
