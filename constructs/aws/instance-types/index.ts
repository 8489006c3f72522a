// EC2's instance types. The table is read only when something asks for a type.
import { isToken, nearest, quote, type Finding, type Path } from "../../core";

export interface InstanceType {
  /** `m7g.large` */
  readonly name: string;
  /** `m7g` */
  readonly family: string;
  /** `large` */
  readonly size: string;
  readonly arch: "amd64" | "arm64";
  readonly cpuManufacturer: string;
  /** vCPUs. */
  readonly cpu: number;
  readonly memoryMiB: number;
  readonly clockMHz: number;
  /** Empty on bare metal. */
  readonly hypervisor: "nitro" | "xen" | "";
  readonly encryptsInTransit: boolean;
  readonly localNvmeGB?: number;
  readonly ebsMbps?: number;
  readonly networkMbps?: number;
  /** The pods that the VPC CNI has addresses for without prefix delegation, and two on the host's network. */
  readonly maxPods: number;
  /** The most interfaces on each network card, the default card first. The source lacks it for a few hpc and trn types. */
  readonly networkCards?: readonly number[];
  /** IPv4 addresses on one network interface. It is known where `networkCards` is. */
  readonly addressesPerInterface?: number;
  /** Interfaces for pods that have security groups of their own. */
  readonly branchInterfaces: number;
  /** The most Elastic Fabric Adapters, which is 0 for a type without EFA. */
  readonly efaInterfaces: number;
  /** `count` is 0 for a fraction of a GPU. */
  readonly gpu?: Device & { readonly memoryMiB: number };
  readonly accelerator?: Device & { readonly neuronCores: number };
  /** The list price for Linux in the table's `PRICE_REGION`, in dollars an hour. */
  readonly onDemandPrice?: number;
}

interface Device {
  readonly manufacturer: string;
  readonly name: string;
  readonly count: number;
}

let table: typeof import("./table") | undefined;

export function instanceTable(): typeof import("./table") {
  return (table ??= require("./table") as typeof import("./table"));
}

/** An instance type, unless the table lacks it: it may be newer than the table, or a token. */
export function instanceType(name: string): InstanceType | undefined {
  return instanceTable().typeNamed(name);
}

/** Whether a type has an instance store that is not NVMe. The table gives no size for those, and AWS adds no more. */
export function hasOlderInstanceStore({ family }: InstanceType): boolean {
  return /^(c1|c3|d2|h1|i2|m1|m2|m3|r3|x1|x1e)$/.test(family);
}

export const SIZE_NAME = /^(nano|micro|small|medium|large|\d*xlarge|metal(-\d+xl)?)$/;

/** Finds an instance type that is not even well formed. Any other is taken to exist, which spares loading the table. */
export function* misspeltType(type: string, path: Path): Iterable<Finding> {
  const [family = "", size = ""] = type.split(".");
  if (isToken(type) || (/\d/.test(family) && SIZE_NAME.test(size)) || instanceType(type)) return;
  const { typeNames, TABLE_DATE } = instanceTable();
  const meant = nearest(type, typeNames());
  yield {
    path,
    message: `No instance type known on ${TABLE_DATE} is named ${quote(type)}.`,
    fix: meant ? `Did you mean ${quote(meant)}?` : 'Write a family and a size, such as "m7g.large".',
  };
}
