import type { EksFacts } from "../../aws/eks/facts";
import type { ResolvedCluster } from "../../kubernetes/cluster";
import type { KarpenterSpec } from "../schema";

export interface KarpenterSubject {
  readonly karpenter: KarpenterSpec;
  readonly cluster: EksFacts;
  readonly resolved: ResolvedCluster;
  /** The fleet's constraint on the aws provider. Without one, the binding's pinned version holds. */
  readonly awsProviderVersion?: string;
}
