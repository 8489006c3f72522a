import { Document, isMap, isScalar, isSeq, visit } from "yaml";
import type { AnyMap } from "../../constructs/core/maps";
import { karpenterSchema } from "../../constructs/karpenter/schema";

const ONE_LINE_ENTRIES = ["requirements", "taints", "startupTaints", "tolerations", "budgets"];

/** The block as YAML, in the schema's order, with text quoted wherever YAML 1.1 or 1.2 would read it as anything else. */
export function printBlock(block: AnyMap): string {
  const keys = Object.keys(karpenterSchema.shape).filter((key) => block[key] !== undefined);
  const karpenter = Object.fromEntries(keys.map((key) => [key, block[key]]));
  const document = new Document({ karpenter }, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || !ONE_LINE_ENTRIES.includes(String(key.value)) || !isSeq(value)) return;
      for (const item of value.items) if (isMap(item)) item.flow = true;
    },
    Scalar(_, scalar) {
      // Block text is kept for plain lines: with odd white space it would not survive being indented and pasted.
      const { value } = scalar;
      if (typeof value === "string" && /^<<$|^\s|[ \t]$|\n\n$|[^\n\t\x20-\x7e\p{L}\p{N}\p{P}\p{S}]/u.test(value))
        scalar.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}
