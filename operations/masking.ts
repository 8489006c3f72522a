// Hides what looks like a secret before a value is printed. Compare first and mask afterwards, or a change is lost.
import { isMap, mapValues, valueAt, type AnyMap } from "../constructs/core/maps";
import type { Path } from "../constructs/core/path";

export const MASK = "(masked)";

const SECRET_WORD =
  /(password|passwd|passphrase|secret|token|credential|(api|access|private|license|signing|encryption|master|account|app|routing|integration) ?key|webhook ?url|connection ?string|authorization|dockerconfigjson)s?\b|\b(pass|pwd|dsn|salt|tls key)\b/;
/** Keys that say where a secret is or how it is used, such as `existingSecret`, `secretName` and `tokenTTL`. */
const ABOUT_A_SECRET =
  /^(existing|create|use|automount|enable)\b|\b(pull secrets?|http tokens)$|\b(names?|namespace|refs?|arns?|path|file|ttl|type|enabled|length|seconds|audience|endpoint|provider|policy|annotations|labels|version|mtime)$/;
/** What stands below these keys is judged afresh: `secret.name` is no secret, though `secret.value` is. */
const NEVER_SECRET = /^(name|namespace|kind|apiVersion|type|enabled|create|annotations|labels|image|resources)$/;
/** Maps whose keys are users' own names, so `releases.external-secrets` says nothing about what is inside. */
const NAMED_BY_USERS = /^(releases|manifests|addons|node(Groups|Pools|Classes)|locals|crds|applications)$/;

/** In each, the first group is kept and the rest of the match is hidden. */
const SECRET_TEXT = [
  /()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[^]*?(-----END [A-Z ]*-----|$)/g,
  /()\b(A[KS]IA[A-Z0-9]{16}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[a-z]-[\w-]{10,}|AIza[\w-]{35}|[sr]k_live_\w{10,})/g,
  /()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /(:\/\/[^\s/:@]*:)[^\s/]+(?=@)/g,
  /(hooks\.slack\.com\/services\/)[\w/]+/g,
  /(\b(?:Bearer|Authorization: Basic) )[\w.~+/=-]{8,}/g,
];
const ASSIGNMENT = /(?<![\w.-])([\w.-]+)(["']?[ \t]*(?:=|:(?=[ \t"']))[ \t]*)/g;
const ASSIGNED_VALUE = /^("[^"\n]*"|'[^'\n]*'|[|>][-+]?(\n[ \t]+.*)+|[^\s&;]+)/;
/** A reference holds no secret, and its reader needs to see it. */
const REFERENCE = /^["']?\$\{[\w.-]+\}["']?$/;

/**
 * A copy of a value, of the same shape, with its secrets hidden: those under a key such as `password`, the data of a
 * Secret, the value of a variable such as `API_TOKEN`, and keys, tokens and passwords inside any text.
 * `path` is the way to the value, when it is a part of something larger.
 */
export function maskSecrets(value: unknown, path: Path = []): unknown {
  const isHidden = path.reduce<boolean>((hidden, key, index) => hides(key, path[index - 1], hidden), false);
  return mask(value, path.at(-1), isHidden);
}

/** The masked value at a path of a document. Prefer it: only the whole shows that `data.x` belongs to a Secret. */
export function maskedAt(document: unknown, path: Path): unknown {
  return valueAt(maskSecrets(document), path);
}

/** Hides keys, tokens and passwords inside text, such as a URL, a script or a configuration file. */
export function maskText(text: string): string {
  const plain = SECRET_TEXT.reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), text);
  let [result, done] = ["", 0];
  for (const { 0: start, 1: key = "", index } of plain.matchAll(ASSIGNMENT)) {
    if (index < done || !isSecretKey(key)) continue;
    const from = index + start.length;
    const value = ASSIGNED_VALUE.exec(plain.slice(from))?.[0];
    if (value === undefined || REFERENCE.test(value) || /^(true|false|null|[{[])/.test(value)) continue;
    result += plain.slice(done, from) + MASK;
    done = from + value.length;
  }
  return result + plain.slice(done);
}

function mask(value: unknown, key: Path[number] | undefined, isHidden: boolean): unknown {
  if (Array.isArray(value)) return value.map((item, index) => mask(item, index, isHidden));
  if (isMap(value)) {
    if (Object.hasOwn(value, "$variable")) return value;
    return mapValues(value, (item, name) =>
      holdsSecretData(value, name) ? maskAll(item) : mask(item, name, hides(name, key, isHidden)),
    );
  }
  if (isHidden) return maskAll(value);
  return typeof value === "string" ? maskText(value) : value;
}

function maskAll(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(maskAll);
  if (isMap(value)) return Object.hasOwn(value, "$variable") ? value : mapValues(value, maskAll);
  if (typeof value === "string") return value === "" || REFERENCE.test(value) ? value : MASK;
  return typeof value === "number" ? MASK : value;
}

function holdsSecretData(map: AnyMap, key: string): boolean {
  if (key === "value") return typeof map.name === "string" && isSecretKey(map.name);
  return map.kind === "Secret" && (key === "data" || key === "stringData");
}

function hides(key: Path[number], parent: Path[number] | undefined, isParentHidden: boolean): boolean {
  if (typeof key === "number") return isParentHidden;
  if (NAMED_BY_USERS.test(String(parent)) || NEVER_SECRET.test(key)) return false;
  return isSecretKey(key) || (isParentHidden && !ABOUT_A_SECRET.test(wordsOf(key)));
}

function isSecretKey(key: string): boolean {
  const words = wordsOf(key);
  return SECRET_WORD.test(words) && !ABOUT_A_SECRET.test(words);
}

function wordsOf(key: string): string {
  return key
    .replace(/([a-z0-9])([A-Z])/g, "$1 $2")
    .replace(/[^A-Za-z0-9]+/g, " ")
    .trim()
    .toLowerCase();
}
