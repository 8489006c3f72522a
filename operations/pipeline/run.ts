// One cluster's plan, and the apply that is held to it. A saved plan holds secrets, so only its text leaves the job.
import { scryptSync } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createPatch } from "diff";
import {
  formatProblem,
  isError,
  KeelsonError,
  mapAt,
  MASK,
  maskText,
  refusal,
  secretsIn,
  type Problem,
} from "../../constructs/core";
import { complaint, runProgram } from "../live/program";
import { preflight } from "../preflight";
import { recover } from "../recover";
import { terraform, tryTerraform } from "../recover/backend";
import { variableFlags } from "../recover/scratch-plan";
import { verify } from "../verify";
import { isSettled, readResult, writeResult, type RunResult, type StackResult, type PendingWork } from ".";
import { initLocked } from "./locks";
import { OUT, type PipelineCluster, type PipelineStack, type RunKind } from "./project";
import { superseded } from "./records";

export interface RunOptions {
  /** Stops the work once the running Terraform command has ended. */
  readonly signal?: AbortSignal;
  /** Called with Terraform's output and with progress, secrets masked. */
  readonly onOutput: (text: string) => void;
}

const VERIFY_PAUSE = 30_000;
const CLOUD_RUN = /(?<=\/runs\/)run-\w+$|^(Run status:|Workspace is) .*/gm;
/** `plantimestamp()` as it is, or as digits in a name, such as a GKE pool's. The century may be left out. */
const TIMESTAMP = /(?<!\d)(?:20)?(\d\d)-?(\d\d)-?(\d\d)T?(\d\d):?(\d\d):?(\d\d)(?!\d)/g;
/** Terraform Cloud plans by its own clock. */
const CLOCK_SKEW = 60_000;

const QUOTED_ITEM = /"((?:[^"\\]|\\.)*)"/g;
const EDITED_TEXT = /(?:"(?:[^"\\\n]|\\.)*" -> )?("(?:[^"\\\n]|\\.)*")/g;

export class ClusterRun {
  /** The secrets written in the fleet file, as a plan quotes them. */
  private readonly literalSecrets: ReadonlySet<string>;
  private readonly stacks = new Map<string, StackResult>();
  private isVerified = false;
  private scratch = "";

  constructor(
    private readonly work: PendingWork,
    private readonly cluster: PipelineCluster,
    private readonly options: RunOptions,
  ) {
    const values = cluster.stacks.flatMap(({ json }) => Object.values(mapAt(json, "locals")));
    this.literalSecrets = new Set(secretsIn(values).map((secret) => JSON.stringify(secret)));
  }

  /** Only reads. With nothing to apply, a deploy's cluster is verified here, and so needs no approval. */
  plan(purpose: RunKind): Promise<RunResult> {
    return this.recorded(async () => {
      await this.init();
      if (purpose !== "drift") await this.preflight();
      for (const stack of this.cluster.stacks) {
        const isEarly = !this.isSettled;
        const result = await this.planStack(stack, "-lock=false").catch((error: unknown) => {
          // This stack looks its cluster up. The stack before it may not yet have made the cluster, or given this role
          // access.
          if (isEarly && error instanceof KeelsonError) return this.waiting(stack, this.describe(error));
          throw error;
        });
        this.stacks.set(stack.name, result);
      }
      if (purpose === "drift" || (purpose === "deploy" && this.isSettled)) await this.verify(0);
    });
  }

  /** Plans again, and applies that plan only if it reads as the one that was shown. */
  apply(verifySeconds: number): Promise<RunResult> {
    const shown = readResult(this.cluster, this.work.commit)?.stacks ?? [];
    return this.recorded(async () => {
      for (const stack of this.cluster.stacks) {
        const record = this.work.records[stack.name];
        if (record && record.commit !== this.work.commit) throw superseded(stack.name, record);
        const result = shown.find(({ fingerprint }) => fingerprint === stack.fingerprint);
        if (result === undefined) throw notShown(stack);
        this.stacks.set(stack.name, result);
      }
      await this.init();
      let hasWritten = await this.recover();
      let isWaiting = false;
      for (const stack of this.cluster.stacks) {
        const result: StackResult = isWaiting ? this.waiting(stack) : await this.applyStack(stack, hasWritten);
        this.stacks.set(stack.name, result);
        hasWritten ||= result.status === "applied";
        isWaiting = result.status === "waiting";
      }
      if (!isWaiting) await this.verify(verifySeconds);
    });
  }

  private get isSettled(): boolean {
    return [...this.stacks.values()].every(isSettled);
  }

  /**
   * `hasWritten` says that this run has applied or repaired something. That may be why the plan changed, so the stack
   * waits and does not fail.
   */
  private async applyStack(stack: PipelineStack, hasWritten: boolean): Promise<StackResult> {
    const approved = this.stacks.get(stack.name);
    const fresh = await this.planStack(stack, "-lock-timeout=5m");
    if (fresh.status === "unchanged") return fresh;
    if (fresh.digest !== approved?.digest) {
      if (hasWritten || approved?.status === "waiting") return this.waiting(stack);
      throw complaint(
        "pipeline/plan-changed",
        `The plan of ${stack.name} is not the one that was approved, so it was not applied`,
        createPatch(stack.name, `${approved?.text ?? ""}\n`, `${fresh.text}\n`, "approved", "now"),
        "Run the whole deploy again, and read the new plan.",
      );
    }
    const { ok } = await tryTerraform(["apply", "-no-color", "-lock-timeout=5m", this.planFile], {
      cwd: stack.folder,
      signal: this.options.signal,
      onLine: (line) => this.say(line),
    });
    if (ok) return { ...fresh, status: "applied" };
    const fix = "Its error is in the job's log. The next deploy goes on from here.";
    throw refusal("pipeline/apply-failed", `The apply of ${stack.name} failed.`, fix);
  }

  private async planStack(stack: PipelineStack, locking: string): Promise<StackResult> {
    const { name, fingerprint, folder } = stack;
    const place = { cwd: folder, signal: this.options.signal };
    this.say(`${name}: planning`);
    const flags = ["-no-color", "-detailed-exitcode", locking, `-out=${this.planFile}`, ...variableFlags(stack, {})];
    const start = Date.now();
    const { status, stdout, stderr } = await tryTerraform(["plan", ...flags], place);
    if (status !== 0 && status !== 2) {
      // The error of a remote run is in its log.
      throw complaint("pipeline/plan-failed", `The plan of ${name} failed`, stderr || stdout, "Mend that first.");
    }
    const text = status === 2 ? await terraform(["show", "-no-color", this.planFile], place) : undefined;
    this.say(text ?? `${name}: no changes`);
    if (text === undefined) return { name, fingerprint, status: "unchanged" };
    // The digest is of the unmasked text, because masking could hide a difference. A slow hash keeps the secrets from
    // being guessed.
    const digest = scryptSync(withoutIncidentals(text, start), fingerprint, 32).toString("hex");
    return { name, fingerprint, status: "changes", text: this.masked(text).trim(), digest };
  }

  private waiting({ name, fingerprint }: PipelineStack, text?: string): StackResult {
    this.say(`${name}: needs a plan and an approval of its own, once what comes before it is applied`);
    return { name, fingerprint, status: "waiting", text };
  }

  /** Also the stacks that need no plan, since preflight reads the state of all. */
  private async init(): Promise<void> {
    for (const stack of this.cluster.allStacks) await initLocked(stack, this.options.signal);
  }

  private async preflight(): Promise<void> {
    // A new cluster has none yet.
    const kubeconfig = await this.connect().catch(() => undefined);
    const options = { outdir: OUT, kubeconfig, beforeRecover: true };
    this.stopAtErrors((await preflight(this.work.file, this.cluster.name, options)).problems);
  }

  private stopAtErrors(problems: readonly Problem[]): void {
    if (problems.some(isError)) throw new KeelsonError(problems);
    for (const problem of problems) this.say(formatProblem(problem));
  }

  /** Gives whether it repaired a state. */
  private async recover(): Promise<boolean> {
    const stacks = this.cluster.stacks.map(({ name }) => name);
    const { repairs, problems } = await recover(OUT, { stacks, signal: this.options.signal });
    this.stopAtErrors(problems);
    for (const { stack, action, address } of repairs) this.say(`${stack}: repaired: ${action} ${address}`);
    return repairs.length > 0;
  }

  /** Argo CD and new nodes may need some minutes after an apply. */
  private async verify(seconds: number): Promise<void> {
    const deadline = Date.now() + seconds * 1000;
    while (!this.cluster.isRetired) {
      try {
        await this.verifyOnce();
        break;
      } catch (error) {
        if (!(error instanceof KeelsonError) || Date.now() + VERIFY_PAUSE > deadline) throw error;
        this.say(`${this.cluster.name}: not verified yet`);
        await sleep(VERIFY_PAUSE, undefined, { signal: this.options.signal });
      }
    }
    this.isVerified = true;
  }

  private async verifyOnce(): Promise<void> {
    const { name } = this.cluster;
    const { ok, checks } = await verify(this.work.file, name, { kubeconfig: await this.connect() });
    if (ok) return this.say(`${name}: verified`);
    const findings = checks.filter(({ status }) => status === "failed" || status === "unchecked");
    const lines = findings.flatMap(({ subject, message, details = [] }) => [`${subject}: ${message}`, ...details]);
    const fix = `"keelson verify" says more.`;
    throw complaint("pipeline/not-verified", `${name} is not as the file says`, lines.join("\n"), fix);
  }

  /** Runs the cloud's own tool to write a kubeconfig. If the cluster has no such command, the user's kubeconfig is used. */
  private async connect(): Promise<string | undefined> {
    const [program, ...args] = this.cluster.kubeconfigCommand ?? [];
    if (program === undefined) return undefined;
    const env = { KUBECONFIG: join(this.scratch, "kubeconfig") };
    const { ok, stderr } = await runProgram(program, args, { area: "pipeline", to: "reach the cluster" }, { env });
    if (ok) return env.KUBECONFIG;
    throw complaint("pipeline/no-kubeconfig", `${program} failed`, stderr, "Give the job a login to this cloud.");
  }

  private get planFile(): string {
    return join(this.scratch, "plan");
  }

  /** Writes the result however the work ends, and removes the saved plan and the kubeconfig. */
  private async recorded(steps: () => Promise<void>): Promise<RunResult> {
    this.scratch = mkdtempSync(join(tmpdir(), "keelson-pipeline-"));
    let failure: string | undefined;
    try {
      await steps();
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      failure = this.describe(error);
      this.options.onOutput(failure);
    } finally {
      rmSync(this.scratch, { recursive: true, force: true });
    }
    const stacks = [...this.stacks.values()];
    const result = { commit: this.work.commit, stacks, isVerified: this.isVerified, failure };
    writeResult(this.cluster, result);
    return result;
  }

  private describe({ problems }: KeelsonError): string {
    return this.masked(problems.map((problem) => formatProblem(problem)).join("\n\n"));
  }

  private say(text: string): void {
    this.options.onOutput(this.masked(text));
  }

  /** Terraform hides a sensitive variable in a plan, but not where an error of Helm's or a provider's quotes it. */
  private masked(text: string): string {
    const secrets = this.cluster.stacks
      .flatMap(({ json }) => Object.entries(mapAt(json, "variable")))
      .flatMap(([name, variable]) => {
        const { sensitive, type = "string" } = mapAt(variable);
        const value = sensitive ? (process.env[`TF_VAR_${name}`] ?? "") : "";
        const items = type === "string" ? [] : value.matchAll(QUOTED_ITEM);
        return [value, ...Array.from(items, ([, item = ""]) => item)];
      })
      .flatMap((value) => [
        JSON.stringify(value).slice(1, -1),
        Buffer.from(value).toString("base64"),
        ...value.split(/\r?\n/),
      ])
      .filter((form) => form.trim().length > 3)
      // One secret may be part of another.
      .sort((a, b) => b.length - a.length);
    const known = secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
    // A plan prints the values of a fleet file's Secret, old and new, in a form that `maskText` does not recognize.
    return maskText(
      known.replace(EDITED_TEXT, (edit, value: string) => (this.literalSecrets.has(value) ? MASK : edit)),
    );
  }
}

/** Drops what differs between two plans of the same change: Terraform Cloud's run, and the plan's own time. */
function withoutIncidentals(plan: string, start: number): string {
  return plan.replace(CLOUD_RUN, "").replace(TIMESTAMP, (stamp) => {
    const time = Date.parse(stamp.replace(TIMESTAMP, "20$1-$2-$3T$4:$5:$6Z"));
    // Timestamps have no milliseconds. One from before this plan began is part of an existing object's name, so it
    // stays.
    return time > start - 1000 && time < Date.now() + CLOCK_SKEW ? "(now)" : stamp;
  });
}

function notShown({ name }: PipelineStack): KeelsonError {
  const fix = `Run "keelson pipeline plan" on this commit first, and hand ${OUT}/results to this job.`;
  return refusal("pipeline/not-planned", `No plan of ${name} was shown, so nothing was applied.`, fix);
}
