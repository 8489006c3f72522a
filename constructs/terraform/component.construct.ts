import {
  Annotations,
  Fn,
  TerraformLocal,
  TerraformModule,
  TerraformResource,
  TerraformStack,
  type ITerraformDependable,
  type TerraformElement,
  type TerraformProvider,
} from "cdktf";
import { Construct } from "constructs";
import * as z from "zod";
import { valueAt, type AnyMap } from "../core/maps";
import { parseSpec } from "../core/parse";
import { formatProblem, isError, KeelsonError, under, type Problem } from "../core/problem";
import { applyWaivers, parseAndValidate, waiver, type Waiver } from "../core/rule";
import { addressOf, claimAddress, createElement, droppedArguments, type ElementClass } from "./element.construct";
import { exactJson } from "./exact-json";
import { moveFrom } from "./moves.construct";
import { providerArgument, useProviders } from "./providers.construct";
import { startOwnedRecord } from "./stack-files.construct";
import { encode, expression } from "./text.construct";
import { applyTransform, type Transform, type Transforms } from "./transform";

/** Something to wait for: a Keelson construct, or any Terraform resource or module. */
export type Dependency = ITerraformDependable | { readonly dependables: readonly ITerraformDependable[] };

/** The props that every Keelson construct takes. */
export interface ComponentProps<Configs = unknown> {
  /** What must exist before this construct's resources, and outlive them. */
  readonly dependsOn?: readonly Dependency[];
  /** The providers to use in place of the stack's default ones. Defaults to those of `cluster`, in the same stack. */
  readonly providers?: readonly TerraformProvider[];
  /** Changes to the underlying resources, for what no prop offers. */
  readonly transform?: Transforms<Configs>;
  /** Rules that do not apply to one of these props, each with a reason. */
  readonly waivers?: readonly Waiver[];
}

export interface Position extends Pick<ComponentProps, "dependsOn" | "providers"> {
  readonly cluster?: object;
  /** The ID that the construct had before. */
  readonly movedFrom?: string;
}

/** A scope whose settings have passed the rules already, as a fleet file's have. */
export class CheckedScope extends Construct {}

const FOREIGN_PROVIDER: Problem = {
  rule: "keelson/foreign-provider",
  severity: "error",
  path: ["providers"],
  message: "This provider belongs to another stack, so Terraform would not find it.",
  fix: "Add a provider to this construct's own stack.",
};

/** The base of every Keelson construct: it checks props, escapes text, and names resources. */
export abstract class Component extends Construct {
  /** The IDs of this construct and of the Keelson constructs that made it. Other parents play no part in an address. */
  private readonly names: readonly string[];
  /** The same, before one of them was renamed. */
  private readonly formerNames?: readonly string[];
  /** What this construct, or the one that made it, was told to wait for. */
  protected readonly prerequisites: readonly ITerraformDependable[];

  protected waivers: readonly Waiver[] = [];
  /** Its settings with their defaults, unless a parent has checked them. */
  protected ownSettings?: unknown;

  constructor(scope: Construct, id: string, props: Position = {}) {
    super(scope, id);
    startOwnedRecord(TerraformStack.of(this));
    this.names = scope instanceof Component ? [...scope.names, id] : [id];
    const above = scope instanceof Component ? scope.formerNames : undefined;
    if (above !== undefined || props.movedFrom !== undefined)
      this.formerNames = [...(above ?? this.names.slice(0, -1)), props.movedFrom ?? id];
    const inherited = scope instanceof Component ? scope.prerequisites : [];
    this.prerequisites = dependablesOf([...inherited, ...(props.dependsOn ?? [])]);
    const given = props.providers ?? [];
    if (given.some((provider) => TerraformStack.of(provider) !== TerraformStack.of(this)))
      this.refuse([FOREIGN_PROVIDER]);
    useProviders(this, given, [props.cluster, scope]);
  }

  /** What to put in a plain resource's `dependsOn` to wait for this construct. */
  get dependables(): ITerraformDependable[] {
    return this.node.findAll().filter(isManaged);
  }

  /** Whether the rules are left to a parent that has run them. */
  protected get isChecked(): boolean {
    const { scope } = this.node;
    return scope instanceof Component || scope instanceof CheckedScope;
  }

  /**
   * Parses this construct's settings and fills in their defaults. Malformed ones throw. What `check` finds once the app
   * is whole becomes validation errors and warnings.
   */
  protected settings<Schema extends z.ZodType>(
    schema: Schema,
    props: object,
    check: (spec: z.output<Schema>) => Problem[] = () => [],
  ): z.output<Schema> {
    const { dependsOn, providers, transform, waivers = [], ...input } = props as ComponentProps;
    const parsedWaivers = parseSpec(z.array(waiver), waivers);
    if (parsedWaivers.problems.length > 0) this.refuse(under(["waivers"], parsedWaivers.problems));
    const { spec, problems } = parseAndValidate(schema, input, () => []);
    if (problems.length > 0) this.refuse(problems);
    if (this.isChecked) return spec;

    this.waivers = waivers;
    this.ownSettings = spec;
    const warned = new Set<string>();
    this.node.addValidation({
      validate: () => {
        const all = parseAndValidate(schema, input, () => applyWaivers(check(spec), waivers)).problems;
        for (const warning of all.filter((problem) => !isError(problem)).map((problem) => formatProblem(problem))) {
          if (!warned.has(warning)) Annotations.of(this).addWarning(warning);
          warned.add(warning);
        }
        return all.filter(isError).map((error) => formatProblem(error));
      },
    });
    return spec;
  }

  /** Stops at a prop that must be one of Keelson's objects, known by one `member`. JavaScript has no compiler to do so. */
  protected requireObject(prop: string, value: unknown, member: string, wanted: string): void {
    if (typeof value === "object" && value !== null && member in value) return;
    const message = value === undefined ? `"${prop}" is missing.` : `"${prop}" cannot be given as plain data.`;
    this.refuse([{ rule: "schema/wrong-type", severity: "error", path: [prop], message, fix: `Pass ${wanted}.` }]);
  }

  /** Stops at settings that nothing can be built from. */
  protected refuse(problems: readonly Problem[]): never {
    throw new KeelsonError(problems.map((problem) => ({ ...problem, file: this.node.path })));
  }

  /**
   * Adds a resource, data source or module. Its text is escaped, it waits for this construct's `dependsOn` (a data
   * source does not), and its address is this construct's name followed by `part`, which may be empty.
   */
  protected add<Config extends object, Element extends TerraformElement>(
    Type: ElementClass<Config, Element>,
    part: string | readonly string[],
    config: NoInfer<Config>,
    transform?: Transform<NoInfer<Config>>,
  ): Element {
    const parts = [part].flat().filter(Boolean);
    const { dependsOn = [], ...attributes } = config as { dependsOn?: ITerraformDependable[] };
    const waits = this.inThisStack(isManaged(Type.prototype) ? [...this.prerequisites, ...dependsOn] : dependsOn);
    const encoded = {
      ...providerArgument(this, Type),
      ...encode(attributes),
      ...(waits.length > 0 && { dependsOn: [...new Set(waits)] }),
    } as Config;
    const id = [Type.name, ...parts.map((name) => addressOf([name]))].join("_");
    const own = applyTransform(encoded, parts.at(-1) ?? "", transform);
    if (transform !== undefined) this.refuseDropped(Type, own, attributes);
    const element = createElement(Type, this, id, own, this.address(parts));
    claimAddress(element, this.address(parts));
    if (this.formerNames && isManaged(element)) moveFrom(element, addressOf([...this.formerNames, ...parts]));
    return element;
  }

  /** Stops at the keys that a transform has added and the binding would drop without a word. */
  private refuseDropped<Config extends object>(
    Type: ElementClass<Config, TerraformElement>,
    config: Config,
    before: object,
  ): void {
    const problems = droppedArguments(TerraformStack.of(this), Type, config).filter(
      ({ path }) => valueAt(before, path) === undefined,
    );
    if (problems.length > 0) this.refuse(under(["transform"], problems));
  }

  /** `depends_on` cannot reach another stack, so for what lies there this whole stack waits for that one. */
  private inThisStack(dependables: readonly ITerraformDependable[]): ITerraformDependable[] {
    const own = TerraformStack.of(this);
    return dependables.filter((one) => {
      const stack = Construct.isConstruct(one) ? TerraformStack.of(one) : own;
      if (stack !== own) own.addDependency(stack);
      return stack === own;
    });
  }

  /** A structure as JSON text, such as a policy. It stays readable in a local, and Terraform encodes it, tokens and all. */
  protected json(part: string | readonly string[], value: unknown): string {
    return Fn.jsonencode(this.local(part, value).expression);
  }

  /** Like `json`, for text that Helm will read as YAML. */
  protected helmValues(part: string | readonly string[], values: AnyMap): string {
    const { value, toText } = exactJson(values);
    return expression(toText(`local.${this.local(part, value).friendlyUniqueId}`));
  }

  private local(part: string | readonly string[], value: unknown): TerraformLocal {
    const parts = [part].flat();
    const local = new TerraformLocal(this, `Local_${addressOf(parts)}`, encode(value));
    claimAddress(local, this.address(parts));
    return local;
  }

  /** The Terraform name of one of this construct's parts. */
  protected address(parts: readonly string[]): string {
    return addressOf([...this.names, ...parts]);
  }
}

function isManaged(element: unknown): element is TerraformResource | TerraformModule {
  return element instanceof TerraformResource || element instanceof TerraformModule;
}

export function dependablesOf(dependencies: readonly Dependency[] = []): ITerraformDependable[] {
  return [...new Set(dependencies.flatMap((one) => ("dependables" in one ? one.dependables : [one])))];
}
