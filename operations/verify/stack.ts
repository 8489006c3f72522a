import { isMap, mapText, valueAt, type AnyMap } from "../../constructs/core/maps";
import { concat, readTemplate, Unknown, type Text } from "./template";

const ENCODED = /^(?:replace\()?jsonencode\(local\.([\w-]+)\)(?:, "(@U+)", "\\\\U"\))?$/;
const ATTRIBUTE = /^(data\.)?(\w+)\.([\w-]+)\.(\w+)$/;

/** A structure that Terraform turns into JSON text, such as a policy or a release's values. */
export class Encoded extends Unknown {
  /** `source` is the structure as the stack spells it, which also shows the maps that have an unknown key. */
  constructor(
    readonly document: unknown,
    readonly source: string,
  ) {
    super();
  }
}

/** A synthesized stack, read as far as it can be without Terraform. A reference is followed only to a name that it states. */
export class Stack {
  constructor(private readonly json: unknown) {}

  /** The settings of each resource of a type, or of each module, by its Terraform name. */
  blocks(type: string): [name: string, settings: AnyMap][] {
    const blocks = valueAt(this.json, type === "module" ? [type] : ["resource", type]) ?? {};
    return Object.entries(blocks).map(([name, block]) => [name, this.read(block) as AnyMap]);
  }

  /** The name of the role that a module makes for its controller (`iam_role`) or its nodes (`node_iam_role`). */
  moduleRoleName(module: string, role: string): Text {
    const input = (name: string): unknown => this.read(valueAt(this.json, ["module", module, name]));
    const name = input(`${role}_name`);
    return input(`${role}_use_name_prefix`) === false ? concat(name) : concat(name, new Unknown());
  }

  /** The name that a resource or a data source states. */
  nameOf(type: string, name: string, section = "resource"): Text {
    const setting = (key: string): unknown => this.read(valueAt(this.json, [section, type, name, key]));
    return setting("name") === undefined ? concat(setting("name_prefix"), new Unknown()) : concat(setting("name"));
  }

  private read(value: unknown): unknown {
    if (typeof value === "string") return readTemplate(value, (code) => this.evaluate(code));
    if (Array.isArray(value)) return value.map((item) => this.read(item));
    if (!isMap(value)) return value;
    const entries = Object.entries(value).map(([key, item]) => [this.read(key), this.read(item)]);
    return entries.every(([key]) => typeof key === "string") ? Object.fromEntries(entries) : new Unknown();
  }

  private evaluate(code: string): unknown {
    if (/^"([$%]+|[[+])"$/.test(code)) return code.slice(1, -1);
    const [, local, marker] = ENCODED.exec(code) ?? [];
    if (local !== undefined) {
      const document = unmarked(valueAt(this.json, ["locals", local]) ?? null, marker);
      return new Encoded(this.read(document), JSON.stringify(document));
    }

    const [, isData, type = "", name = "", attribute = ""] = ATTRIBUTE.exec(code) ?? [];
    if (type === "module") {
      const [, role, part] = /^((?:node_)?iam_role)_(name|arn)$/.exec(attribute) ?? [];
      if (role === undefined) return new Unknown();
      return part === "name" ? this.moduleRoleName(name, role) : endingIn(this.moduleRoleName(name, role));
    }
    const stated = (): Text => this.nameOf(type, name, isData ? "data" : "resource");
    if (attribute === "name") return stated();
    return /^(aws_iam_role\.arn|aws_sqs_queue\.(url|id))$/.test(`${type}.${attribute}`)
      ? endingIn(stated())
      : new Unknown();
  }
}

/** The ARN of a role, or the URL of a queue, whose name is known and whose account is not. */
export function endingIn(name: Text): Text {
  return concat(new Unknown(), "/", name);
}

/** Puts back the characters that travel as markers, past Terraform's normalization. */
function unmarked(value: unknown, marker: string | undefined): unknown {
  if (marker === undefined) return value;
  const marked = new RegExp(`${marker}([0-9a-f]{8})`, "g");
  return mapText(value, (text) => text.replace(marked, (_, code: string) => String.fromCodePoint(parseInt(code, 16))));
}
