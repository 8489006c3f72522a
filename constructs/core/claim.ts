import type { Path } from "./path";

/** A name that one cluster takes in its cloud. */
export interface Claim {
  /** What is named, such as `the IAM role`. */
  readonly what: string;
  readonly name: string;
  /** Where the name must be unique, such as an account and a region. */
  readonly scope: string;
  /** The setting that gives the name, from the cluster. */
  readonly path: Path;
}
