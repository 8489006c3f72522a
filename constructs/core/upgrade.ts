// What a feature tells `keelson upgrade`.
import type { Path } from "./path";

/** One edit of a cluster's settings, to be followed by one apply. */
export interface Step {
  readonly why: string;
  /** Paths start at the feature's settings. `undefined` removes a key. */
  readonly edits: readonly (readonly [path: Path, value: string | undefined])[];
  readonly rollsNodes?: boolean;
  /** What Keelson cannot do or know at this step. */
  readonly notes?: readonly string[];
}

export function stepUnder(prefix: Path, step: Step | undefined): Step | undefined {
  return step && { ...step, edits: step.edits.map(([path, value]) => [[...prefix, ...path], value]) };
}
