import * as z from "zod";
import { mapValues, valueAt } from "../core/maps";
import type { Path } from "../core/path";
import { orderShape } from "../kubernetes/order/schema";
import * as listed from "./catalogue";
import type { AddonDefinition } from "./definition";
import { contextOf, statementsOf, stepsTo, type ChosenAddon, type KnownCluster } from "./plan";
import { addonSchema, type AddonSchema, type AddonSettings } from "./settings";

type Listed = (typeof listed)[keyof typeof listed];
type Catalogue = { readonly [Definition in Listed as Definition["name"]]: Definition };
type AddonsShape<More extends z.ZodRawShape> = {
  [Name in keyof Catalogue]: z.ZodOptional<AddonSchema<More & NonNullable<Catalogue[Name]["options"]>>>;
};

/** The add-ons that come with Keelson, in the order of their names. */
export const definitions = Object.values<AddonDefinition>(listed).sort((a, b) => (a.name < b.name ? -1 : 1));

const byName = Object.fromEntries(definitions.map((definition) => [definition.name, definition]));

/** The add-ons that come with Keelson, by their key in a fleet file. */
export const catalogue = byName as Catalogue;

/** The catalogue's add-ons by name, each with more keys than its own. */
export function addonsSchemaWith<More extends z.ZodRawShape>(
  more: More,
): z.ZodObject<AddonsShape<More>, z.core.$strict> {
  const schemaOf = (definition: AddonDefinition): z.ZodType =>
    addonSchema({ ...definition, options: { ...more, ...definition.options } })
      .optional()
      .describe(definition.summary);
  return z.strictObject(mapValues(byName, schemaOf) as AddonsShape<More>);
}

export const addonsSchema = addonsSchemaWith(orderShape);
export type AddonsSpec = z.output<typeof addonsSchema>;

/** The listed add-ons and those that they require, each after what it waits for. */
export function chosenAddons(addons: AddonsSpec, platform: KnownCluster["platform"]): ChosenAddon[] {
  const named = definitions.flatMap((definition) => {
    const settings = (addons as Record<string, AddonSettings | undefined>)[definition.name];
    return settings ? [{ definition, settings }] : [];
  });
  const required = named.flatMap(({ definition, settings }) =>
    (definition.requires?.(settings) ?? [])
      .filter((other) => !named.some((addon) => addon.definition === other))
      .map((other) => ({
        definition: other,
        settings: addonSchema(other).parse({
          delivery: other.helmOnly ? undefined : settings.delivery,
        }) as AddonSettings,
      })),
  );
  const all = [...named, ...required];
  const ordered = new Set<ChosenAddon>();
  const place = (addon: ChosenAddon): void => {
    const gates = all.filter((other) => other !== addon && other.definition.intercepts?.includes("Service"));
    const awaited = [...neededNames(addon, platform), ...gates.map(({ definition }) => definition.name)];
    for (const other of all) if (awaited.includes(other.definition.name)) place(other);
    ordered.add(addon);
  };
  all.forEach(place);
  return [...ordered];
}

/** The add-ons without which this one's install fails. */
export function neededNames(addon: ChosenAddon, platform: KnownCluster["platform"]): string[] {
  const { definition, settings } = addon;
  return [
    ...(definition.requires?.(settings) ?? []).map(({ name }) => name),
    ...(definition.waitsFor?.(contextOf(addon, { platform })) ?? []),
  ];
}

/** Whether an add-on installs the CRD of an object. */
export function serves(
  { apiGroups, apiKinds }: AddonDefinition,
  object: { apiVersion: string; kind: string },
): boolean {
  const [group = ""] = object.apiVersion.split("/");
  return apiGroups?.includes(group) === true && (apiKinds?.includes(object.kind) ?? true);
}

/** What keeps an add-on off a platform, if anything does. */
export function missingOn(addon: ChosenAddon, platform: KnownCluster["platform"]): "aws" | "role" | undefined {
  const { definition, settings } = addon;
  if (platform === "eks") return undefined;
  if (definition.runsOn === "aws" && platform !== "aws") return "aws";
  if (settings.identity === "none" || (platform === "aws" && definition.usesInstanceProfile)) return undefined;
  return statementsOf(addon, { platform }).length > 0 ? "role" : undefined;
}

/** The pod ports that a control plane must reach for these add-ons, each with the setting that gives it. */
export function webhooksOf(addons: AddonsSpec): { name: string; port: number; path: Path }[] {
  return chosenAddons(addons, "kubernetes").flatMap(({ definition, settings }) => {
    const { name, webhookPorts = [], webhookPortAt = "" } = definition;
    const at = ["values", ...stepsTo(webhookPortAt)];
    const moved = webhookPortAt ? valueAt(settings, at) : undefined;
    return webhookPorts.map((port, index) =>
      index === 0 && moved ? { name, port: Number(moved), path: [name, ...at] } : { name, port, path: [name] },
    );
  });
}
