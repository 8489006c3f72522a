import * as z from "zod";

/** What gives anything in a fleet file its place in the order. */
export const orderShape = {
  /** What must come first: `karpenter`, or the keys of this cluster's add-ons, releases and manifests. @default [] */
  dependsOn: z.array(z.string()).default([]),
};
