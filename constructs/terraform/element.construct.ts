import { TerraformDataSource, TerraformModule, TerraformProvider, type TerraformElement } from "cdktf";
import type { Construct } from "constructs";
import { isMap, valueAt, type AnyMap } from "../core/maps";
import type { Problem } from "../core/problem";
import { argumentTable, checkArguments } from "./arguments";

export type ElementClass<Config, Element> = new (scope: Construct, id: string, config: Config) => Element;

/** Changes the configuration of any element, known by its Terraform type and name. */
export type ScopeTransform = (config: AnyMap, type: string, name: string) => AnyMap;

const CONTEXT_KEY = "keelson:transform";
const META_ARGUMENTS = ["connection", "count", "dependsOn", "forEach", "lifecycle", "provider", "provisioners"];

/** Passes every element that Keelson makes in a scope through a transform. Call it before adding to the scope. */
export function transformAll(scope: Construct, transform: ScopeTransform): void {
  scope.node.setContext(CONTEXT_KEY, transform);
}

/** Makes an element after its scope's transform. `$override` holds arguments that the binding lacks, in Terraform's own spelling. */
export function createElement<Config, Element extends TerraformElement>(
  Type: ElementClass<Config, Element>,
  scope: Construct,
  id: string,
  given: Config,
  name: string,
): Element {
  const transform = scope.node.tryGetContext(CONTEXT_KEY) as ScopeTransform | undefined;
  const config = transform?.(given as AnyMap, typeOf(Type, given), name) ?? (given as AnyMap);
  const element = new Type(scope, id, config as Config);
  for (const [path, value] of Object.entries(config.$override ?? {})) element.addOverride(path, value);
  return element;
}

/** The keys of a configuration that its binding does not have. */
export function droppedArguments<Config>(Type: ElementClass<Config, TerraformElement>, config: Config): Problem[] {
  const type = typeOf(Type, config);
  const shape = argumentTable().types[type];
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
