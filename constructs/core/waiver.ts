import * as z from "zod";
import { someText } from "./fields";

export const waiver = z.strictObject({
  /** The rule's name, such as `karpenter/unknown-capacity-type`. */
  rule: someText,
  /** The setting that the rule does not apply to, from the cluster or the construct's props. It covers what is inside. */
  path: z.string(),
  /** Why the rule is wrong here. */
  reason: someText,
});
export type Waiver = z.output<typeof waiver>;
