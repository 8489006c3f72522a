import * as z from "zod";
import { mapValues } from "../core";
import type { HelmReleaseSpec } from "../kubernetes/helm/schema";
import { orderShape, type ServedApi } from "../kubernetes/installable";
import * as listed from "./catalogue";
import type { AddonDefinition } from "./definition";
import { companionsOf, statementsOf, type ChosenAddon, type KnownCluster } from "./plan";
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

/** Where a chart's makers publish it besides the catalogue's repository. */
const ALSO_AT = new Map([["cert-manager", "https://charts.jetstack.io"]]);

/** The add-on that installs a chart. Without a `repository`, the name decides. */
export function addonOfChart(name: string, repository?: string): AddonDefinition | undefined {
  const definition = definitions.find(({ chart }) => chart.name === name);
  const isIts = repository === undefined || [definition?.chart.repository, ALSO_AT.get(name)].includes(repository);
  return isIts ? definition : undefined;
}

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

/** The listed add-ons and those that they require. */
export function chosenAddons(addons: AddonsSpec, cluster: KnownCluster = { platform: "kubernetes" }): ChosenAddon[] {
  const named = definitions.flatMap((definition) => {
    const settings = (addons as Record<string, AddonSettings | undefined>)[definition.name];
    return settings ? [{ definition, settings }] : [];
  });
  const chosen = new Map<AddonDefinition, AddonSettings>(named.map((one) => [one.definition, one.settings]));
  const site = { ...cluster, addons: named.map(({ definition }) => definition.name) };
  for (const addon of named) {
    for (const { definition, version } of companionsOf(addon, site)) {
      const delivery = definition.helmOnly ? undefined : addon.settings.delivery;
      const settings = chosen.get(definition) ?? (addonSchema(definition).parse({ delivery }) as AddonSettings);
      chosen.set(definition, { ...settings, version: settings.version ?? version });
    }
  }
  return [...chosen].map(([definition, settings]) => ({ definition, settings }));
}

/** What keeps an add-on off a platform, if anything does. */
export function missingOn(addon: ChosenAddon, platform: KnownCluster["platform"]): "aws" | "role" | undefined {
  const { definition, settings } = addon;
  if (platform === "eks") return undefined;
  if (definition.runsOn === "aws" && platform !== "aws") return "aws";
  if (settings.identity === "none" || (platform === "aws" && definition.usesInstanceProfile)) return undefined;
  return statementsOf(addon, { platform }).length > 0 ? "role" : undefined;
}

/** What a release serves, where its chart is one of the catalogue's. */
export function servedByRelease({ chart, skipCrds }: HelmReleaseSpec): ServedApi[] {
  const name = chart.slice(chart.lastIndexOf("/") + 1);
  const definition = skipCrds ? undefined : addonOfChart(name);
  const { chartApiGroups, apiGroups = [], apiKinds: kinds } = definition ?? {};
  return (chartApiGroups ?? apiGroups).map((group) => ({ group, kinds }));
}
