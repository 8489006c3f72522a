// Failures of the machine, not of the fleet, as problems with a fix.
import { KeelsonError, refusal, type Problem } from "../constructs/core/problem";

const NO_SPACE = ["ENOSPC", "EDQUOT", "EFBIG"];
const BROKEN_PACKAGE = ["MODULE_NOT_FOUND", "ERR_MODULE_NOT_FOUND", "ERR_INVALID_PACKAGE_CONFIG"];

/** The problems that an error stands for, or nothing if it may be a fault of Keelson's own. */
export function knownProblems(error: unknown): readonly Problem[] | undefined {
  if (error instanceof KeelsonError) return error.problems;
  const { name, code = "", message = "", stack = "" } = Object(error) as Partial<NodeJS.ErrnoException>;
  if (NO_SPACE.includes(code)) {
    return refusal("file/disk-full", `There is no room to write: ${message}`, "Free some disk space.").problems;
  }
  const binding = /^Cannot find module '(@cdktf\/provider-\w+)/.exec(message)?.[1];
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
