// Recognizes CDKTF's tokens by their shape, so that checking needs no cdktf.

const ENCODED = /[$#&]\{TfToken\[|-\d\.\d{10,16}e\+2(89|98)/;
const NUMBER_TOKENS_BELOW = -1e288;
/** A number and a text that count as tokens, and stand for nothing. */
export const UNKNOWN_NUMBER = -1.8881545897087626e289;
export const UNKNOWN_TEXT = "${TfToken[unknown]}";

/** What CDKTF puts under a map token's key. It throws on meeting one anywhere else. */
export const MAP_TOKEN_VALUES: readonly unknown[] = ["String Map Token Value", "Any Map Token Value", -123456789];

/** Whether a value is, or is text that holds, something only Terraform will know. A rule never judges one. */
export function isToken(value: unknown): boolean {
  if (MAP_TOKEN_VALUES.includes(value)) return true;
  if (typeof value === "string") return ENCODED.test(value);
  if (typeof value === "number") return value < NUMBER_TOKENS_BELOW && Number.isFinite(value);
  if (Array.isArray(value))
    return value.length === 1 && typeof value[0] === "string" && value[0].startsWith("#{TfToken[");
  if (typeof value !== "object" || value === null) return false;
  return isResolvable(value) || Object.keys(value).some(isMapTokenKey);
}

/** Whether a token stands anywhere inside a value. */
export function hasToken(value: unknown): boolean {
  if (isToken(value)) return true;
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(value).some(([key, item]) => isToken(key) || hasToken(item));
}

/** The value, or `undefined` when it is a token. */
export function known<Value>(value: Value): Value | undefined {
  return isToken(value) ? undefined : value;
}

export function isResolvable(value: object): boolean {
  return "resolve" in value && typeof value.resolve === "function";
}

export function isMapTokenKey(key: string): boolean {
  return key.startsWith("&{TfToken[");
}
