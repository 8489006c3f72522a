import { mapValues } from "../core";

const QUANTITY = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const DECIMAL_POWERS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** The size of a Kubernetes quantity, or `undefined` for anything else. */
export function amountOf(quantity: string | number): number | undefined {
  const [, digits, binary, decimal, exponent] = QUANTITY.exec(String(quantity)) ?? [];
  if (digits === undefined) return undefined;
  if (binary !== undefined) return Number(digits) * 1024 ** ("KMGTPE".indexOf(binary) + 1);
  return Number(digits) * 10 ** (DECIMAL_POWERS[decimal ?? ""] ?? Number(exponent ?? 0));
}

/** Amounts by resource, as whole numbers: CPU in millicores, memory and storage in bytes. */
export type Resources = Readonly<Record<string, number>>;

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

/** Kubernetes rounds a finer amount up. */
export function resourcesOf(quantities: Readonly<Record<string, string | number>> = {}): Resources {
  const whole = (resource: string, quantity: string | number): number =>
    Math.ceil(Number(((amountOf(quantity) ?? 0) * (resource === "cpu" ? 1000 : 1)).toPrecision(15)));
  return mapValues(quantities, (quantity, resource) => whole(resource, quantity));
}

/** Combines amounts resource by resource. One that is missing counts as 0. */
export function combine(all: readonly Resources[], operation = (a: number, b: number): number => a + b): Resources {
  // A spread would give each result a hidden class of its own once it gains a key, which slows all that read it.
  const result: Record<string, number> = Object.assign({}, all[0]);
  for (let index = 1; index < all.length; index++) {
    const resources = all[index] as Resources;
    for (const resource in resources)
      result[resource] = operation(result[resource] ?? 0, resources[resource] as number);
  }
  return result;
}

export function subtract(from: Resources, ...parts: readonly Resources[]): Resources {
  return combine([from].concat(parts), (a, b) => a - b);
}

const UNITS = [
  { unit: "Gi", size: GIB },
  { unit: "Mi", size: MIB },
  { unit: "G", size: 1e9 },
  { unit: "M", size: 1e6 },
  { unit: "Ki", size: 1024 },
];

/** An amount as a Kubernetes quantity: `1930m`, `6844Mi`. */
export function formatAmount(resource: string, amount: number): string {
  if (resource === "cpu") return amount % 1000 === 0 ? String(amount / 1000) : `${amount}m`;
  if (amount === 0 || !/^(memory|ephemeral-storage|hugepages-.*)$/.test(resource)) return String(amount);
  const whole = UNITS.find(({ size }) => amount % size === 0);
  return whole ? `${amount / whole.size}${whole.unit}` : String(amount);
}
