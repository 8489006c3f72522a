import { setTimeout as sleep } from "node:timers/promises";
import { KeelsonError } from "../../../constructs/core/problem";
import { secondsOf } from "../../../constructs/core/fields";
import { count } from "../../../constructs/core/wording";
import type { Api } from "../../live/api";
import { conditionsOf, field, TYPES, type KubernetesObject } from "../../live/objects";
import { ApiError } from "../../live/request";
import { explain, type Scene } from "./explain";
import { POOL_LABEL, workloadFor, type Workload } from "./workload";

const REPLICAS = 5;
const USUAL_TIMEOUT = "10m";
/** The first looks come quickly, and later ones spare the server. */
const POLL_MILLISECONDS = { first: 250, longest: 3000 };
const QUIET_SECONDS = 30;

export interface ScaleOptions {
  readonly image: string;
  readonly cpu: string;
  readonly timeout?: string;
  readonly signal?: AbortSignal;
  readonly onProgress?: (line: string) => void;
}

export interface ScaleResult {
  status: "passed" | "failed" | "interrupted";
  readonly nodePool: string;
  readonly namespace: string;
  nodes: string[];
  scaleUpSeconds: number | null;
  scaleDownSeconds: number | null;
  /** Why it did not pass. */
  readonly reasons: string[];
  cleanedUp: boolean;
}

/** What a look at the cluster found: how things stand, and whether the wait is over. */
type Progress = readonly [text: string, isDone: boolean];

class Stop extends Error {
  constructor(readonly reasons: readonly string[]) {
    super();
  }
}

/** Makes Karpenter add nodes and take them away. What it creates it removes, whatever happens. */
export class ScaleTest {
  private readonly workload: Workload;
  private readonly result: ScaleResult;
  private readonly earlier = new Set<string>();
  private scene: Scene;

  constructor(
    private readonly api: Api,
    private readonly pool: KubernetesObject,
    private readonly options: ScaleOptions,
  ) {
    this.workload = workloadFor(pool, options);
    this.scene = { pool, deployment: this.workload.deployment, claims: [], nodes: [] };
    this.result = {
      status: "failed",
      nodePool: pool.metadata.name,
      namespace: this.workload.namespace.metadata.name,
      nodes: [],
      scaleUpSeconds: null,
      scaleDownSeconds: null,
      reasons: [],
      cleanedUp: true,
    };
  }

  async run(): Promise<ScaleResult> {
    try {
      await this.deploy();
      await this.grow();
      await this.shrink();
      this.result.status = "passed";
    } catch (error) {
      if (this.options.signal?.aborted) this.result.status = "interrupted";
      else this.result.reasons.push(...reasonsOf(error));
    }
    if (!this.result.cleanedUp) await this.cleanUp();
    return this.result;
  }

  private async deploy(): Promise<void> {
    const { claims, nodes } = await this.look();
    for (const { metadata } of [...claims, ...nodes]) this.earlier.add(metadata.name);
    this.options.signal?.throwIfAborted();
    this.options.onProgress?.(
      `Deploying a pause workload for the NodePool ${this.result.nodePool}, in the namespace ${this.result.namespace}.`,
    );
    // Set first: a request whose answer is lost may have made it all the same.
    this.result.cleanedUp = false;
    await this.api.create(this.workload.namespace).catch((error: unknown) => {
      this.result.cleanedUp = error instanceof ApiError && error.status < 500;
      throw error;
    });
    await this.api.create(this.workload.deployment);
  }

  private async grow(): Promise<void> {
    this.result.scaleUpSeconds = await this.scale(REPLICAS, this.timeout(), async () => {
      const pods = await this.api.list(TYPES.pod, { namespace: this.result.namespace });
      const ready = pods.filter((pod) => field(pod, "status.phase") === "Running").length;
      const { claims, nodes } = await this.look();
      if (pods.filter((pod) => this.earlier.has(field(pod, "spec.nodeName") ?? "")).length >= REPLICAS) {
        throw new Stop(["All pods fit on nodes that were there already, so Karpenter had nothing to do. Raise --cpu."]);
      }
      this.result.nodes = nodes.filter(isRegistered).map(({ metadata }) => metadata.name);
      const registered = this.result.nodes.length;
      const text = `${count(claims.length, "new NodeClaim")}, ${count(registered, "node")} registered, ${ready} of ${REPLICAS} pods running`;
      return [text, registered > 0 && !claims.some((claim) => isOnItsWay(claim, this.result.nodes))];
    });
  }

  private async shrink(): Promise<void> {
    const delay = field<unknown>(this.pool, "spec.disruption.consolidateAfter");
    const seconds = typeof delay === "string" ? secondsOf(delay) : 0;
    if (seconds > 0) this.options.onProgress?.(`The NodePool keeps an empty node for ${String(delay)}.`);
    this.result.scaleDownSeconds = await this.scale(0, this.timeout(seconds), async () => {
      const left = (await this.look()).nodes.filter(({ metadata }) => this.result.nodes.includes(metadata.name));
      return [`${count(left.length, "new node")} left`, left.length === 0];
    });
  }

  private timeout(extraSeconds = 0): number {
    const { timeout } = this.options;
    return timeout === undefined ? secondsOf(USUAL_TIMEOUT) + extraSeconds : secondsOf(timeout);
  }

  /** Scales the workload, waits until `probe` is content, and returns the seconds that it took. */
  private async scale(replicas: number, limit: number, probe: () => Promise<Progress>): Promise<number> {
    this.options.signal?.throwIfAborted();
    this.options.onProgress?.(`Scaling to ${replicas}.`);
    await this.api.patch(this.workload.deployment, { spec: { replicas } });
    const start = performance.now();
    let said = { text: "", at: 0 };
    for (let pause = POLL_MILLISECONDS.first; ; pause = Math.min(pause * 1.5, POLL_MILLISECONDS.longest)) {
      const [text, isDone] = await probe().catch(unlessPassing);
      const elapsed = Math.round((performance.now() - start) / 100) / 10;
      if (text !== said.text || elapsed - said.at >= QUIET_SECONDS) {
        this.options.onProgress?.(`${elapsed.toFixed(0).padStart(5)}s  ${text}`);
        said = { text, at: elapsed };
      }
      if (isDone) return elapsed;
      if (elapsed >= limit) {
        const what = replicas === 0 ? "The new nodes did not go" : "New nodes did not register";
        throw new Stop([
          `${what} within ${limit}s: ${text}.`,
          ...(await explain(this.api, this.scene, replicas === 0)),
        ]);
      }
      await sleep(pause, undefined, { signal: this.options.signal });
    }
  }

  /** The pool's NodeClaims and nodes that were not there at the start. */
  private async look(): Promise<Scene> {
    const [claims = [], nodes = []] = await Promise.all(
      [TYPES.nodeClaim, TYPES.node].map(async (type) => {
        const all = await this.api.list(type, { labelSelector: `${POOL_LABEL}=${this.pool.metadata.name}` });
        return all.filter(({ metadata }) => !this.earlier.has(metadata.name));
      }),
    );
    this.scene = { ...this.scene, claims, nodes };
    return this.scene;
  }

  private async cleanUp(): Promise<void> {
    const { namespace, deployment } = this.workload;
    this.options.onProgress?.(`Removing the namespace ${this.result.namespace}.`);
    try {
      // The pods go at once, even where the namespace is slow to. If this fails, they go with the namespace.
      await this.api.delete(deployment).catch(() => {});
      await this.api.delete(namespace);
      this.result.cleanedUp = true;
    } catch (error) {
      if (this.result.status === "passed") this.result.status = "failed";
      this.result.reasons.push(
        ...reasonsOf(error),
        `Remove what is left with "kubectl delete namespace ${this.result.namespace}".`,
      );
    }
  }
}

function isRegistered({ metadata }: KubernetesObject): boolean {
  return metadata.labels?.["karpenter.sh/registered"] === "true";
}

/** Whether a NodeClaim will still become a node. */
function isOnItsWay(claim: KubernetesObject, registered: readonly string[]): boolean {
  if (claim.metadata.deletionTimestamp !== undefined) return false;
  const node = field<string>(claim, "status.nodeName");
  if (node !== undefined) return !registered.includes(node);
  return !conditionsOf(claim).some(({ type, status }) => type === "Registered" && status === "True");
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
