import type { AnyMap } from "../core/maps";

/** A chart that a workflow installs into the cluster that it made. */
export interface Installation {
  /** The step is `install-` and this. */
  readonly name: string;
  /** The release's name, where it is another. */
  readonly releaseName?: string;
  readonly namespace: string;
  readonly repository: string;
  readonly chart: string;
  readonly version: string;
  readonly values: AnyMap;
  /** Whether to wait for its pods. */
  readonly wait: boolean;
  readonly timeout?: string;
}
