import type { Order } from "../steps";

/** An object that something other than manifests puts on the cluster. */
export interface EarlierObject {
  /** The API group, which is empty for the core one. */
  readonly group: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  /** What makes it, as words for a message. */
  readonly maker: string;
  /** The maker's key in the order, where it has one. */
  readonly key?: string;
  /** How to keep the maker from making it. */
  readonly optOut?: string;
}

export const SYSTEM_NAMESPACES: readonly EarlierObject[] = [
  "default",
  "kube-system",
  "kube-public",
  "kube-node-lease",
].map((name) => ({ group: "", kind: "Namespace", name, maker: "Kubernetes" }));

export interface OrderSubject {
  readonly order: Order;
  readonly earlier: readonly EarlierObject[];
  /** Whether the cluster may hold things from before Keelson. */
  readonly existing: boolean;
  /** The API groups that the cloud serves by itself. */
  readonly managedGroups: readonly string[];
}
