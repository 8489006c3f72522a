// Reads a commit without touching the checkout or its index.
import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, parse, relative, resolve } from "node:path";
import execa from "execa";
import { ancestorsOf, holds, quote, refusal } from "../../constructs/core";

const [LINK, SUBMODULE] = ["120000", "160000"];
/** As many links as Linux follows in one path. */
const MOST_LINKS = 40;

interface Entry {
  readonly mode: string;
  readonly id: string;
  /** From the repository's root, as git writes it. */
  readonly name: string;
  /** Where it is, or was, in the checkout. */
  readonly path: string;
}

/** One commit of a checkout. Its files are copied on demand, and are named by their absolute paths in the checkout. */
export class Commit {
  private readonly entries: readonly Entry[];
  private readonly done = new Set<string>();
  private readonly submodules = new Map<string, Commit>();

  /** Opens the repository that holds a path, and gives that path as the other methods take it. */
  static holding(given: string, ref: string, scratch: string): { commit: Commit; path: string } {
    const real = realpathSync(given);
    const folder = statSync(real).isDirectory() ? real : dirname(real);
    const rootOf = (cwd: string): string =>
      resolve(git(cwd, ["rev-parse", "--show-toplevel"], "--base needs a git checkout.").trim());
    const root = rootOf(folder);
    const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`];
    const commit = new Commit(root, git(root, args, `git does not know ${quote(ref)}.`).trim(), scratch);
    // Links inside the repository are not followed here, since the commit may point them elsewhere.
    const written = resolve(given);
    const start = ancestorsOf(written).findLast((ancestor) => realpathSync(ancestor) === root);
    const path = start === undefined ? real : join(root, relative(start, written));
    return { commit, path: existsSync(commit.copy(path, { isShallow: true })) ? path : real };
  }

  private constructor(
    readonly root: string,
    readonly id: string,
    private readonly scratch: string,
    private readonly copies = join(scratch, id),
  ) {
    this.entries = fields(this.git(["ls-tree", "-r", "-z", id])).map((line) => {
      const [mode = "", , entryId = ""] = line.slice(0, line.indexOf("\t")).split(" ");
      const name = line.slice(line.indexOf("\t") + 1);
      return { mode, id: entryId, name, path: join(root, name) };
    });
    mkdirSync(scratch, { recursive: true });
    // So that the copy, too, may name no file outside its repository.
    mkdirSync(this.placeOf(join(root, ".git")), { recursive: true });
    this.git(["read-tree", id]);
  }

  /** The commits before this one, the newest first, in which one of these paths had other content. */
  *earlier(paths: readonly string[], most: number): Generator<Commit> {
    const inside = paths.filter((path) => holds(this.root, path));
    const args = ["rev-list", "--first-parent", "--parents", `--max-count=${most}`, this.id, "--", ...inside];
    for (const line of this.git(args).split("\n").filter(Boolean)) {
      const parent = run(this.root, ["rev-parse", "--verify", "--quiet", `${line.split(" ")[0]}^`]);
      if (!parent.failed) yield new Commit(this.root, parent.stdout.trim(), this.scratch);
    }
  }

  /** The commit's files that the checkout no longer has. */
  gone(pattern: RegExp): string[] {
    return this.entries.map(({ path }) => path).filter((path) => pattern.test(basename(path)) && !existsSync(path));
  }

  /** Where the copy of a path is. The whole path is kept, so that a relative one can lead out of the repository. */
  placeOf(path: string): string {
    return join(this.copies, path.slice(parse(path).root.length));
  }

  /**
   * Copies a file or a folder, with what its links and submodules lead to, and gives the copy's place. `isShallow`
   * copies only enough to tell whether the commit has it.
   */
  copy(path: string, { isShallow = false, links = 0 } = {}): string {
    if (!holds(this.root, path)) {
      if (!holds(path, this.root)) this.borrow(path);
      return this.placeOf(path);
    }
    const related = this.entries.filter((entry) => holds(path, entry.path) || holds(entry.path, path));
    const wanted = isShallow ? related.slice(0, 1) : related;
    const files = wanted.filter(({ mode, name }) => mode !== SUBMODULE && !this.done.has(name));
    if (files.length > 0) {
      const prefix = `--prefix=${this.placeOf(this.root)}/`;
      this.git(["checkout-index", "--force", "-z", "--stdin", prefix], files.map(({ name }) => `${name}\0`).join(""));
      for (const { name } of files) this.done.add(name);
    }
    for (const entry of wanted) {
      const rest = holds(entry.path, path) ? relative(entry.path, path) : "";
      if (entry.mode === SUBMODULE) this.submodule(entry)?.copy(join(entry.path, rest), { isShallow, links });
      const isFollowed = entry.mode === LINK && links < MOST_LINKS && (rest !== "" || !this.done.has(`${entry.name}/`));
      if (!isFollowed) continue;
      if (rest === "" && !isShallow) this.done.add(`${entry.name}/`);
      const target = this.targetOf(entry);
      if (target !== undefined) this.copy(join(target, rest), { isShallow, links: links + 1 });
    }
    return this.placeOf(path);
  }

  /** Adds what git ignores below a path, such as a chart's fetched dependencies. No commit has another version of it. */
  copyIgnored(path: string): void {
    if (!holds(this.root, path) || !existsSync(path)) return;
    const args = ["--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", path];
    const listed = run(this.root, args);
    for (const name of listed.failed ? [] : fields(listed.stdout)) {
      const file = join(this.root, name);
      if (!existsSync(this.placeOf(file))) cpSync(file, this.placeOf(file), { recursive: true });
    }
  }

  /** Lets the checkout's own file or folder, or another, stand at a path of the copy. */
  borrow(path: string, target = path): void {
    const place = this.placeOf(path);
    if (!existsSync(target) || lstatSync(place, { throwIfNoEntry: false })) return;
    mkdirSync(dirname(place), { recursive: true });
    symlinkSync(target, place);
  }

  /** What a copied link points at, as a path of the checkout. An absolute link into the checkout is turned to the copy. */
  private targetOf({ path }: Entry): string | undefined {
    const place = this.placeOf(path);
    if (!lstatSync(place).isSymbolicLink()) return undefined;
    const written = readlinkSync(place);
    if (!isAbsolute(written)) return resolve(dirname(path), written);
    if (!holds(this.root, written)) return undefined;
    rmSync(place);
    symlinkSync(relative(dirname(path), written), place);
    return written;
  }

  /** A submodule that was never initialized is empty on both sides. */
  private submodule({ id, name, path }: Entry): Commit | undefined {
    if (!existsSync(join(path, ".git"))) return undefined;
    if (!this.submodules.has(name)) {
      const failure = `The submodule ${quote(name)} lacks the commit ${id.slice(0, 12)}.`;
      git(path, ["cat-file", "-e", `${id}^{commit}`], failure);
      this.submodules.set(name, new Commit(path, id, this.scratch, this.copies));
    }
    return this.submodules.get(name);
  }

  private git(args: readonly string[], input?: string): string {
    const env = { GIT_INDEX_FILE: join(this.scratch, `${this.id}.index`) };
    return git(this.root, args, `The files of ${this.id.slice(0, 12)} cannot be read.`, { env, input });
  }
}

function run(cwd: string, args: readonly string[], options: execa.SyncOptions = {}): execa.ExecaSyncReturnValue {
  return execa.sync("git", args, { cwd, reject: false, stripFinalNewline: false, maxBuffer: Infinity, ...options });
}

function git(cwd: string, args: readonly string[], failure: string, options?: execa.SyncOptions): string {
  const { failed, stdout, stderr, exitCode } = run(cwd, args, options);
  if (!failed) return stdout;
  const cause = typeof exitCode === "number" ? (stderr.trim().split("\n")[0] ?? "") : "git cannot be run.";
  throw refusal(
    "diff/git",
    `${failure} ${cause}`.trim(),
    'Name a commit that this checkout has: a shallow one may need "git fetch". Or compare two files.',
    { file: cwd },
  );
}

function fields(output: string): string[] {
  return output.split("\0").filter(Boolean);
}
