import type { NodePoolSpec } from "../../node-pools/pool-schema";
import type { NodeOverlaySpec } from "../schema";

export interface OverlaySubject {
  readonly overlay: NodeOverlaySpec;
  readonly karpenterVersion: string;
}

/** An overlay's requirements as a pool's, for Karpenter's model. Paths in it start with `template` and `spec`. */
export function asPool({ requirements }: NodeOverlaySpec): NodePoolSpec {
  return { template: { spec: { nodeClassRef: { name: "" }, requirements } } };
}
