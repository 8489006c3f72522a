// Reads the generated rows, each when it is first asked for.
import type { InstanceType } from ".";
import { ROWS } from "./table.generated";

export { PRICE_DATE, PRICE_REGION, TABLE_DATE } from "./table.generated";

const rows = ROWS.trim().split("\n");
const types = new Map<string, InstanceType>();

function nameIn(row: string): string {
  return row.slice(0, row.indexOf(","));
}

function typeIn(row: string): InstanceType {
  let type = types.get(nameIn(row));
  if (type === undefined) {
    type = readRow(row);
    // Machines ask by the type's own string, which a map finds without comparing text.
    types.set(type.name, type);
  }
  return type;
}

export function typeNames(): string[] {
  return rows.map(nameIn);
}

export function typeNamed(name: string): InstanceType | undefined {
  const read = types.get(name);
  const start = read ? 0 : ROWS.indexOf(`\n${name},`) + 1;
  if (start === 0) return read;
  const type = typeIn(ROWS.slice(start, ROWS.indexOf("\n", start)));
  return type.name === name ? type : undefined;
}

let all: readonly InstanceType[] | undefined;

export function allTypes(): readonly InstanceType[] {
  return (all ??= rows.map(typeIn));
}

/** The first type that passes a test. The rows after it stay unread. */
export function findType(test: (type: InstanceType) => boolean): InstanceType | undefined {
  const row = rows.find((one) => test(typeIn(one)));
  return row === undefined ? undefined : typeIn(row);
}

let families: ReadonlySet<string> | undefined;

export function isFamily(name: string): boolean {
  return (families ??= new Set(rows.map((row) => row.slice(0, row.indexOf("."))))).has(name);
}

/** The listed sizes of a family such as `m7g`. */
export function typesOfFamily(family: string): InstanceType[] {
  const prefix = `${family}.`;
  return isFamily(family) ? rows.filter((row) => row.startsWith(prefix)).map(typeIn) : [];
}

function readRow(row: string): InstanceType {
  const cells = row.split(",");
  const name = cells[0] as string;
  const dot = name.indexOf(".");
  return {
    name,
    family: name.slice(0, dot),
    size: name.slice(dot + 1),
    arch: cells[1] as InstanceType["arch"],
    cpuManufacturer: cells[2] as string,
    cpu: Number(cells[3]),
    memoryMiB: Number(cells[4]),
    clockMHz: Number(cells[5]),
    hypervisor: cells[6] as InstanceType["hypervisor"],
    encryptsInTransit: cells[7] !== "",
    localNvmeGB: cells[8] ? Number(cells[8]) : undefined,
    ebsMbps: cells[9] ? Number(cells[9]) : undefined,
    networkMbps: cells[10] ? Number(cells[10]) : undefined,
    maxPods: Number(cells[11]),
    networkCards: cells[12]?.match(/\d+/g)?.map(Number),
    addressesPerInterface: cells[13] ? Number(cells[13]) : undefined,
    branchInterfaces: Number(cells[14]),
    efaInterfaces: Number(cells[15]),
    gpu: cells[16] ? readGpu(cells[16]) : undefined,
    accelerator: cells[17] ? readAccelerator(cells[17]) : undefined,
    onDemandPrice: cells[18] ? Number(cells[18]) : undefined,
  };
}

function readGpu(cell: string): InstanceType["gpu"] {
  const [manufacturer = "", name = "", count, memory] = cell.split(" ");
  return { manufacturer, name, count: Number(count), memoryMiB: Number(memory) };
}

function readAccelerator(cell: string): InstanceType["accelerator"] {
  const [manufacturer = "", name = "", count, cores = 0] = cell.split(" ");
  return { manufacturer, name, count: Number(count), neuronCores: Number(cores) };
}
