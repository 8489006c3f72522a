import type { Identity } from "../../aws/fields";
import type { EksFacts } from "../../aws/eks/facts";
import type { KarpenterSpec } from "../schema";

export interface KarpenterSubject {
  readonly karpenter: KarpenterSpec;
  readonly cluster: EksFacts;
  /** The cluster's own choice. */
  readonly identity: Identity;
  /** Whether the fleet file says that the cluster runs Auto Mode. Without it, the cluster's facts tell. */
  readonly hasAutoMode?: boolean;
  /** The fleet's constraint on the aws provider. Without one, the binding's pinned version holds. */
  readonly awsProviderVersion?: string;
}
