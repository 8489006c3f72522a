import type { HelmReleaseSpec, ManifestsSpec } from "../schema";

export interface ReleaseSubject {
  /** The key or construct ID, which names the release unless `name` does. */
  readonly id: string;
  readonly release: HelmReleaseSpec;
  /** The folder that a local chart's path starts from. */
  readonly folder: string;
}

export interface ManifestsSubject {
  readonly id: string;
  readonly manifests: ManifestsSpec;
  /** The least that the cluster runs, where that is known. */
  readonly kubernetesVersion?: string;
}
