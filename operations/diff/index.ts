import type { Problem } from "../../constructs/core/problem";
import { acknowledge, needsAcknowledging, targetOf, type Change } from "./change";
import { readSides, type Baseline, type DiffSide } from "./sources";
import { diffStacks } from "./stacks";

/** The options of `diff`. */
export interface DiffOptions {
  /** The destructive changes to accept, each as `STACK:ADDRESS`, `STACK:*` or an address that only one stack has. */
  readonly acknowledge?: readonly string[];
}

/** What `diff` found. */
export interface DiffResult {
  /** One entry for each changed value, the worst first, with secrets masked. */
  readonly changes: readonly Change[];
  /** The `STACK:ADDRESS` of each destructive change that was not acknowledged. */
  readonly unacknowledged: readonly string[];
  /** The new fleet's warnings. */
  readonly warnings: readonly Problem[];
  /** Remarks on the comparison itself, such as an acknowledgement that named nothing. */
  readonly notes: readonly string[];
}

/** Says what a change creates, updates, replaces or destroys, offline. Throws `KeelsonError` if a side cannot be read. */
export function diff(before: Baseline, after: DiffSide, options: DiffOptions = {}): DiffResult {
  const sides = readSides(before, after);
  const { changes, notes } = acknowledge(diffStacks(sides.before, sides.after), options.acknowledge ?? []);
  const unacknowledged = [...new Set(changes.filter(needsAcknowledging).map(targetOf))];
  return { changes, unacknowledged, warnings: sides.warnings, notes };
}
