import {
  Lazy,
  Op,
  ref,
  TerraformDataSource,
  TerraformElement,
  TerraformModule,
  TerraformProvider,
  TerraformStack,
  Token,
  type Postcondition,
  type TerraformResource,
} from "cdktf";
import type { Construct } from "constructs";
import {
  compareVersions,
  constraintAdmits,
  isMap,
  mapAt,
  PROVIDER_VERSIONS,
  refusal,
  shortHash,
  valueAt,
  type AnyMap,
  type Problem,
  type ProviderName,
} from "../core";
import { defaultCondition, keptValues } from "./hazards";
import type { KeptSetting } from "./resource-type";
import { recordOwned } from "./stack-files.construct";
import { argumentsInUse, checkArguments, newerArguments, providerOfType } from "./transform";

const owners = new WeakMap<TerraformStack, Map<string, string>>();

/**
 * Joins names into a Terraform name. `_` parts them, so a name that holds one, or anything that Terraform refuses,
 * gets a hash to keep it apart from its neighbours. Addresses are in users' state: never change the method.
 */
export function addressOf(names: readonly string[]): string {
  const address = names
    .map((name) => (/^[A-Za-z0-9-]+$/.test(name) ? name : `${name.replace(/[^A-Za-z0-9-]+/g, "-")}-${shortHash(name)}`))
    .join("_");
  return /^[A-Za-z]/.test(address) ? address : `_${address}`;
}

/** Gives an element its address. CDKTF would silently merge two elements that share one. */
export function claimAddress(element: TerraformElement, address: string): void {
  const stack = TerraformStack.of(element);
  const taken = owners.get(stack) ?? new Map<string, string>();
  owners.set(stack, taken);

  const key = `${element.constructor.name} ${address}`;
  const owner = taken.get(key);
  if (owner !== undefined) {
    throw refusal(
      "keelson/duplicate-address",
      `${element.node.path} and ${owner} would both be named "${address}" in Terraform. An address comes from a construct's own ID, not from its parents.`,
      "Give one of the two constructs another ID.",
    );
  }
  taken.set(key, element.node.path);
  element.overrideLogicalId(address);
  recordOwned(element);
}

export type ElementClass<Config, Element> = new (scope: Construct, id: string, config: Config) => Element;

/** Changes the configuration of any element, known by its Terraform type and name. */
export type ScopeTransform = (config: AnyMap, type: string, name: string) => AnyMap;

const CONTEXT_KEY = "keelson:transform";
const META_ARGUMENTS = ["connection", "count", "dependsOn", "forEach", "lifecycle", "provider", "provisioners"];

/** Passes every element that Keelson makes in a scope through a transform. Call it before adding to the scope. */
export function transformAll(scope: Construct, transform: ScopeTransform): void {
  scope.node.setContext(CONTEXT_KEY, transform);
}

/** Makes an element after its scope's transform. `$override` holds unchecked arguments, in Terraform's own spelling. */
export function createElement<Config, Element extends TerraformElement>(
  Type: ElementClass<Config, Element>,
  scope: Construct,
  id: string,
  given: Config,
  name: string,
): Element {
  const transform = scope.node.tryGetContext(CONTEXT_KEY) as ScopeTransform | undefined;
  const type = typeOf(Type, given);
  const config = transform?.(given as AnyMap, type, name) ?? (given as AnyMap);
  const element = new Type(scope, id, config as Config);
  const overrides = [...newerArguments(type, config), ...Object.entries(config.$override ?? {})];
  for (const [path, value] of overrides) element.addOverride(path, value);
  requireLastBinding(element);
  requireCurrentProvider(element);
  return element;
}

/** The provider version that the last release of each prebuilt binding was generated from. */
export const BINDING_VERSIONS: Readonly<Record<string, string>> = {
  aws: "6.25.0",
  google: "6.50.0",
  helm: "3.1.1",
  kubernetes: "2.38.0",
  tfe: "0.71.0",
};

/** An older binding drops the arguments that it does not know, such as EKS's `deletion_protection`, without a word. */
function requireLastBinding(element: TerraformElement): void {
  const { providerName = "", providerVersion } = (element as TerraformResource).terraformGeneratorMetadata ?? {};
  const needed = BINDING_VERSIONS[providerName];
  if (!needed || !providerVersion || compareVersions(providerVersion, needed) >= 0) return;
  const binding = `@cdktf/provider-${providerName}`;
  throw refusal(
    "keelson/old-binding",
    `The installed ${binding} is for provider ${providerVersion}, and could drop settings. Keelson needs the one for ${needed}.`,
    `Run "npm install ${binding}@latest".`,
  );
}

/** The prebuilt bindings are archived, and pin old providers. A version that the stack names itself stays. */
function requireCurrentProvider(element: TerraformElement): void {
  const { providerName = "", providerVersion } = (element as TerraformResource).terraformGeneratorMetadata ?? {};
  const current: string | undefined = PROVIDER_VERSIONS[providerName as ProviderName];
  if (!current || !providerVersion || compareVersions(providerVersion, current) >= 0) return;
  const stack = TerraformStack.of(element);
  if (requiredVersion(stack, providerName) === undefined)
    stack.addOverride(`terraform.required_providers.${providerName}.version`, current);
}

/** The constraint that a stack has put in place of a binding's pin so far. */
function requiredVersion(stack: TerraformStack, provider: string): string | undefined {
  const { version } = mapAt(Reflect.get(stack, "rawOverrides"), "terraform", "required_providers", provider);
  return typeof version === "string" ? version : undefined;
}

/** A value that is left out where the stack's provider is none of these versions. An app may name its own at any time. */
export function withProvider(scope: Construct, provider: string, range: string, value: string): string {
  return Lazy.stringValue({
    produce: () =>
      constraintAdmits(requiredVersion(TerraformStack.of(scope), provider) ?? ">= 0", range) ? value : undefined,
  });
}

/** A resource's arguments in Terraform's own spelling, with its overrides. Tokens are not resolved. */
export function argumentsOf(resource: TerraformResource): AnyMap {
  return mapAt(resource.toTerraform(), "resource", resource.terraformResourceType, resource.friendlyUniqueId);
}

/** Keeps the provider from updating an attribute, and stops the run while it differs from the wanted value. */
export function holdAttribute(
  resource: TerraformResource,
  path: string,
  wanted: string | boolean,
  errorMessage: string,
): void {
  const { ignoreChanges = [], postcondition = [] } = resource.lifecycle ?? {};
  // CDKTF writes a false on the right of an operator as `undefined`.
  const condition = Token.asString(Op.eq(ref(`self.${path}`), wanted === false ? ref("false") : wanted));
  resource.lifecycle = {
    ...resource.lifecycle,
    ignoreChanges: ignoreChanges === "all" ? "all" : [...ignoreChanges, path],
    postcondition: [...postcondition, { condition, errorMessage }],
  };
}

class Import extends TerraformElement {
  constructor(
    private readonly resource: TerraformResource,
    private readonly ids: unknown,
  ) {
    super(resource, "import");
  }

  override toTerraform(): object {
    // A resource has one import block at most, and an app's own `importFrom` comes first.
    if (valueAt(this.resource.toTerraform(), ["import"])) return {};
    const to = `${this.resource.terraformResourceType}.${this.resource.friendlyUniqueId}`;
    return { import: [{ for_each: this.ids, to, id: "${each.value}" }] };
  }
}

/** Takes an object over in place of making it. `ids` is a set that holds its ID, or nothing. */
export function importAny(resource: TerraformResource, ids: unknown): void {
  new Import(resource, ids);
}

/** Stops the plan while a setting that the resource does not state is still in force. */
export function guardKeptSettings(resource: TerraformResource, kept: (attributes: AnyMap) => KeptSetting[]): void {
  const settings = kept(argumentsOf(resource));
  // Decided at synth, because an app may still set the attribute on the resource. CDKTF drops an undefined item.
  const whileUnset = <Item>(setting: KeptSetting, item: unknown): Item =>
    Lazy.anyValue({
      produce: () => (keptValues(argumentsOf(resource), setting).length === 0 ? item : undefined),
    }) as Item;
  const { ignoreChanges = [], postcondition = [] } = resource.lifecycle ?? {};
  const ignored = settings.filter(({ isIgnored }) => isIgnored).map((one) => whileUnset<string>(one, one.attribute));
  const guards = settings.map((one) =>
    whileUnset<Postcondition>(one, { condition: defaultCondition(one), error_message: one.message }),
  );
  resource.lifecycle = {
    ...resource.lifecycle,
    ...(ignored.length > 0 && ignoreChanges !== "all" && { ignoreChanges: [...ignoreChanges, ...ignored] }),
    postcondition: [...postcondition, ...guards],
  };
}

/** The keys of a configuration that the stack's provider does not have. */
export function droppedArguments<Config>(
  stack: TerraformStack,
  Type: ElementClass<Config, TerraformElement>,
  config: Config,
): Problem[] {
  const type = typeOf(Type, config);
  const shape = argumentsInUse(type, requiredVersion(stack, providerOfType(type)));
  if (shape === undefined || !isMap(config)) return [];
  const meta = Object.fromEntries([...META_ARGUMENTS, "$override"].map((key) => [key, "any" as const]));
  return checkArguments({ ...meta, ...shape }, config, [])
    .filter(({ rule }) => rule === "schema/unknown-key")
    .map((problem) => ({ ...problem, message: `${type} has no such argument, so it would be dropped.` }));
}

/** Such as `aws_vpc`, `data.aws_region`, `provider.aws` or `module`. */
function typeOf<Config>(Type: ElementClass<Config, TerraformElement>, config: Config): string {
  const prototype: unknown = Type.prototype;
  if (prototype instanceof TerraformModule) return "module";
  const type =
    (Type as { tfResourceType?: string }).tfResourceType ?? String(valueAt(config, ["terraformResourceType"]));
  if (prototype instanceof TerraformProvider) return `provider.${type}`;
  return prototype instanceof TerraformDataSource ? `data.${type}` : type;
}
