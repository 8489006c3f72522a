import pLimit from "p-limit";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import type { Api } from "../live/api";
import type { LiveRelease } from "../live/helm";
import { field, type KubernetesObject } from "../live/objects";
import { ApiError } from "../live/request";
import type { Expected, ExpectedRelease } from "./expected";

/** `unchecked`: the server refused to show it. `skipped`: only Terraform knows what to look for. */
export type Status = "ok" | "warning" | "failed" | "unchecked" | "skipped";

export interface Verdict {
  readonly status: Status;
  readonly message: string;
  readonly details?: readonly string[];
  readonly fix?: string;
}

export interface Finding extends Verdict {
  /** Which check this came from. It is part of the JSON output. */
  readonly check: string;
  readonly subject: string;
}

/** A cluster as the file has it and as it runs. What is fetched through it is fetched once. */
export interface Survey {
  readonly cluster: CheckedCluster;
  readonly expected: Expected;
  readonly api: Api;
  /** The API server's version. */
  readonly version: string;
  release(expected: ExpectedRelease): Promise<LiveRelease | undefined>;
  /** The plain objects of all releases and files, each with the namespace that it lands in. */
  objects(): Promise<KubernetesObject[]>;
  object(wanted: KubernetesObject): Promise<KubernetesObject | undefined>;
}

export type Check = (survey: Survey) => Promise<Finding[]>;

export const REAPPLY = "Apply the file, or change it to match.";

export function ok(message: string): Verdict {
  return { status: "ok", message };
}

export function failed(message: string, fix: string, details?: readonly string[]): Verdict {
  return { status: "failed", message, details, fix };
}

/** Something that the file does not name. On a cluster that Keelson only adds to, others may well manage it. */
export function unmanaged({ cluster: { spec } }: Survey, message: string, fix: string): Verdict {
  const isShared = spec.kind === "kubernetes" || field(spec, "existing") === true;
  return { status: isShared ? "warning" : "failed", message, fix };
}

/** Judges one subject. A request that the server refuses leaves it unchecked, and the other checks go on. */
export async function judge(check: string, subject: string, decide: () => Promise<Verdict>): Promise<Finding[]> {
  return attempt(check, subject, async () => [{ check, subject, ...(await decide()) }]);
}

export async function attempt(check: string, subject: string, find: () => Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await find();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return [{ check, subject, status: "unchecked", message: error.reason, fix: error.problems[0]?.fix }];
  }
}

/** The findings of each item, in order, a few items at a time. */
export async function each<Item>(items: readonly Item[], find: (item: Item) => Promise<Finding[]>): Promise<Finding[]> {
  const limit = pLimit(8);
  return (await Promise.all(items.map((item) => limit(find, item)))).flat();
}
