export type { Effect } from "../constructs/terraform/resource-type";
export { diff, type DiffOptions, type DiffResult } from "./diff";
export { isDestructive, type Change } from "./diff/change";
export type { Baseline, DiffSide } from "./diff/sources";
