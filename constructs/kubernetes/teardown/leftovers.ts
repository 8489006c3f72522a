/** Objects that stand for something in the cloud, which only their controller can clean up. */
export interface Leftovers {
  /** The guard's Helm release, service account and role. */
  readonly releaseName: string;
  /** Helm's error shows nothing of a failed hook but its name, so this is worded as the message. At most 63 characters. */
  readonly refusal: string;
  readonly kinds: readonly { readonly group: string; readonly resource: string }[];
  /** Counts only the objects with a finalizer that starts with one of these. Without it, all of them count. */
  readonly finalizers?: readonly string[];
  /** Where the leftovers are nodes: their label's key, so that the guard does not run on one. */
  readonly nodeLabel?: string;
  readonly defaultTimeout: string;
}

/** The image in which a guard waits for them. */
export const KUBECTL_IMAGE = "registry.k8s.io/kubectl";
