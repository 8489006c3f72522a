import type { Step } from "../steps";

/** An object that is on the cluster before any release or manifests. */
export interface EarlierObject {
  /** The API group, which is empty for the core one. */
  readonly group: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  /** What makes it, as words for a message. */
  readonly maker: string;
  /** How to keep the maker from making it. */
  readonly optOut?: string;
}

export interface OrderSubject {
  readonly steps: readonly Step[];
  /** The names of Karpenter and the add-ons on this cluster, which always come first. */
  readonly builtIn: readonly string[];
  readonly earlier: readonly EarlierObject[];
  /** Whether the cluster may hold things from before Keelson. */
  readonly existing: boolean;
}
