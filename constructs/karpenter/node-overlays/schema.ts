// The `spec` of Karpenter's v1alpha1 NodeOverlay, as of Karpenter 1.14.1.
import * as z from "zod";
import { isToken, list, mapValues, text, validated, wholeNumber } from "../../core";
import { labelKey, type KubernetesObject } from "../../kubernetes/fields";
import { amountIssue } from "../node-pools/fields";
import { asIntOrString } from "../node-pools/objects";
import { requirement } from "../node-pools/pool-schema";

export const nodeOverlaySchema = z.strictObject({
  /** The instance types that it applies to. An empty list means all. */
  requirements: list(requirement.omit({ minValues: true }), { max: 100 }),
  /** The price an hour that Karpenter should assume, as text. */
  price: text(/^\d+(\.\d+)?$/, "a price", 'Write one such as "0.25".').optional(),
  /** A change to the price, such as `-20%` for a Savings Plan or `+0.05` for a licence. */
  priceAdjustment: text(
    /^([+-]\d*\.?\d+|\+\d*\.?\d+%|-\d{1,2}(\.\d+)?%|-100%)$/,
    "a change of price",
    'Start with a sign, as in "-20%" or "+0.05". A discount is at most 100%.',
  ).optional(),
  /** Extended resources that the nodes will have, such as `hugepages-2Mi`. */
  capacity: z.record(labelKey, validated(z.union([z.number(), z.string()]), amountIssue)).optional(),
  /** From 1 to 10,000. Where overlays disagree, the heaviest wins. */
  weight: wholeNumber(1, 10_000).optional(),
});
export type NodeOverlaySpec = z.output<typeof nodeOverlaySchema>;

export function nodeOverlayObject(name: string, overlay: NodeOverlaySpec): KubernetesObject {
  const { capacity } = overlay;
  const spec = capacity && !isToken(capacity) ? { ...overlay, capacity: mapValues(capacity, asIntOrString) } : overlay;
  return { apiVersion: "karpenter.sh/v1alpha1", kind: "NodeOverlay", metadata: { name }, spec };
}
