import { rmdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { runInNewContext } from "node:vm";
import {
  formatProblem,
  getOrInsert,
  isError,
  KeelsonError,
  listOf,
  mapAt,
  refusal,
  STOP_SIGNALS,
  type Problem,
} from "../constructs/core";
import { loadFleet, unique, type CheckOptions, type CheckResult, type Fleet } from "./fleet/check";
import type { FleetInput } from "./fleet/input";
import { namesBuiltBlocks } from "./fleet/terraform";
import { departedStacks, departureWarning, MANIFEST, manifestText, OutputFolder, type Manifest } from "./output/folder";
import { Transaction } from "./output/transaction";

export interface SynthOptions extends Omit<CheckOptions, "render"> {
  /** Where to write. Defaults to the folder that `cdktf` asks for, or `cdktf.out`. */
  readonly outdir?: string;
  /** Whether warnings stop the synth, as errors do. @default false */
  readonly strict?: boolean;
  /** Clusters or stacks that have left the fleet and were destroyed, so that synth stops warning of them. */
  readonly forget?: readonly string[];
  /** Whether to write .tf files in place of JSON. Defaults to whether `cdktf synth` was given `--hcl`. */
  readonly hcl?: boolean;
  /** Called after each cluster. */
  readonly onProgress?: (done: number, total: number) => void;
}

export interface SynthResult {
  /** Whether the stacks were written. When not, earlier output is untouched. */
  readonly ok: boolean;
  readonly stacks: readonly string[];
  readonly problems: readonly Problem[];
}

/** Runs a long step that changes no output. */
type Runner = <Result>(step: () => Result) => Result;

const INTERRUPTED = 130;

/** One of the fleets that this process has synthesized into a folder. */
interface AppFleet {
  readonly file?: string;
  /** What its clusters' stacks are named after. */
  readonly names: readonly string[];
}
const appFleets = new Map<string, AppFleet[]>();

/** Tells a fleet from the others of its app, by how many came before it. */
type Positioner = (fleet: AppFleet, earlier: readonly AppFleet[]) => number;

/** A fleet of the same file, or one that shares a cluster, is a new version of the earlier one. */
const byClusters: Positioner = ({ file, names }, earlier) => {
  const isSame = (other: AppFleet): boolean =>
    (file !== undefined && other.file === file) || other.names.some((name) => names.includes(name));
  return earlier.some(isSame) ? earlier.findIndex(isSame) : earlier.length;
};

/** For calls that cannot be meant as versions of one fleet. */
const apart: Positioner = (fleet, earlier) => {
  const position = byClusters(fleet, earlier);
  const other = earlier[position];
  if (other === undefined || (other.file !== undefined && other.file === fleet.file)) return position;
  const shared = other.names.filter((name) => fleet.names.includes(name));
  const message = `An earlier fleet of this app has ${listOf(shared, "and")} too, and its stacks would be overwritten.`;
  throw refusal("fleet/shared-name", message, "Give each cluster a key of its own.", { file: fleet.file });
};

/** Checks a fleet file or typed fleet, and writes its stacks. */
export function synthFleet(input: string | FleetInput, options: SynthOptions = {}): SynthResult {
  return synth(input, options, { run: (step) => step(), positionOf: byClusters });
}

/**
 * `synthFleet` for a process that does nothing else. Any signal stops it until it holds the output's lock, and Ctrl-C also
 * while the stacks are being built, which leaves the earlier output. Otherwise it ends once the output is whole.
 */
export function synthInterruptibly(
  input: string | FleetInput,
  options: SynthOptions = {},
  positionOf: Positioner = () => 0,
): SynthResult {
  const release = (): void => STOP_SIGNALS.forEach((name) => process.off(name, end));
  const end = (signal: NodeJS.Signals): void => {
    release();
    process.kill(process.pid, signal);
  };
  const run: Runner = (step) => runInNewContext("step()", { step }, { breakOnSigint: true, displayErrors: false });
  try {
    // Listeners run only when this function has returned.
    return synth(input, options, {
      run,
      positionOf,
      onLocked: () => STOP_SIGNALS.forEach((name) => process.on(name, end)),
    });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_INTERRUPTED") throw error;
    process.stderr.write("Interrupted. Nothing was written.\n");
    return process.exit(INTERRUPTED);
  } finally {
    setImmediate(release);
  }
}

/** The whole of a `main.ts`: synthesizes the file that `KEELSON_FLEET` names, or else the given fleet, and prints its problems. */
export function runFleet(fleet: string | FleetInput = "fleet.yaml"): void {
  let result: Omit<SynthResult, "stacks">;
  try {
    result = synthInterruptibly(process.env.KEELSON_FLEET || fleet, {}, apart);
  } catch (error) {
    result = { ok: false, problems: knownProblems(error) ?? [] };
    if (result.problems.length === 0) process.stderr.write(describeUnexpected(error));
  }
  for (const problem of result.problems) process.stderr.write(`${formatProblem(problem)}\n\n`);
  if (!result.ok) process.exitCode = 1;
}

function synth(
  input: string | FleetInput,
  options: SynthOptions,
  { run, positionOf, onLocked }: { run: Runner; positionOf: Positioner; onLocked?: () => void },
): SynthResult {
  const { outdir = process.env.CDKTF_OUTDIR ?? "cdktf.out", strict = false } = options;
  const { fleet, problems: found } = run(() => loadFleet(input, options));
  // A fleet that is refused keeps its position, or the next one would take its stacks for its own.
  const file = typeof input === "string" ? input : undefined;
  const own = { file: file && resolve(file), names: fleet?.stackPrefixes ?? Object.keys(mapAt(input, "clusters")) };
  const earlier = getOrInsert(appFleets, resolve(outdir), () => []);
  const position = positionOf(own, earlier);
  earlier[position] = own;
  if (fleet === undefined || (strict && found.length > 0)) return { ok: false, stacks: [], problems: found };

  const problems = [...found];
  let transaction: Transaction | undefined;
  try {
    transaction = run(() => new Transaction(outdir));
    onLocked?.();
    transaction.undoAbandoned();
    const out = new OutputFolder(outdir, position);
    const departed = departedStacks(fleet, out, options.forget);
    problems.push(...departed.map((stack) => ({ ...departureWarning(stack), file })));
    if (strict && problems.length > 0) return { ok: false, stacks: [], problems };

    const { fresh } = transaction;
    const written = run(() => build(fleet, fresh, options, position));
    const { moves, manifest } = out.replacement(fleet, written, transaction);
    const remote = departed.filter(({ state }) => state === "remote").map(({ name }) => name);
    writeFileSync(
      join(fresh, MANIFEST),
      manifestText({ ...manifest, ...(remote.length > 0 && { departedStacks: remote }) }),
    );
    transaction.commit(moves);
    removeEmptied(out, manifest);
    return { ok: true, stacks: Object.keys(written.stacks), problems };
  } catch (error) {
    return { ok: false, stacks: [], problems: [...problems, ...problemsOf(error, outdir)] };
  } finally {
    transaction?.close();
  }
}

function build(fleet: Fleet, folder: string, { onProgress, hcl }: SynthOptions, position: number): Manifest {
  // Loaded only now, so that a mistake is refused before cdktf starts.
  const { writeFleet } = require("./output/write.construct") as typeof import("./output/write.construct");
  const manifest = writeFleet(fleet, folder, onProgress, position);
  if (!(hcl ?? process.env.SYNTH_HCL_OUTPUT === "true")) return manifest;
  return (require("./output/hcl") as typeof import("./output/hcl")).convertToHcl(folder, manifest);
}

/** Finds all that synth would refuse, and what the charts at hand show. It loads cdktf only for a cluster that cannot be judged without its stacks. */
export function checkBeforeSynth(file: string): CheckResult {
  const { fleet, problems: found, unrendered } = loadFleet(file, { render: true });
  const built = (fleet?.clusters ?? []).filter(namesBuiltBlocks).flatMap((cluster) => {
    try {
      return (require("./output/write.construct") as typeof import("./output/write.construct")).checkStacks(cluster);
    } catch (error) {
      return problemsOf(error, tmpdir());
    }
  });
  const problems = unique([...found, ...built]);
  return problems.some(isError) ? { problems, unrendered } : { fleet, problems, unrendered };
}

function removeEmptied(out: OutputFolder, { stacks }: Manifest): void {
  for (const name of out.stacks.filter((one) => !(one in stacks) && out.writerOf(one) === "fleet")) {
    try {
      rmdirSync(join(out.path, "stacks", name));
    } catch {
      // It still holds files of Terraform's or the user's.
    }
  }
}

export function problemsOf(error: unknown, outdir: string): readonly Problem[] {
  const known = knownProblems(error);
  if (known !== undefined) return known;
  const { message, syscall } = error as NodeJS.ErrnoException;
  const invalid = /^Validation failed[^\n]*\n\s*([^]*?)(\n\s*\nIf you wish[^]*)?$/.exec(message)?.[1];
  if (invalid !== undefined) return refusal("keelson/invalid-stack", invalid.trim(), "Nothing was written.").problems;
  if (syscall === undefined) throw error;
  const fix = "Choose a folder that you can write to.";
  return refusal("file/unwritable", `The output cannot be written: ${message}`, fix, { file: outdir }).problems;
}

// Failures of the machine, not of the fleet, as problems with a fix.

const NO_SPACE = ["ENOSPC", "EDQUOT", "EFBIG"];
const BROKEN_PACKAGE = ["MODULE_NOT_FOUND", "ERR_MODULE_NOT_FOUND", "ERR_INVALID_PACKAGE_CONFIG"];

/** The problems that an error stands for, or nothing if it may be a fault of Keelson's own. */
export function knownProblems(error: unknown): readonly Problem[] | undefined {
  if (error instanceof KeelsonError) return error.problems;
  const { name, code = "", message = "", stack = "" } = Object(error) as Partial<NodeJS.ErrnoException>;
  if (NO_SPACE.includes(code)) {
    return refusal("file/disk-full", `There is no room to write: ${message}`, "Free some disk space.").problems;
  }
  const binding = /^Cannot find \w+ '(@cdktf\/provider-\w+|@kubernetes\/client-node|cdktf|constructs)['/]/.exec(
    message,
  )?.[1];
  if (binding !== undefined) {
    const missing = `This fleet needs ${binding}, which is not installed.`;
    return refusal("keelson/missing-binding", missing, `Run "npm install ${binding}".`).problems;
  }
  // A file that does not compile is named on the first line of the stack.
  const [place = ""] = stack.split("\n");
  const isCutShort = name === "SyntaxError" && /[/\\]node_modules[/\\]/.test(place);
  if (!isCutShort && !BROKEN_PACKAGE.includes(code)) return undefined;
  const damage = `The installed packages are damaged: ${isCutShort ? place : message.split("\n")[0]}`;
  return refusal("keelson/damaged-install", damage, "Delete node_modules, and install again.").problems;
}

/** For an error that `knownProblems` does not know. With KEELSON_DEBUG it throws that error, for its stack trace. */
export function describeUnexpected(error: unknown): string {
  if (process.env.KEELSON_DEBUG) throw error;
  const cause = error instanceof Error ? error.message : String(error);
  return `keelson: ${cause}\nSet KEELSON_DEBUG=1 to see where this came from.\n`;
}
