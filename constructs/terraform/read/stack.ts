import { isMap, mapAt, mapText, valueAt, type AnyMap } from "../../core";
import { providerOf, type Block, type Configuration } from "./configuration";
import { inside, parseTemplate, split } from "./template";
import { plain, unknown } from "./unknown";

export interface ReadOptions {
  /** Gives an attribute that the configuration does not hold, such as `.arn`. Where it gives nothing, that is unknown. */
  readonly computed?: (block: Block, attribute: string) => string | undefined;
  /** Whether a variable counts as its default. Unless it does, it is unknown. */
  readonly usesDefaults?: boolean;
  /** Changes the value that a reference leads to. */
  readonly onReference?: (reference: string, value: unknown) => unknown;
}

const STEP = String.raw`\.[\w*-]+|\[(?:\d+|\*|"[^"\\]*")\]`;
const REFERENCE = new RegExp(String.raw`(?<![\w.-])[A-Za-z][\w-]*(?:${STEP})+`, "g");
const ONLY_REFERENCE = new RegExp(`^${REFERENCE.source}$`);
/** How `exactJson` writes values that Terraform would otherwise change. */
const EXACT_JSON = /^replace\(jsonencode\((local\.[\w-]+)\), "(@U+)", "\\\\U"\)$/;

/**
 * Turns a configuration's templates into the values that they stand for, as far as those are known without a plan.
 * What Terraform would encode as JSON or YAML, such as a policy or a release's values, is read as the structure itself.
 */
export class StackReader {
  private readonly resolved = new Map<string, unknown>();

  constructor(
    readonly configuration: Configuration,
    private readonly options: ReadOptions = {},
  ) {}

  /** The resources of one type, those of known modules too. */
  resources(type: string): Block[] {
    return [...this.configuration.blocks.values()].filter((block) => block.mode === "resource" && block.type === type);
  }

  attributes({ address, config }: Block): AnyMap {
    return (this.once(address, () => this.value(config)) ?? {}) as AnyMap;
  }

  provider(name: string): AnyMap {
    return (this.once(`provider.${name}`, () => this.value(this.configuration.providers.get(name))) ?? {}) as AnyMap;
  }

  value(value: unknown): unknown {
    if (typeof value === "string") return this.template(value);
    if (Array.isArray(value)) return value.map((item) => this.value(item));
    if (!isMap(value)) return value;
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    return Object.fromEntries(entries.map(([key, item]) => [asText(this.template(key)), this.value(item)]));
  }

  private once(key: string, resolve: () => unknown): unknown {
    // The first entry ends a circular reference, which Terraform would refuse.
    if (!this.resolved.has(key)) this.resolved.set(key, undefined).set(key, resolve());
    return this.resolved.get(key);
  }

  private template(template: string): unknown {
    if (!template.includes("{")) return plain(template);
    const pieces = parseTemplate(template);
    const values = pieces.map((piece) => ("text" in piece ? plain(piece.text) : this.expression(piece.code)));
    return values.length === 1 ? values[0] : values.map(asText).join("");
  }

  private expression(code: string): unknown {
    if (ONLY_REFERENCE.test(code)) return this.reference(code) ?? unknown(code);
    if (/^(-?\d+(\.\d+)?|true|false|null)$/.test(code)) return JSON.parse(code);

    const [, local, marker] = EXACT_JSON.exec(code) ?? [];
    if (local !== undefined) {
      const marked = new RegExp(`${marker}([0-9a-f]{8})`, "g");
      const character = (_: string, hex: string): string => plain(String.fromCodePoint(parseInt(hex, 16)));
      return mapText(this.expression(local), (text) => text.replace(marked, character));
    }
    // A node group's user data is written as `base64encode(jsondecode(jsonencode(…)))`.
    const userData = inside(inside(code, "base64encode(") ?? "", "jsondecode(");
    const encoded = userData ?? inside(code, "jsonencode(") ?? inside(code, "yamlencode(");
    if (encoded !== undefined) return this.expression(encoded);
    return this.literal(code) ?? this.opaque(code);
  }

  /** Code as text, with the values that it refers to. Line breaks are restored, so that secrets are seen as in any text. */
  private opaque(code: string): string {
    return unknown(
      plain(code)
        .replace(REFERENCE, (name) => this.asCode(name))
        .replace(/\\[\\n]/g, (escape) => (escape === "\\n" ? "\n" : escape)),
    );
  }

  private literal(code: string): unknown {
    if (inside(code, '"') !== undefined) {
      const unescape = (_: string, character: string): string =>
        ({ n: "\n", t: "\t", r: "\r" })[character] ?? character;
      return this.template(code.slice(1, -1).replace(/\\([ntr"\\])/g, unescape));
    }
    if (/^[[{]\s*for\s/.test(code)) return undefined;
    const list = inside(code, "[");
    if (list !== undefined) return split(list, ",").map((item) => this.expression(item));
    const map = inside(code, "{");
    const entries = map === undefined ? undefined : split(map, ",\n").map((entry) => split(entry, "=:"));
    if (!entries?.every((entry) => entry.length === 2)) return undefined;
    return Object.fromEntries(
      entries.map(([key = "", item = ""]) => [
        /^[\w-]+$/.test(key) ? key : asText(this.expression(key)),
        this.expression(item),
      ]),
    );
  }

  private asCode(name: string): string {
    const value = this.reference(name);
    return value === undefined ? name : JSON.stringify(value).replace(/^"\ufdd0([^\ufdd0]*)\ufdd1"$/, "$1");
  }

  private reference(code: string): unknown {
    const value = this.target(code);
    return this.options.onReference?.(code, value) ?? value;
  }

  private target(code: string): unknown {
    const { aliases, blocks, json } = this.configuration;
    const steps = code.match(new RegExp(`^[\\w-]+|${STEP}`, "g")) ?? [];
    if (steps[0] === "var") {
      const variable = mapAt(json, "variable", steps[1]?.slice(1) ?? "");
      const isKnown = this.options.usesDefaults === true && !variable.sensitive;
      return isKnown ? follow(mapText(variable.default, plain), steps.slice(2)) : undefined;
    }
    for (let length = steps.length; length > 1; length--) {
      const [name, rest] = [steps.slice(0, length).join(""), steps.slice(length)];
      if (aliases.has(name)) {
        const value = this.once(name, () => this.value(aliases.get(name)));
        return follow(value, rest) ?? unknown(asText(value) + rest.join(""));
      }
      const block = blocks.get(name);
      if (block !== undefined) return this.attribute(block, rest);
    }
    return undefined;
  }

  private attribute(block: Block, steps: readonly string[]): unknown {
    const attribute = steps.join("");
    const own = block.mode === "module" ? {} : this.attributes(block);
    if (block.type === "aws_iam_policy_document" && attribute.endsWith("json")) return own;
    if (block.type === "aws_region" && /^\.(region|name|id)$/.test(attribute)) {
      return own.region ?? this.provider(providerOf(block)).region ?? this.computed(block, attribute);
    }
    return (steps.length > 0 ? follow(own, steps) : undefined) ?? this.computed(block, attribute);
  }

  private computed(block: Block, attribute: string): string {
    return this.options.computed?.(block, attribute) ?? unknown(block.address + attribute);
  }
}

function follow(root: unknown, steps: readonly string[]): unknown {
  return steps.reduce((value, step) => {
    // In JSON a block that occurs once is a map, and in a reference it is a list of one.
    if (step === "[0]" && isMap(value)) return value;
    return valueAt(value, [step.replace(/^\.|^\["?|"?\]$/g, "")]);
  }, root);
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value ?? null);
}
