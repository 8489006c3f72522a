// What was last deployed. It is kept in a git ref, which every CI system has, and which takes no cloud login to read.
import { refusal } from "../../constructs/core";
import { complaint, runProgram, type ProgramResult } from "../live/program";

const RECORDS_REF = "refs/keelson/deployed";
const FILE = "deployed.json";
const REMOTE = "origin";
const ATTEMPTS = 5;

export interface StackRecord {
  /** The newest commit whose deploy has reached the stack. */
  readonly commit: string;
  /** The fingerprint of what is applied and verified. A deploy clears it at its start, so a failed deploy leaves none. */
  readonly fingerprint?: string;
}

/** By the stack's name. */
export type Records = Readonly<Record<string, StackRecord | undefined>>;

export async function headCommit(): Promise<string> {
  return git(["rev-parse", "HEAD"]);
}

export async function readRecords(): Promise<Records> {
  return (await fetchRecords()).records;
}

/** Waves of different commits may write at the same time. git refuses the later push, which is then retried. */
export async function updateRecords(message: string, update: (old: Records) => Promise<Records>): Promise<Records> {
  for (let attempt = 1; ; attempt++) {
    const { parent, records: old } = await fetchRecords();
    const records = await update(old);
    if (JSON.stringify(records) === JSON.stringify(old)) return records;
    const blob = await git(["hash-object", "-w", "--stdin"], `${JSON.stringify(records, null, 2)}\n`);
    const tree = await git(["mktree"], `100644 blob ${blob}\t${FILE}\n`);
    const author = ["-c", "user.name=Keelson", "-c", "user.email=keelson@invalid"];
    const commit = await git([...author, "commit-tree", tree, ...(parent ? ["-p", parent] : [])], message);
    const pushed = await tryGit(["push", "--no-verify", REMOTE, `${commit}:${RECORDS_REF}`]);
    if (pushed.ok) return records;
    if (attempt === ATTEMPTS) throw failure("push", pushed);
  }
}

export async function isAncestor(commit: string, of: string): Promise<boolean> {
  return (await tryGit(["merge-base", "--is-ancestor", "--end-of-options", commit, of])).ok;
}

export function superseded(stack: string, { commit }: StackRecord): Error {
  const message = `The last deploy to reach ${stack} is of another commit, ${commit.slice(0, 12)}, which this one could undo.`;
  const fix = 'Deploy the newest commit from its first step, "keelson pipeline pending". To go back, commit a revert.';
  return refusal("pipeline/superseded", message, fix);
}

async function fetchRecords(): Promise<{ parent?: string; records: Records }> {
  if ((await git(["ls-remote", REMOTE, RECORDS_REF])) === "") return { records: {} };
  await git(["fetch", "--no-tags", "--no-recurse-submodules", REMOTE, `+${RECORDS_REF}:${RECORDS_REF}`]);
  const parent = await git(["rev-parse", RECORDS_REF]);
  return { parent, records: JSON.parse(await git(["show", `${parent}:${FILE}`])) as Records };
}

function tryGit(args: string[], input?: string): Promise<ProgramResult> {
  return runProgram("git", args, { area: "pipeline", to: "know what was last deployed" }, { input });
}

async function git(args: string[], input?: string): Promise<string> {
  const result = await tryGit(args, input);
  if (!result.ok) throw failure(args[0] ?? "", result);
  return result.stdout.trim();
}

function failure(verb: string, { stderr }: ProgramResult): Error {
  const fix = `Run this in a clone that may fetch ${RECORDS_REF} from ${REMOTE}, and for a deploy push it.`;
  return complaint("pipeline/git", `git ${verb} failed`, stderr, fix);
}
