// What a feature tells `keelson recover` about its resource types: how to find one that a killed apply left unrecorded.
import pLimit from "p-limit";
import { valueAt, type AnyMap } from "../core";

/** An object in the cloud that is what a plan asks for, with whatever speaks for its being this stack's. */
export interface Found {
  /** What Terraform imports it by. */
  readonly id: string;
  /** Left out for a kind that is ready as soon as it exists, and for an object that is neither sound nor lost. */
  readonly phase?: "busy" | "ready" | "failed";
  /** It is inside, or built on, an object that the state holds. */
  readonly isOnOurs?: boolean;
  /** Whether something has been built on it. Left out where that cannot be seen. */
  readonly isUsed?: boolean;
  /** It has the planned tags and settings, and no others. */
  readonly isExact?: boolean;
  /** When it was made, or else the oldest thing that uses it. A number counts seconds. */
  readonly madeAt?: string | number;
}

/** Reads from the clouds, as the stack's providers. An answer is empty where there is no such object. */
export interface Clouds {
  /** `command` is the AWS CLI's, such as `eks describe-cluster`. */
  aws<Answer>(command: string, input?: object): Promise<Partial<Answer>>;
  /** `path` follows the API's base, such as `projects/P/global/networks/N`. */
  google<Answer>(api: GoogleApi, path: string): Promise<Partial<Answer>>;
}

export interface GoogleApi {
  readonly base: string;
  /** The environment variable that gives the provider another base. */
  readonly variable: string;
}

export interface Search extends Clouds {
  /** Whether the state has an object of this type with this ID, or with this value at a path such as `a.0.b`. */
  holds(type: string, value: string | undefined, path?: string): boolean;
}

/** How to find the objects of one resource type. */
export interface Lookup<Key extends string = string> {
  /** The attributes that say which object is meant. There is no search until the plan knows them all. */
  readonly keys: readonly Key[];
  /** More attributes that tell two objects apart, and that may be unset. */
  readonly optionalKeys?: readonly string[];
  /** Whether the cloud refuses a second object with the same keys. */
  readonly isUnique: boolean;
  /** Whether the cloud may still be working on one after Terraform has gone. */
  readonly isSlow?: boolean;
  /** Whether the cloud refuses changes to what is inside one while it is busy, so that it is always waited for. */
  readonly blocksOthers?: boolean;
  find(keys: Record<Key, string>, search: Search, planned: AnyMap): Promise<Found[]>;
  /** Edits the state's record so that the next apply does a step that an interrupt skipped, and names that repair. */
  finish?(object: Recorded): string | undefined;
}

/** An object that the state holds. */
export interface Recorded {
  /** Its attributes in the state. Changes to them are saved. */
  readonly stored: AnyMap;
  /** Its attributes as the cloud has them now. */
  readonly refreshed: AnyMap;
  /** Whether this run has imported or untainted it. */
  readonly wasRepaired: boolean;
  /** The planned attributes of the stack's resources of a type. */
  planned(type: string): AnyMap[];
}

/** For a type that needs no search, because making one a second time gives the same object. */
export const IDEMPOTENT = "idempotent";

/** By resource type. */
export type Lookups = Readonly<Record<string, Lookup | typeof IDEMPOTENT>>;

export function lookup<const Key extends string>(definition: Lookup<Key>): Lookup {
  return definition;
}

/** The text at a path such as `vpc_config.0.vpc_id`. */
export function attributeText(values: unknown, path: string): string | undefined {
  const steps = path.split(".").map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  const value = valueAt(values, steps);
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** Whether a name is the planned one, or one that Terraform would make from the planned prefix. */
export function isNamed(name: string, planned: AnyMap, attribute: string): boolean {
  const prefix = attributeText(planned, `${attribute}_prefix`);
  if (prefix === undefined) return name === planned[attribute];
  return name.startsWith(prefix) && /^[0-9a-f]{26}$/.test(name.slice(prefix.length));
}

export function millisecondsOf(time: string | number): number {
  return typeof time === "number" ? time * 1000 : Date.parse(time);
}

export function earliest(times: readonly (string | number)[]): string | number | undefined {
  return times.toSorted((a, b) => millisecondsOf(a) - millisecondsOf(b))[0];
}

/** A few at a time, because each look-up may be a process. */
export async function mapFew<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result[]>,
  atOnce = 4,
): Promise<Result[]> {
  const limit = pLimit(atOnce);
  return (await Promise.all(items.map((item) => limit(work, item)))).flat();
}
