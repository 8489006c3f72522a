// Changes a folder wholly or not at all. One rename cannot do that, because Terraform keeps its own files in each stack's
// folder, and may be working there. So the renames are listed in a journal first, and undone after a failure or a kill.
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, relative, resolve, sep } from "node:path";
import { refusal } from "../../constructs/core";
import { jsonIn } from "./folder";

/** Its paths are absolute, or else inside the output folder. */
export type Rename = readonly [from: string, to: string];

export const HALF_WRITTEN = "file/half-written";
const PREFIX = ".keelson-synth-";
const JOURNAL = "journal.json";
const LONGEST_WAIT_MILLISECONDS = 120_000;

/** A scratch folder inside the output folder, which also keeps other synths out until it is closed. */
export class Transaction {
  /** Where to build what is new. */
  readonly fresh: string;
  /** Where to move what is replaced. */
  readonly old: string;
  private readonly scratch: string;

  constructor(private readonly outdir: string) {
    mkdirSync(outdir, { recursive: true });
    this.scratch = lock(resolve(outdir));
    this.fresh = join(this.scratch, "fresh");
    this.old = join(this.scratch, "old");
  }

  /** Puts back what a killed synth had moved, and removes its scratch folder. */
  undoAbandoned(): void {
    for (const { path } of scratchFolders(resolve(this.outdir), PREFIX).filter(({ isAlive }) => !isAlive)) {
      if (path === this.scratch) continue;
      this.undo(path);
      discard(path);
    }
  }

  commit(moves: readonly Rename[]): void {
    const { outdir, scratch } = this;
    for (const folder of [this.old, join(outdir, "stacks")]) mkdirSync(folder, { recursive: true });
    // Relative, so that the journal stays true if the project is moved.
    const listed = moves.map((move) => move.map((path) => relative(outdir, resolve(outdir, path))));
    writeFileSync(join(scratch, JOURNAL), JSON.stringify({ moves: listed }));
    try {
      for (const [from, to] of moves) renameSync(resolve(outdir, from), resolve(outdir, to));
      rmSync(join(scratch, JOURNAL));
    } catch (error) {
      this.undo(scratch);
      throw error;
    }
  }

  /** With a journal that could not be undone, the scratch folder stays: it holds the earlier output. */
  close(): void {
    if (jsonIn(join(this.scratch, JOURNAL)) === undefined) discard(this.scratch);
  }

  private undo(scratch: string): void {
    const journal = join(scratch, JOURNAL);
    const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;
    try {
      for (const move of ((jsonIn(journal)?.moves ?? []) as Rename[]).toReversed()) {
        const [from, to] = [resolve(this.outdir, move[0]), resolve(this.outdir, move[1])];
        // The journal is a file, and could have come with a checkout.
        const isInside = [from, to].every((path) => path.startsWith(join(resolve(this.outdir), sep)));
        if (isInside && exists(to) && !exists(from)) renameSync(to, from);
      }
      rmSync(journal, { force: true });
    } catch (error) {
      throw refusal(
        HALF_WRITTEN,
        `A synth stopped halfway, and the earlier output cannot be put back: ${(error as Error).message}`,
        "Do not deploy from this folder. Mend that, and synthesize again.",
        { file: this.outdir },
      );
    }
  }
}

/** The folders named `PREFIX`, a process ID and anything else, each with whether another process of that ID runs. */
export function scratchFolders(parent: string, prefix: string): { path: string; isAlive: boolean }[] {
  return readdirSync(parent)
    .filter((name) => name.startsWith(prefix))
    .map((name) => ({ path: join(parent, name), isAlive: isAnotherProcess(parseInt(name.slice(prefix.length))) }));
}

function isAnotherProcess(id: number): boolean {
  try {
    // In a container every run may get the same ID. Signal 0 only asks whether the process is there.
    return id !== process.pid && process.kill(id, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** The scratch folder is the lock. Each synth creates its own before it lists the others, so two never both acquire it. */
function lock(outdir: string): string {
  const deadline = Date.now() + LONGEST_WAIT_MILLISECONDS;
  for (;;) {
    const own = mkdtempSync(join(outdir, `${PREFIX}${process.pid}-`));
    const rival = scratchFolders(outdir, PREFIX).find(({ isAlive }) => isAlive);
    if (rival === undefined) return own;
    discard(own);
    if (Date.now() > deadline) {
      const fix = `Wait for it. If none runs, delete ${basename(rival.path)} there, and synthesize all clusters.`;
      throw refusal("file/output-busy", "Another synth is writing to this folder.", fix, { file: outdir });
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50 + Math.random() * 200);
  }
}

function discard(scratch: string): void {
  try {
    rmSync(scratch, { recursive: true, force: true });
  } catch {
    // The output is whole all the same, and the next synth tries again.
  }
}
