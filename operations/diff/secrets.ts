import { isMap, type AnyMap } from "../../constructs/core/maps";
import { maskSecrets } from "../../constructs/core/masking";
import { hasUnknown, hidden, shown } from "../../constructs/terraform/read/unknown";

/** Masks the secrets in a block's attributes, so that no later step can print one. Two results still differ where the secrets did. */
export function sealSecrets(attributes: AnyMap, type = ""): AnyMap {
  return seal(attributes, maskSecrets(shown(attributes), ["resource", type, ""])) as AnyMap;
}

/** Seals what a reference such as `local.db_password` gives, since the key that it fills may not say that it is secret. */
export function sealReferenced(reference: string, value: unknown): unknown {
  if (typeof value === "object" || hasUnknown(value)) return value;
  const [root = "", name = "", ...rest] = reference.split(/[.[\]"]+/).filter(Boolean);
  return seal(
    value,
    maskSecrets(value, /^(local|var)$/.test(root) ? [name, ...rest] : ["resource", root, "", ...rest]),
  );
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
