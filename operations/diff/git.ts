import { existsSync, mkdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import execa from "execa";
import { mapText } from "../../constructs/core/maps";
import { refusal } from "../../constructs/core/problem";
import { quote } from "../../constructs/core/wording";
import { parseFleet } from "../../stacks/fleet/read";

/**
 * Copies a fleet file with its local charts, or a folder, as it is at a git ref into `scratch`, and returns the copy's
 * path: `undefined` if the ref does not have it. The checkout and its index are not touched.
 */
export function copyFromGit(ref: string, path: string, scratch: string): string | undefined {
  const real = realpathSync(path);
  const git = (cwd: string, args: string[], failure: string, input?: string): string => {
    const env = { GIT_INDEX_FILE: join(scratch, "index") };
    const { failed, stdout, stderr } = execa.sync("git", args, {
      cwd,
      env,
      input,
      reject: false,
      maxBuffer: Infinity,
    });
    if (!failed) return stdout;
    throw refusal(
      "diff/git",
      `${failure} ${stderr.trim().split("\n")[0] ?? ""}`.trim(),
      'Name a commit that this checkout has: a shallow one may need "git fetch". Or compare two files.',
      { file: path },
    );
  };
  mkdirSync(scratch, { recursive: true });
  const isFolder = statSync(real).isDirectory();
  const [root = "", prefix = ""] = git(
    isFolder ? real : dirname(real),
    ["rev-parse", "--show-toplevel", "--show-prefix"],
    "--base needs a git checkout.",
  ).split("\n");
  const tree = git(
    root,
    ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{tree}`],
    `git does not know ${quote(ref)}.`,
  ).trim();
  const unreadable = `The files of ${quote(ref)} cannot be read.`;
  git(root, ["read-tree", tree], unreadable);

  const copies = join(scratch, "tree");
  const copy = (paths: string[]): void => {
    const files = git(root, ["--literal-pathspecs", "ls-files", "-z", "--", ...paths], unreadable);
    git(root, ["checkout-index", "--force", "-z", "--stdin", `--prefix=${copies}/`], unreadable, files);
  };
  const own = posix.join(prefix, isFolder ? "." : basename(real));
  copy([own]);
  const copied = resolve(copies, own);
  if (!existsSync(copied)) return undefined;

  const charts = isFolder ? [] : localCharts(copied, `${ref}:${path}`).map((chart) => posix.join(prefix, chart));
  const tracked = charts.filter((chart) => !chart.startsWith(".."));
  if (tracked.length > 0) copy(tracked);
  return copied;
}

function localCharts(fleetFile: string, label: string): string[] {
  const charts: string[] = [];
  mapText(parseFleet(readFileSync(fleetFile), label).data, (text) => {
    if (/^\.{1,2}(\/|$)/.test(text)) charts.push(text);
    return text;
  });
  return charts;
}
