import type { AddonSettings } from "../../addons/settings";

/** The Argo Workflows that a fleet installs beside its `clusterApi`. Paths start at the cluster. */
export interface ControllerSubject {
  /** The namespace of the workflows. */
  readonly namespace: string;
  readonly argo: AddonSettings;
  /** Whether it arrives through Argo CD. */
  readonly isApplication: boolean;
}
