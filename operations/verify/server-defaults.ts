import { isMap, mapValues, type AnyMap } from "../../constructs/core/maps";
import { groupPath, type Api } from "../live/api";
import { field, type ObjectType } from "../live/objects";

export interface Schema {
  readonly default?: unknown;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | boolean;
  readonly items?: Schema;
  readonly "x-kubernetes-group-version-kind"?: readonly { readonly kind: string }[];
}

/** A custom resource's schema, from the OpenAPI document, which unlike its CRD any user may read. */
export async function schemaOf(api: Api, { apiVersion, kind }: ObjectType): Promise<Schema | undefined> {
  const document = await api.document(`/openapi/v3${groupPath(apiVersion)}`);
  return Object.values(field<Record<string, Schema>>(document, "components.schemas") ?? {}).find((schema) =>
    schema["x-kubernetes-group-version-kind"]?.some((type) => type.kind === kind),
  );
}

/** A value as the API server would store it. */
export function withDefaults(given: unknown, schema: Schema | undefined): unknown {
  const value = given ?? schema?.default;
  if (schema === undefined) return value;
  if (Array.isArray(value)) return value.map((item) => withDefaults(item, schema.items));
  if (!isMap(value)) return value;
  const { properties = {}, additionalProperties: others } = schema;
  const all: AnyMap = { ...mapValues(properties, () => undefined), ...value };
  return mapValues(all, (item, key) => withDefaults(item, properties[key] ?? (isMap(others) ? others : undefined)));
}
