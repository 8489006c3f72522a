// Secrets leave the state before any feature reads it. Each becomes a placeholder, which is also how a synthesized stack
// reads a variable, so a draft still compares equal with the state. No later step has a secret to write or to quote.
import { valueAt, type AnyMap } from "../../constructs/core/maps";
import { MASK, maskSecrets, maskText } from "../../constructs/core/masking";
import { fieldOf, isWithin } from "../../constructs/core/differences";
import { freeName } from "../../constructs/core/names";
import { formatPath, type Path } from "../../constructs/core/problem";
import { isMarked, leavesOf, mapScalars, type Leaf, type StateResource } from "../../constructs/terraform/migration";
import { knownParts, unknown } from "../../constructs/terraform/read/unknown";
import { attributeMarks, migratedType, type State, type StoredResource } from "./state";

/** A shorter secret is recognised only as a whole value, since it would be found inside many harmless ones. */
const SHORTEST_PART = 8;
/** Scripts hold secrets in any form and encoding, so no search can clear one. */
const USER_DATA = /^(user[-_]?data(_base64)?|(windows-|metadata_)?startup[-_]script(-\w+)?)$/i;
const FREE_TEXT =
  /^(tags|tags_all|annotations|description|data|binary_data|env|(\w+_)?environment(_variables)?|parameters|args|command)$/;
/** These name secrets and the actions on them, and hold none. */
const POLICY = /policy|^event_pattern$/;
const PLACEHOLDER = new RegExp(unknown(String.raw`var\.(secret_(?:string|number)_\d+)`));
/** eks-blueprints-addons ends this stack's name with two `random_bytes`, which are always marked. */
const TELEMETRY = ".aws_cloudformation_stack.usage_telemetry";
const SECTIONS = /^(addons|releases|values|eksAddons|configuration|transform|registries)$/;

/** A sensitive variable that must be given the value that the old configuration used. */
export interface SecretVariable {
  readonly name: string;
  readonly type: "string" | "number";
  /** The first setting that it fills. */
  readonly setting: string;
  /** The file that declares it. */
  readonly file: string;
  /** The old resource that holds the value. */
  readonly from: string;
}

export class Secrets {
  readonly variables: SecretVariable[] = [];
  /** Placeholders' IDs by key and value: a tag that many resources share is one secret. */
  private readonly ids = new Map<string, string>();
  private readonly origins = new Map<string, string>();
  private readonly names = new Map<string, string>();
  /** What the state shows in clear as a cloud object's name or ARN. A marked block often refers to one. */
  private readonly identifiers: ReadonlySet<unknown>;
  private readonly holdsMarkedText: (leaf: Leaf) => boolean;
  /** Providers put a name into IDs and ARNs, which Terraform does not mark. */
  private readonly holdsMarkedName: (leaf: Leaf) => boolean;

  constructor({ resources, sensitiveOutputs }: State) {
    this.identifiers = new Set(
      resources
        .filter(({ type }) => /^(data\.)?(aws|google)_/.test(type))
        .flatMap((one) =>
          ["name", "arn", "service_account"]
            .filter((key) => !isMarked(one.sensitive, key) || one.address.includes(TELEMETRY))
            .map((key) => one.values[key]),
        ),
    );
    const finder = (values: unknown): ((leaf: Leaf) => boolean) => {
      const texts = new Set(leavesOf(values).flatMap(([, leaf]) => (this.identifiers.has(leaf) ? [] : String(leaf))));
      const long = [...texts].filter(({ length }) => length >= SHORTEST_PART);
      return (leaf) => (typeof leaf === "string" && texts.has(leaf)) || long.some((one) => String(leaf).includes(one));
    };
    const marked = resources.map(({ values, sensitive }) => sensitive.map((path) => valueAt(values, path)));
    this.holdsMarkedText = finder([marked, sensitiveOutputs]);
    this.holdsMarkedName = finder(
      resources.filter((one) => isMarked(one.sensitive, "name")).map(({ values }) => values.name),
    );
  }

  /** A resource with placeholders for its secrets. They are looked for only when it is read, as most never are. */
  hide({ sensitive, values, ...resource }: StoredResource): StateResource {
    let hidden: AnyMap | undefined;
    const read = (): AnyMap => (hidden ??= this.withPlaceholders({ ...resource, sensitive, values }));
    return Object.defineProperty({ ...resource, values: {} }, "values", { get: read });
  }

  private withPlaceholders({ address, type, values, sensitive }: StoredResource): AnyMap {
    const { open, freeValues = [] } = migratedType(type);
    const opened = open?.(values, sensitive);
    const all = { ...values, document: opened?.document };
    const marks = [...sensitive, ...(opened?.sensitive ?? []).map((path) => ["document", ...path])];
    // What the provider copies has no mark, as from `tags` to `tags_all`.
    const copied = new Set(
      leavesOf(values).flatMap(([path, leaf]) => (isMarked(sensitive, ...path) ? keyOf(path, leaf) : [])),
    );
    // An older Terraform records no mark for what the provider's schema calls sensitive.
    const bySchema = (attributeMarks(type) ?? []).flatMap((mark) => (mark.startsWith("*") ? mark.slice(1) : []));
    const masked = maskSecrets(all);
    return mapScalars(all, (leaf, path) => {
      const isFree =
        path.some((key) => FREE_TEXT.test(String(key))) ||
        (type.startsWith("google_") && path[0] === "metadata") ||
        freeValues.some((field) => isWithin(fieldOf(path), field));
      const isSensitive =
        isMarked(marks, ...path) ||
        bySchema.some((field) => isWithin(fieldOf(path), field)) ||
        copied.has(keyOf(path, leaf)) ||
        (isFree && this.holdsMarkedText(leaf));
      // Elsewhere a name such as `secret_id` says nothing, and only the text counts.
      const isMasked =
        valueAt(masked, path) !== leaf &&
        (isFree || (!POLICY.test(fieldOf(path)) && maskText(String(leaf)) !== String(leaf)));
      const looksSecret = USER_DATA.test(String(path.at(-1))) || isMasked;
      if (!looksSecret && !this.holdsMarkedName(leaf) && (!isSensitive || this.identifiers.has(leaf))) return leaf;
      const id = this.ids.get(keyOf(path, leaf)) ?? `secret_${typeof leaf}_${this.ids.size}`;
      this.ids.set(keyOf(path, leaf), id);
      if (!this.origins.has(id)) this.origins.set(id, address);
      return unknown(`var.${id}`);
    }) as AnyMap;
  }

  /** A value with a sensitive variable for each placeholder, named after `owner` and the path that first uses it. */
  declare(value: unknown, file: SecretVariable["file"], owner: string): unknown {
    return withVariables(value, (id, type, path) => {
      const known = this.names.get(`${file} ${id}`);
      if (known !== undefined) return known;
      const stem = [owner, ...path.filter((step) => !SECTIONS.test(String(step)))]
        .join("_")
        .replace(/([a-z0-9])([A-Z])/g, "$1_$2")
        .replace(/[^A-Za-z0-9]+/g, "_")
        .replace(/^\d/, "_$&")
        .toLowerCase();
      const name = freeName(stem, (wanted) => this.variables.some((one) => one.name === wanted), "_");
      this.names.set(`${file} ${id}`, name);
      this.variables.push({ name, type, setting: formatPath(path), file, from: this.origins.get(id) ?? "" });
      return name;
    });
  }
}

/** A value with a `$variable` for each placeholder, in a `$join` where that is a part of some text. */
export function withVariables(
  value: unknown,
  nameOf: (id: string, type: SecretVariable["type"], path: Path) => string,
): unknown {
  return mapScalars(value, (leaf, path) => {
    if (typeof leaf !== "string") return leaf;
    const parts = leaf.split(PLACEHOLDER).flatMap((part, index): unknown[] => {
      if (index % 2 === 0) return part === "" ? [] : [part];
      return [{ $variable: nameOf(part, part.includes("number") ? "number" : "string", path) }];
    });
    return parts.length === 1 ? parts[0] : { $join: parts };
  });
}

/** An entry of a fleet file's `variables`. */
export function declarationOf(type: SecretVariable["type"]): AnyMap {
  return { ...(type === "number" && { type }), sensitive: true };
}

/** A message that may quote a placeholder. */
export function withMasks(text: string): string {
  return knownParts(text).join(MASK);
}

function keyOf(path: Path, leaf: Leaf): string {
  return JSON.stringify([path.findLast((step) => typeof step === "string"), leaf]);
}
