// The one place where text becomes Terraform. Every string in Terraform JSON is a template, so text is escaped; the
// tokens inside it are kept.
import {
  DefaultTokenResolver,
  Lazy,
  StringConcat,
  TerraformStack,
  TerraformVariable,
  Token,
  Tokenization,
  type IResolveContext,
} from "cdktf";
import type { Construct } from "constructs";
import { isMap, isMapTokenKey, isToken, MAP_TOKEN_VALUES, mapText, type AnyMap } from "../core";
import { referencesIn } from "./read/template";

const TOKEN = /(\$\{TfToken\[[\w:.-]+\]\}|-\d\.\d{10,16}e\+2(?:89|98))/;
const TEMPLATE_START = /([$%])\{/g;
const LOOKS_LIKE_TOKEN = /(?<=TfToken)\[|(?<=\de)\+(?=289|298)/g;
const NEEDS_EXPRESSION = new RegExp(`((?<![$%])[$%]+(?=[$%]\\{|$)|${LOOKS_LIKE_TOKEN.source})`);

/**
 * A Terraform expression, such as `data.aws_region.current.region`, as a token that can stand in any text. It cannot be
 * an argument of `Fn`, nor cross to another stack.
 */
export function expression(code: string): string {
  return Lazy.stringValue({ produce: () => `\${${code}}` });
}

/** Marks all of a string as text, even a part that happens to spell one of this app's tokens. */
export function plainText(text: string): string {
  return text.replace(LOOKS_LIKE_TOKEN, (character) => expression(`"${character}"`));
}

/** Escapes the keys and strings of a value for Terraform, and keeps its tokens. Never encode a value twice. */
export function encode<Value>(value: Value): Value {
  if (MAP_TOKEN_VALUES.includes(value)) return `\${${JSON.stringify(value)}}` as Value;
  if (typeof value === "string") return encodeText(value) as Value;
  if (Array.isArray(value)) return (isToken(value) && isRegistered(value) ? value : value.map(encode)) as Value;
  return isMap(value) ? (encodeMap(value) as Value) : value;
}

function encodeText(text: string): string {
  if (!/[$%]|TfToken|e\+2/.test(text)) return text;
  const pieces = splitAtTokens(text);
  if (pieces.length === 1) return escape(text);
  if (pieces.length === 3 && pieces[0] === "" && pieces[2] === "") return text;
  // Joined here, because CDKTF would read an escaped `${` before a token as the start of an expression.
  return Lazy.stringValue({
    produce: (context) =>
      pieces
        .map((piece, index) =>
          index % 2 === 0 ? escape(piece, index < pieces.length - 1) : String(context.resolve(piece)),
        )
        .join(""),
  });
}

/** Text and tokens by turns, starting and ending with text. */
function splitAtTokens(text: string): string[] {
  const pieces = [""];
  text.split(TOKEN).forEach((piece, index) => {
    if (index % 2 === 1 && isRegistered(piece.startsWith("-") ? Number(piece) : piece)) pieces.push(piece, "");
    else pieces[pieces.length - 1] += piece;
  });
  return pieces;
}

/** Whether CDKTF knows what looks like a token. It throws for text that only looks like one. */
function isRegistered(candidate: unknown): boolean {
  try {
    return Tokenization.reverse(candidate).length > 0;
  } catch {
    return false;
  }
}

function escape(text: string, beforeToken = false): string {
  // A sigil just before an escape or a token would join it, so it goes into an expression of its own.
  return text
    .split(NEEDS_EXPRESSION)
    .map((piece, index, pieces) => {
      if (index % 2 === 0) return piece.replace(TEMPLATE_START, "$1$1{");
      const endsText = index === pieces.length - 2 && pieces.at(-1) === "" && /^[$%]/.test(piece);
      return endsText && !beforeToken ? piece : `\${"${piece}"}`;
    })
    .join("");
}

function encodeMap(map: AnyMap): unknown {
  const entries = Object.entries(map);
  const isMapToken = (entry: [string, unknown]): boolean =>
    isMapTokenKey(entry[0]) && isRegistered(Object.fromEntries([entry]));
  const tokens = entries.filter(isMapToken).map((entry) => Object.fromEntries([entry]));
  if (tokens.length === 0) return Object.fromEntries(entries.map(([key, value]) => [encode(key), encode(value)]));
  if (entries.length === 1) return map;
  // A map token was spread among other keys. Terraform merges them, and the keys that we know win.
  const rest = Object.fromEntries(entries.filter((entry) => !isMapToken(entry)));
  const produce = (context: IResolveContext): string =>
    `\${merge(${[...tokens, rest].map((part) => asCode(part, context)).join(", ")})}`;
  return Token.asStringMap(Lazy.anyValue({ produce }));
}

/** A value in Terraform's own syntax, for use inside an expression. */
function asCode(value: unknown, context: IResolveContext): string {
  if (typeof value === "string") return `"${context.resolve(encodeText(JSON.stringify(value).slice(1, -1)))}"`;
  if (isToken(value)) return `"${context.resolve(encode(value))}"`;
  if (Array.isArray(value)) return `[${value.map((item) => asCode(item, context)).join(", ")}]`;
  if (!isMap(value)) return String(value ?? null);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${entries.map(([key, item]) => `${asCode(key, context)} = ${asCode(item, context)}`).join(", ")}}`;
}

/** A value with its tokens replaced, for JSON that CDKTF has finished with. */
export function resolved<Value>(scope: Construct, value: Value): Value {
  return Tokenization.resolve(value, { scope, resolver: new DefaultTokenResolver(new StringConcat()) }) as Value;
}

/** Whether a value may decide a `count` or a `for_each`: it refers only to variables that are not sensitive. Call it during synth. */
export function isKnownAtPlan(scope: Construct, value: unknown): boolean {
  const references: string[] = [];
  mapText(resolved(scope, value), (text) => String(references.push(...referencesIn(text))));
  const isOpenVariable = (reference: string): boolean =>
    TerraformStack.of(scope)
      .node.findAll()
      .some((one) => one instanceof TerraformVariable && !one.sensitive && reference === `var.${one.friendlyUniqueId}`);
  return references.every(isOpenVariable);
}
