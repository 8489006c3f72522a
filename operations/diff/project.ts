// A CDKTF project as one side of a comparison: whatever its app writes.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import execa from "execa";
import { ancestorsOf, holds, mapAt, maskText, quote, refusal, type AnyMap } from "../../constructs/core";
import type { Commit } from "./git";

export const PROJECT_FILE = "cdktf.json";

const PLAIN_APP = /^node -r cdktf-keelson\/register (main\.ts|-r \.\/main\.ts -e 0)$/;
const PLAIN_MAIN = /^import \{ runFleet \} from (["'])cdktf-keelson\/fleet\1;? runFleet\((?:(["'])([\w./-]+)\2)?\);?$/;
const SHOWN_LINES = 30;

export class CdktfProject {
  private readonly config: AnyMap;

  /** `label` is what messages call the folder. */
  constructor(
    readonly folder: string,
    private readonly label = folder,
  ) {
    this.config = jsonIn(join(folder, PROJECT_FILE));
  }

  static at(folder: string, label?: string): CdktfProject | undefined {
    return existsSync(join(folder, PROJECT_FILE)) ? new CdktfProject(folder, label) : undefined;
  }

  /** The fleet file of an app that does nothing but synthesize it, as the one from `keelson init` does. */
  get plainFleet(): string | undefined {
    // In Keelson's own repository the constructs are part of what changes.
    const isKeelson = jsonIn(join(this.folder, "package.json")).name === "cdktf-keelson";
    if (isKeelson || !PLAIN_APP.test(String(this.config.app))) return undefined;
    const code = textOf(join(this.folder, "main.ts")).replace(/^[ \t]*\/\/.*$/gm, "");
    const match = PLAIN_MAIN.exec(code.trim().replace(/\s+/g, " "));
    return match ? process.env.KEELSON_FLEET || (match[3] ?? "fleet.yaml") : undefined;
  }

  /** The fleet file that the app most likely reads, from the project's folder. */
  get likelyFleet(): string {
    return this.plainFleet ?? /["'`]([\w./-]+\.ya?ml)["'`]/.exec(this.entryCode())?.[1] ?? "fleet.yaml";
  }

  /** Whether the app, as far as its entry files show, reads a fleet file. */
  reads(file: string): boolean {
    if (resolve(this.folder, this.likelyFleet) === resolve(file)) return true;
    return this.plainFleet === undefined && this.entryCode().includes(relative(this.folder, file).replaceAll(sep, "/"));
  }

  /** Runs the app as `cdktf synth` does. */
  synthesize(outdir: string): void {
    const { app, context } = this.config;
    const file = join(this.label, PROJECT_FILE);
    if (typeof app !== "string")
      throw refusal("diff/app-failed", 'This is not JSON with an "app" command.', "Mend the file.", { file });
    const { failed, stderr } = execa.sync(app, {
      cwd: this.folder,
      shell: true,
      preferLocal: true,
      localDir: this.folder,
      stdin: "ignore",
      reject: false,
      maxBuffer: Infinity,
      env: { CDKTF_OUTDIR: outdir, ...(context !== undefined && { CDKTF_CONTEXT_JSON: JSON.stringify(context) }) },
    });
    if (!failed) return;
    const output = maskText(stderr)
      .trim()
      .split("\n")
      .slice(0, SHOWN_LINES)
      .map((line) => `\n    ${line}`);
    throw refusal("diff/app-failed", `${quote(app)} failed.${output.join("")}`, this.fixFor(stderr), { file });
  }

  /** The workflows install with `--omit=dev`, and a new project has cdktf and the bindings among those. */
  private fixFor(stderr: string): string {
    const development = Object.keys(mapAt(jsonIn(join(this.folder, "package.json")), "devDependencies"));
    const absent = development.filter((name) => !existsSync(join(this.folder, "node_modules", name)));
    return /Cannot find (module|package)|keelson\/missing-binding/.test(stderr) && absent.length > 0
      ? `In package.json, move cdktf, constructs, the bindings and whatever else the app imports to "dependencies". These are not installed: ${absent.join(", ")}.`
      : 'Make "cdktf synth" work in this folder.';
  }

  /** Gives a project's copy the packages and generated bindings that are installed in the checkout. */
  static install(folder: string, commit: Commit): void {
    for (const above of ancestorsOf(folder)) linkPackages(join(above, "node_modules"), commit);
    const { codeMakerOutput = ".gen" } = jsonIn(join(folder, PROJECT_FILE));
    commit.borrow(resolve(folder, String(codeMakerOutput)));
  }

  private entryCode(): string {
    const words = String(this.config.app).split(/\s+/);
    return words
      .filter((word) => /\.[cm]?[jt]s$/.test(word))
      .map((word) => textOf(resolve(this.folder, word)))
      .join("\n");
  }
}

/** A package of the repository's own, such as a workspace, is taken from the commit too. */
function linkPackages(modules: string, commit: Commit): void {
  if (!existsSync(modules)) return;
  const packages = readdirSync(modules)
    .flatMap((name) => (name.startsWith("@") ? readdirSync(join(modules, name)).map((one) => join(name, one)) : [name]))
    .map((name) => join(modules, name))
    .filter((path) => existsSync(path));
  const isOwn = (path: string): boolean => {
    const real = realpathSync(path);
    return holds(commit.root, real) && !real.includes(`${sep}node_modules${sep}`);
  };
  const own = new Set(packages.filter(isOwn));
  if (own.size === 0) return commit.borrow(modules);
  for (const path of packages) {
    commit.borrow(path, own.has(path) ? commit.placeOf(realpathSync(path)) : path);
    if (own.has(path)) commit.borrow(join(realpathSync(path), "node_modules"));
  }
}

function textOf(file: string): string {
  return statSync(file, { throwIfNoEntry: false })?.isFile() ? new TextDecoder().decode(readFileSync(file)) : "";
}

function jsonIn(file: string): AnyMap {
  try {
    return mapAt(JSON.parse(textOf(file)));
  } catch {
    return {};
  }
}
