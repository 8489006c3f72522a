// conda-forge has no tfe provider, so its blocks are held against the binding, which is generated from its schema.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../rig";

const BINDING = "@cdktf/provider-tfe";
const { types } = JSON.parse(readFileSync(join(ROOT, "node_modules", BINDING, ".jsii"), "utf8"));

const camel = (name: string) => name.replace(/_(\w)/g, (_, letter) => letter.toUpperCase());

/** The properties of the class of `tfe_project`, `data_tfe_project` or `provider`, or of its `Config`. */
function propertiesOf(type: string, suffix = "") {
  const module = camel(type.replace(/^tfe_/, ""));
  const name = type === "provider" ? "TfeProvider" : module[0]!.toUpperCase() + module.slice(1);
  return types[`${BINDING}.${module}.${name}${suffix}`]?.properties;
}

function fits(value: unknown, { primitive, collection, union }) {
  if (union) return union.types.some((type) => fits(value, type));
  if (!collection) return typeof value === primitive;
  const isCollection = typeof value === "object" && Array.isArray(value) === (collection.kind === "array");
  return isCollection && Object.values(value!).every((item) => fits(item, collection.elementtype));
}

/** Unknown types and arguments, values of the wrong type, missing arguments, and references that lead nowhere. */
export function bindingFaults(config): string[] {
  const blocksOf = (section: object = {}, prefix = "") =>
    Object.entries(section)
      .filter(([type]) => type.startsWith("tfe_"))
      .flatMap(([type, named]) =>
        Object.entries(named).map(([name, block]) => ({
          address: `${prefix}${type}.${name}`,
          type: prefix.replace(".", "_") + type,
          block,
        })),
      );
  const blocks = [
    { address: "provider", type: "provider", block: config.provider.tfe[0] },
    ...blocksOf(config.resource),
    ...blocksOf(config.data, "data."),
  ];
  const leadsNowhere = ([, address, attribute]: string[]) => {
    const target = blocks.find((one) => one.address === address);
    return !target || !propertiesOf(target.type)?.some(({ name }) => name === camel(attribute!));
  };

  return blocks.flatMap(({ address, type, block: { "//": _comment, ...given } }) => {
    const properties = propertiesOf(type, "Config");
    if (!properties) return [`${address}: unknown type`];
    const wrong = Object.entries(given).filter(
      ([key, value]) => !properties.some((property) => property.name === camel(key) && fits(value, property.type)),
    );
    const missing = properties.filter(
      ({ name, optional }) => !optional && !Object.keys(given).map(camel).includes(name),
    );
    const references = [...JSON.stringify(given).matchAll(/\$\{((?:data\.)?tfe_\w+\.[\w-]+)\.(\w+)\}/g)];
    return [
      ...wrong.map(([key]) => `${address}: wrong ${key}`),
      ...missing.map(({ name }) => `${address}: no ${name}`),
      ...references.filter(leadsNowhere).map(([text]) => `${address}: dangling ${text}`),
    ];
  });
}
