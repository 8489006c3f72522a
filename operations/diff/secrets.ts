import { isMap, mapValues, type AnyMap } from "../../constructs/core/maps";
import { resourceType } from "./known-types";
import { MASK, maskSecrets } from "../../constructs/core/masking";
import { hidden, shown } from "../../constructs/terraform/read/unknown";

/** Masks the secrets in a block's attributes, so that no later step can print one. Two results still differ where the secrets did. */
export function sealSecrets(attributes: AnyMap, type = ""): AnyMap {
  const always = attributes.sensitive === true ? ["value", "default"] : (resourceType(type).secrets ?? []);
  const masked = mapValues(maskSecrets(shown(attributes)) as AnyMap, (value, key) =>
    always.includes(key) ? MASK : value,
  );
  return seal(attributes, masked) as AnyMap;
}

function seal(value: unknown, masked: unknown): unknown {
  if (typeof masked !== "object" || masked === null) {
    return masked === shown(value) ? value : String(masked) + hidden(JSON.stringify(value));
  }
  const parts = Object.values(masked);
  if (Array.isArray(value)) return value.map((item, index) => seal(item, parts[index]));
  if (!isMap(value)) return masked;
  return Object.fromEntries(Object.entries(value).map(([key, item], index) => [key, seal(item, parts[index])]));
}
