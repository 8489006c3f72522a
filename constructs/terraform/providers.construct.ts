// Which provider configuration each of a construct's blocks goes to.
import { TerraformModule, TerraformStack, type TerraformProvider } from "cdktf";
import type { IConstruct } from "constructs";

const chosen = new WeakMap<object, readonly TerraformProvider[]>();

/** Gives a construct its providers: those `given`, and for other types those of its `sources`, the later first. */
export function useProviders(
  construct: IConstruct,
  given: readonly TerraformProvider[],
  sources: readonly (object | undefined)[],
): void {
  const all = [...sources.flatMap((source) => (source && chosen.get(source)) ?? []), ...given];
  if (all.length > 0) chosen.set(construct, all);
}

/** The provider of one type that a construct's blocks in a stack must name. They need not name the default one. */
export function aliasedProvider(construct: object, stack: TerraformStack, type: string): TerraformProvider | undefined {
  const provider = chosen
    .get(construct)
    ?.findLast((one) => one.terraformResourceType === type && TerraformStack.of(one) === stack);
  return provider?.alias === undefined ? undefined : provider;
}

interface ElementType {
  readonly prototype: unknown;
  readonly tfResourceType?: string;
  /** The provider that a module takes. */
  readonly providerType?: string;
}

/** The meta-argument that sends one of a construct's blocks to its provider. */
export function providerArgument(construct: IConstruct, Type: ElementType): object | undefined {
  const type = Type.providerType ?? Type.tfResourceType?.split("_")[0] ?? "";
  const provider = aliasedProvider(construct, TerraformStack.of(construct), type);
  return provider && (Type.prototype instanceof TerraformModule ? { providers: [provider] } : { provider });
}

export function defaultProvider(scope: IConstruct, type: string): TerraformProvider | undefined {
  return TerraformStack.of(scope)
    .allProviders()
    .find(({ terraformResourceType, alias }) => terraformResourceType === type && alias === undefined);
}
