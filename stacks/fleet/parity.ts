import * as z from "zod";
import { list, someText } from "../../constructs/core/fields";

const intendedDifference = z.strictObject({
  /** The setting, as `keelson parity` prints it. It covers what is inside, and `*` stands for any part of one key. */
  path: someText,
  /** Why the clusters differ here. */
  reason: someText,
  /** With one name, that cluster may differ from any other; with more, these may differ from each other. Defaults to all. */
  clusters: list(z.string(), { min: 1 }).optional(),
});
export type IntendedDifference = z.output<typeof intendedDifference>;

export const paritySchema = z.strictObject({
  /** The differences between clusters that `keelson parity --strict` accepts. @default [] */
  intended: z.array(intendedDifference).default([]),
});
