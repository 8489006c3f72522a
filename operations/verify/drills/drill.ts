// What the tests that write to a cluster share: a namespace of pause pods, waiting, and cleaning up whatever happens.
import { setTimeout as sleep } from "node:timers/promises";
import { KeelsonError, maskText, secondsOf } from "../../../constructs/core";
import { NODE_POOL } from "../../../constructs/karpenter/model/requirements";
import type { Api } from "../../live/api";
import {
  statusConditionsOf,
  describeCondition,
  field,
  namespacedName,
  titleOf,
  TYPES,
  type LiveObject,
} from "../../live/objects";
import { ApiError } from "../../live/request";
import type { DrillWorkload } from "./workload";

const USUAL_TIMEOUT = "10m";
/** The first looks come quickly, and later ones spare the server. */
const POLL_MILLISECONDS = { first: 250, longest: 3000 };
const QUIET_SECONDS = 30;

export interface DrillOptions {
  readonly image: string;
  readonly timeout?: string;
  readonly signal?: AbortSignal;
  readonly onProgress?: (line: string) => void;
}

export interface DrillResult {
  readonly status: "passed" | "failed" | "interrupted";
  readonly namespace: string;
  /** Why it did not pass. */
  readonly reasons: readonly string[];
  readonly cleanedUp: boolean;
}

/** What a look at the cluster found: how things stand, and whether the wait is over. */
export type Progress = readonly [text: string, isDone: boolean];

interface Wait {
  /** What to say when the time is up, such as "New nodes did not register". */
  readonly failure: string;
  /** Whether it waits for nodes to go. */
  readonly isShrinking?: boolean;
  /** What to add to the default timeout. */
  readonly extraSeconds?: number;
}

/** Ends a drill as failed. */
export class Stop extends Error {
  constructor(readonly reasons: readonly string[]) {
    super();
  }
}

export class Drill {
  /** The pool's NodeClaims and nodes from before the drill, by name. */
  readonly earlier = new Set<string>();
  private readonly made: LiveObject[] = [];
  private scene: Scene;

  constructor(
    private readonly api: Api,
    pool: LiveObject,
    private readonly workload: DrillWorkload,
    private readonly options: DrillOptions,
  ) {
    this.scene = { pool, deployment: workload.deployment, claims: [], nodes: [] };
  }

  /** Runs the steps, and then removes all that they made. */
  async run(steps: () => Promise<void>): Promise<DrillResult> {
    let status: DrillResult["status"] = "passed";
    const reasons: string[] = [];
    try {
      await steps();
    } catch (error) {
      status = this.options.signal?.aborted ? "interrupted" : "failed";
      if (status === "failed") reasons.push(...reasonsOf(error));
    }
    const left = await this.cleanUp();
    if (left.length > 0 && status === "passed") status = "failed";
    const namespace = this.workload.namespace.metadata.name;
    return { status, namespace, reasons: [...reasons, ...left], cleanedUp: left.length === 0 };
  }

  say(line: string): void {
    this.options.onProgress?.(line);
  }

  async create(object: LiveObject): Promise<LiveObject> {
    this.options.signal?.throwIfAborted();
    // Noted first: a request whose answer is lost may have made it all the same.
    this.made.push(object);
    return this.api.create(object).catch((error: unknown) => {
      if (error instanceof ApiError && error.status < 500) this.made.pop();
      throw error;
    });
  }

  async scale(replicas: number): Promise<void> {
    this.options.signal?.throwIfAborted();
    this.say(`Scaling to ${replicas}.`);
    await this.api.patch(this.workload.deployment, { spec: { replicas } });
  }

  pods(): Promise<LiveObject[]> {
    return this.api.list(TYPES.pod, { namespace: this.workload.namespace.metadata.name });
  }

  /** The pool's NodeClaims and nodes that were not there at the start. */
  async look(): Promise<Scene> {
    const [claims = [], nodes = []] = await Promise.all(
      [TYPES.nodeClaim, TYPES.node].map(async (type) => {
        const all = await this.api.list(type, { labelSelector: `${NODE_POOL}=${this.scene.pool.metadata.name}` });
        return all.filter(({ metadata }) => !this.earlier.has(metadata.name));
      }),
    );
    this.scene = { ...this.scene, claims, nodes };
    return this.scene;
  }

  /** Waits until `probe` is content, and returns the seconds that it took. */
  async wait(
    { failure, isShrinking = false, extraSeconds = 0 }: Wait,
    probe: (seconds: () => number) => Promise<Progress>,
  ): Promise<number> {
    const { timeout, signal } = this.options;
    const limit = timeout === undefined ? secondsOf(USUAL_TIMEOUT) + extraSeconds : secondsOf(timeout);
    const start = performance.now();
    const seconds = (): number => Math.round((performance.now() - start) / 100) / 10;
    let said = { text: "", at: 0 };
    for (let pause = POLL_MILLISECONDS.first; ; pause = Math.min(pause * 1.5, POLL_MILLISECONDS.longest)) {
      const [text, isDone] = await probe(seconds).catch(unlessPassing);
      const elapsed = seconds();
      if (text !== said.text || elapsed - said.at >= QUIET_SECONDS) {
        this.say(`${elapsed.toFixed(0).padStart(5)}s  ${text}`);
        said = { text, at: elapsed };
      }
      if (isDone) return elapsed;
      if (elapsed >= limit) {
        throw new Stop([
          `${failure} within ${limit}s: ${text}.`,
          ...(await explain(this.api, this.scene, isShrinking)),
        ]);
      }
      await sleep(pause, undefined, { signal });
    }
  }

  /** Deletes what was made, the newest first, and says what is left. */
  async cleanUp(): Promise<string[]> {
    const left: string[] = [];
    for (const object of this.made.toReversed()) {
      const { name, namespace } = object.metadata;
      if (namespace === undefined) this.say(`Removing the ${titleOf(object)}.`);
      try {
        await this.api.delete(object);
        this.made.splice(this.made.indexOf(object), 1);
      } catch (error) {
        // What is in the namespace is deleted only so that its pods go at once. It goes with the namespace anyway.
        if (namespace !== undefined) continue;
        left.push(
          ...reasonsOf(error),
          `Remove what is left with "kubectl delete ${object.kind.toLowerCase()} ${name}".`,
        );
      }
    }
    return left;
  }
}

export function isRegistered({ metadata }: LiveObject): boolean {
  return metadata.labels?.["karpenter.sh/registered"] === "true";
}

/** A lost connection or a busy server does not end a wait of minutes. */
function unlessPassing(error: unknown): Progress {
  const isPassing =
    error instanceof ApiError
      ? error.status === 429 || error.status >= 500
      : error instanceof KeelsonError && error.problems[0]?.rule === "live/unreachable";
  if (!isPassing) throw error;
  return [reasonsOf(error).join(" "), false];
}

function reasonsOf(error: unknown): readonly string[] {
  if (error instanceof Stop) return error.reasons;
  return error instanceof KeelsonError ? error.problems.map(({ message }) => message) : [String(error)];
}

const EVENTS_EACH = 3;

export interface Scene {
  readonly pool: LiveObject;
  readonly deployment: LiveObject;
  /** The NodeClaims and nodes that came during the test, and are still there. */
  readonly claims: readonly LiveObject[];
  readonly nodes: readonly LiveObject[];
}

/** Why nodes did not come, or did not go, in the words of the cluster. */
async function explain(api: Api, { pool, deployment, claims, nodes }: Scene, isShrinking: boolean): Promise<string[]> {
  const about = async (object: LiveObject): Promise<string[]> => {
    const unmet = statusConditionsOf(object).filter(({ type, status }) => status !== "True" && type !== "Ready");
    const conditions = object.kind === "Node" ? [] : unmet.map(describeCondition);
    const events = await eventsOf(api, {
      fieldSelector: `involvedObject.kind=${object.kind},involvedObject.name=${object.metadata.name}`,
    });
    return [...conditions, ...events].map((line) => `${titleOf(object)}: ${line}`);
  };
  const aboutPods = async (): Promise<string[]> =>
    (await eventsOf(api, { namespace: deployment.metadata.namespace, fieldSelector: "type=Warning" })).map(
      (line) => `The pods: ${line}`,
    );
  const aboutPool = async (): Promise<string[]> => {
    const live = await api.get(pool, pool.metadata);
    return live ? about(live) : [`${titleOf(pool)} is missing.`];
  };

  const parts = [
    ...[...claims, ...nodes].map(about),
    ...(isShrinking ? nodes.map((node) => aboutTenants(api, node)) : [aboutPods()]),
    aboutPool(),
  ];
  const lines = await Promise.all(parts.map((part) => part.catch((error: Error) => [`Not seen: ${error.message}`])));
  const silence =
    !isShrinking && claims.length === 0 ? ["Karpenter made no NodeClaim that still exists. Read its log."] : [];
  return [...new Set([...silence, ...lines.flat()])];
}

async function eventsOf(api: Api, selection: Parameters<Api["list"]>[1]): Promise<string[]> {
  const timeOf = (event: LiveObject): string => field(event, "lastTimestamp") ?? field(event, "eventTime") ?? "";
  const events = (await api.list(TYPES.event, selection)).sort((a, b) => timeOf(a).localeCompare(timeOf(b)));
  return [...new Set(events.map(({ reason, message }) => `${String(reason)}: ${maskText(String(message))}`))].slice(
    -EVENTS_EACH,
  );
}

/** A node's pods, without those that every node has: a DaemonSet's, and static ones. */
export async function tenantsOf(api: Api, node: string): Promise<LiveObject[]> {
  const pods = await api.list(TYPES.pod, { fieldSelector: `spec.nodeName=${node}` });
  return pods.filter(
    ({ metadata }) => !metadata.ownerReferences?.some(({ kind }) => ["DaemonSet", "Node"].includes(kind)),
  );
}

/** Pods that others put on a new node keep it alive. */
async function aboutTenants(api: Api, node: LiveObject): Promise<string[]> {
  const tenants = await tenantsOf(api, node.metadata.name);
  return tenants.length === 0
    ? []
    : [`${titleOf(node)} holds ${tenants.map(({ metadata }) => namespacedName(metadata)).join(", ")}.`];
}
