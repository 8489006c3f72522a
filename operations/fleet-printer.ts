import { Document, isMap, isPair, isScalar, isSeq, visit } from "yaml";
import type { AnyMap } from "../constructs/core";

const ONE_LINE_ENTRIES = ["requirements", "taints", "startupTaints", "tolerations", "budgets", "selectors"];
const SHORT_LIST = 70;
/** The ancestors of a cluster's key: the document, its map, "clusters", its map, the cluster, its map. */
const CLUSTER_DEPTH = 6;

/**
 * A fleet, or a part of one, as YAML, with text quoted wherever YAML 1.1 or 1.2 would read it as anything else.
 * `comments` go above the clusters' keys of those names.
 */
export function printFleet(fleet: AnyMap, comments: Readonly<Record<string, string>> = {}): string {
  const document = new Document(fleet, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  visit(document, {
    Pair(_, { key, value }, ancestors) {
      if (!isScalar(key)) return;
      const name = String(key.value);
      if (ancestors.length === CLUSTER_DEPTH && Object.hasOwn(comments, name)) key.commentBefore = comments[name];
      if (isMap(value) && (value.has("$variable") || value.has("$terraform"))) value.flow = true;
      const isOfTransform = ancestors.some((one) => isPair(one) && String(one.key) === "transform");
      if (isOfTransform && isMap(value) && JSON.stringify(value).length < SHORT_LIST) value.flow = true;
      if (!isSeq(value)) return;
      if (value.items.every(isScalar) && value.items.join().length < SHORT_LIST) value.flow = true;
      if (ONE_LINE_ENTRIES.includes(name)) for (const item of value.items) if (isMap(item)) item.flow = true;
    },
    Scalar(_, scalar) {
      // Block text is kept for plain lines: with odd white space it would not survive being indented and pasted.
      const { value } = scalar;
      if (typeof value === "string" && /^<<$|^\s|[ \t]$|\n\n$|[^\n\t\x20-\x7e\p{L}\p{N}\p{P}\p{S}]/u.test(value))
        scalar.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, flowCollectionPadding: false });
}
