import { Document, isMap, isScalar, isSeq, visit } from "yaml";
import type { AnyMap } from "../../constructs/core/maps";

const ONE_LINE_ENTRIES = ["requirements", "taints", "startupTaints", "tolerations", "budgets", "selectors"];
const COMMENTS: Readonly<Record<string, string>> = {
  transform: " What these resources have today, and no key says.",
  imports: " The objects to take over. Delete this once both stacks are applied.",
};

/** A fleet as YAML, with text quoted wherever YAML 1.1 or 1.2 would read it as anything else. */
export function printFleet(fleet: AnyMap): string {
  const document = new Document(fleet, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  visit(document, {
    Pair(_, { key, value }, ancestors) {
      if (!isScalar(key)) return;
      const name = String(key.value);
      // Document, map, "clusters", map, the cluster, map.
      if (ancestors.length === 6 && Object.hasOwn(COMMENTS, name)) key.commentBefore = COMMENTS[name];
      if (isMap(value) && value.has("$variable")) value.flow = true;
      if (!isSeq(value)) return;
      if (value.items.every(isScalar) && value.items.join().length < 70) value.flow = true;
      if (ONE_LINE_ENTRIES.includes(name)) for (const item of value.items) if (isMap(item)) item.flow = true;
    },
    Scalar(_, scalar) {
      if (scalar.value === "<<") scalar.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, flowCollectionPadding: false });
}
