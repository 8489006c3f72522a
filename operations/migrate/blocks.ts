// An object of the state as a resource block that describes it as it is.
import { freeName, isMap, listAt, mapAt, parseJson, type AnyMap } from "../../constructs/core";
import { codeOf, listCode, type Item } from "../../constructs/terraform/hcl/syntax";
import { asCode, type StateResource } from "../../constructs/terraform/migration";
import { hasUnknown } from "../../constructs/terraform/read/unknown";
import { argumentsInUse } from "../../constructs/terraform/transform";
import { argumentOf, isZero } from "./arguments";
import { carriedType } from "./carried-types";
import { attributeMarks } from "./state";

/** With a secret these are left out and ignored: a variable that differed by one byte would roll nodes. */
const OPTIONAL_DOCUMENTS = /^(user_data(_base64)?|configuration_values|node_config\.metadata)$/;
const DERIVED = /^(id|arn|tags_all|timeouts|document|(\w*name|bucket|identifier)_prefix)$/;
/** Lists of objects that may be written as blocks, and then need not state every attribute. */
const ALSO_BLOCKS = /^(ingress|egress|route)$/;

export interface BlockOptions {
  /** The expression for an argument's text, where it names another resource. */
  readonly link?: (text: string, field: string) => string | undefined;
  /** Puts variables in the place of secrets. */
  readonly declare: (value: unknown) => unknown;
  /** `link` may add to it. */
  readonly dependsOn?: ReadonlySet<string>;
  readonly provider?: string;
  readonly preventDestroy?: boolean;
}

/** The arguments and nested blocks that give an object its values. */
export function resourceBody({ type, values }: Pick<StateResource, "type" | "values">, options: BlockOptions): Item[] {
  const { omit, amend, required = [], ignoreChanges = [], createOnly = [] } = carriedType(type);
  const marks = attributeMarks(type) ?? [];
  const bound = argumentsInUse(type);
  const ignored = new Set([...ignoreChanges, ...createOnly.filter((name) => !isZero(values[name]))]);

  function code(given: unknown, field: string): string {
    const value = mapAt(options.declare({ [field]: given }))[field];
    const document = /policy$|^event_pattern$/.test(field) && typeof value === "string" ? parseJson(value) : undefined;
    const text = codeOf(template(isMap(document) ? document : value, (leaf) => options.link?.(leaf, field)));
    return isMap(document) ? `jsonencode(${text})` : text;
  }

  function body(attributes: AnyMap, above: string): Item[] {
    const items = Object.entries(attributes).flatMap(([name, value]): Item[] => {
      const field = above + name;
      // An older provider's state has attributes that are gone.
      const isGone = above === "" && bound !== undefined && argumentOf(bound, name) === undefined;
      if (value === null || isGone || DERIVED.test(field) || omit?.includes(field) || marks.includes(`-${field}`))
        return [];
      // A schema does not say what the default is. For a type with `omit`, `required` names those that are not zero.
      const isStated = required.includes(field) || marks.includes(`!${field}`) || (value === false && !omit);
      if (isZero(value) && !isStated) return [];
      const isBlock = Array.isArray(value) && value.every((item) => isMap(item) || item === null);
      if (isBlock && (!marks.includes(`=${field}`) || ALSO_BLOCKS.test(field)))
        return listAt(value).map((item) => ({ header: name, body: body(mapAt(item), `${field}.`) }));
      if (!OPTIONAL_DOCUMENTS.test(field) || !hasUnknown(value)) return [{ name, code: code(value, field) }];
      ignored.add(field.replace(/\./g, "[0]."));
      return [];
    });
    const rank = (item: Item): number => ("body" in item ? 3 : item.code.includes("\n") ? 2 : +(item.name !== "name"));
    return items.toSorted((a, b) => rank(a) - rank(b));
  }

  const own = body({ ...values, ...amend?.(values) }, "");
  const lifecycle = [
    ...(ignored.size > 0 ? [{ name: "ignore_changes", code: listCode([...ignored]) }] : []),
    ...(options.preventDestroy ? [{ name: "prevent_destroy", code: "true" }] : []),
  ];
  return [
    ...(options.provider ? [{ name: "provider", code: options.provider }] : []),
    ...own,
    ...(options.dependsOn?.size ? [{ name: "depends_on", code: listCode([...options.dependsOn]) }] : []),
    ...(lifecycle.length > 0 ? [{ header: "lifecycle", body: lifecycle }] : []),
  ];
}

/** A value as Terraform's JSON has it, with its variables and links as expressions. */
export function template(value: unknown, link?: (text: string) => string | undefined): unknown {
  if (typeof value === "string") {
    const code = link?.(value);
    return code === undefined ? asCode(value) : `\${${code}}`;
  }
  if (Array.isArray(value)) return value.map((item) => template(item, link));
  if (!isMap(value)) return value;
  if ("$variable" in value) return `\${var.${String(value.$variable)}}`;
  if ("$join" in value) return listAt(template(value.$join)).join("");
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [asCode(key), template(item, link)]));
}

/** An address in a root module, made of the words of the old one. It is added to `taken`. */
export function freeAddress({ module, type, name, key }: StateResource, taken: Set<string>): string {
  const words = `${module}.${name}.${key || ""}`.replace(/\bmodule\.([\w-]+(?=\[")|)|\bthis\b|\[0\]/g, "");
  const stem = [...new Set(words.split(/[^\w-]+/).filter(Boolean))].join("_").replace(/^(?![A-Za-z])/, "this_");
  const wanted = `${type}.${stem.replace(/_$/, "")}`;
  const free = freeName(wanted, (address) => taken.has(address), "_");
  taken.add(free);
  return free;
}

export function resourceHeader(address: string): string {
  return `resource "${address.replace(".", '" "')}"`;
}

/** The alias of a provider's configuration, as a state file names it. */
export function aliasOf({ provider }: StateResource): string | undefined {
  return /provider\[.*\]\.([\w-]+)$/.exec(provider)?.[1];
}
