import { Lazy, TerraformVariable, Token, type TerraformStack } from "cdktf";
import { getOrInsert, isMap, mapLeaves, type AnyMap, type Path } from "../../constructs/core";
import { referencesIn } from "../../constructs/terraform/read/template";
import { expression, plainText } from "../../constructs/terraform/text.construct";
import type { FleetCluster } from "./cluster-kind";
import { codeIn, partsOf, referenceOf, type Reference } from "./intrinsics";

/** Gives each fact that only Terraform knows. One is read only when the file asks for it. */
export type FactSources = Readonly<Record<string, () => string>>;

/** An address that the user's own Terraform code refers to, and that the stack must have. */
export interface Wanted {
  readonly address: string;
  path(): Path;
}

/** Turns a cluster's placeholders into one stack's tokens. */
export class Binder {
  readonly wanted: Wanted[] = [];
  hasSecret = false;
  private facts?: FactSources;
  private readonly earlyFacts = new Map<string, string | undefined>();
  private readonly tokens = new Map<string, unknown>();
  private readonly variables = new Map<string, TerraformVariable>();

  constructor(
    private readonly stack: TerraformStack,
    private readonly cluster: FleetCluster<unknown>,
    /** Gives the props for a part of the settings that is more than data. */
    private readonly special: (settings: object) => unknown,
  ) {}

  /** References become tokens, and all else stays text. */
  bind(value: unknown, isCode = false): unknown {
    const reference = referenceOf(value);
    if (reference) return this.token(reference, reference.type);
    if (typeof value === "string") {
      // Code is not escaped later, and a "$" before a reference would turn the reference into literal text.
      const text = (part: string, isLast: boolean): string =>
        plainText(part).replace(/\$+$/, (signs) => (isCode && !isLast ? expression(`"${signs}"`) : signs));
      return partsOf(value)
        .map((part, index, { length }) =>
          typeof part === "string" ? text(part, index === length - 1) : this.token(part, "string"),
        )
        .join("");
    }
    if (Array.isArray(value)) return value.map((item: unknown) => this.bind(item, isCode));
    if (!isMap(value)) return value;
    const bound = (): AnyMap =>
      Object.fromEntries(Object.entries(value).map(([key, item]) => [plainText(key), this.bind(item, isCode)]));
    return this.special(value) ?? bound();
  }

  /** Binds settings in which `${…}` is an expression. */
  bindCode<Value>(value: Value, path: Path): Value {
    mapLeaves(
      value,
      (leaf, at) =>
        this.wanted.push(...this.declared(codeIn(leaf, at)).map((address) => ({ address, path: () => at }))),
      path,
    );
    return this.bind(value, true) as Value;
  }

  offerFacts(facts: FactSources): void {
    this.facts = facts;
    for (const name of this.earlyFacts.keys()) this.earlyFacts.set(name, facts[name]?.());
  }

  private token({ form, text }: Reference, type: string): unknown {
    return getOrInsert(this.tokens, `${form} ${type} ${text}`, () => {
      const value =
        form === "$variable" ? this.variable(text).value : form === "$cluster" ? this.fact(text) : this.code(text);
      const as = type === "number" ? Token.asNumber : type === "list" ? Token.asList : Token.asString;
      return as(value);
    });
  }

  private variable(name: string): TerraformVariable {
    const { type, sensitive, ...rest } = this.cluster.fleet.variables[name] ?? { type: "string" };
    return getOrInsert(this.variables, name, () => {
      const config = { ...rest, type: type === "list" ? "list(string)" : type, sensitive: sensitive || undefined };
      const variable = new TerraformVariable(this.stack, `variable-${name}`, config);
      variable.overrideLogicalId(name);
      if (sensitive) this.hasSecret = true;
      return variable;
    });
  }

  /** The cluster's own settings are bound before there is a cluster to ask. */
  private fact(name: string): unknown {
    if (this.facts) return this.facts[name]?.();
    this.earlyFacts.set(name, undefined);
    return Lazy.anyValue({ produce: () => this.earlyFacts.get(name) });
  }

  private code(text: string): unknown {
    const addresses = this.declared(`\${${text}}`);
    const path = (): Path => pathOf(this.cluster.spec, text) ?? [];
    return Lazy.anyValue({
      produce: ({ suppressBraces }) => {
        // Only now: both stacks bind some settings that just one of them writes.
        this.wanted.push(...addresses.splice(0).map((address) => ({ address, path })));
        return suppressBraces ? `(${text})` : `\${${text}}`;
      },
    });
  }

  /** What a template refers to, after declaring the fleet's variables among that. */
  private declared(template: string): string[] {
    const addresses = referencesIn(template);
    for (const [root, name = ""] of addresses.map((address) => address.split("."))) {
      if (root === "var" && Object.hasOwn(this.cluster.fleet.variables, name)) this.variable(name);
    }
    return addresses;
  }
}

/** Where an expression first stands in the settings. */
function pathOf(value: unknown, code: string): Path | undefined {
  const parts = typeof value === "string" ? partsOf(value) : [referenceOf(value) ?? ""];
  if (parts.some((part) => typeof part !== "string" && part.text === code)) return [];
  for (const [key, item] of typeof value === "object" && value !== null ? Object.entries(value) : []) {
    const path = pathOf(item, code);
    if (path) return [Array.isArray(value) ? Number(key) : key, ...path];
  }
  return undefined;
}
