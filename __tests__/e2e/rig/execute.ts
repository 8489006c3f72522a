import { spawn } from "node:child_process";
import { once } from "node:events";
import { install, isProgram, program } from "./programs";
import { onCleanUp } from "./resources";

export interface RunOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** Text for standard input. */
  input?: string;
  /** Give the result of a failure instead of throwing. */
  allowFailure?: boolean;
  /** Aborting kills the program and its children at once, as a lost machine would. With the reason "SIGINT" it is Ctrl-C. */
  signal?: AbortSignal;
  /** Called with everything printed so far, whenever there is more. */
  onOutput?: (output: string) => void;
}

export interface Result {
  status: number | null;
  stdout: string;
  stderr: string;
  /** Both streams, in the order printed. */
  output: string;
}

/** Runs a program with no environment but the one given. Never synchronous: the rig's servers share this process. */
export async function execute(command: string, args: string[], options: RunOptions = {}): Promise<Result> {
  const { cwd, env = {}, input, signal } = options;
  if (isProgram(command)) await install(command);
  const child = spawn(isProgram(command) ? program(command) : command, args, { cwd, env, detached: !!signal });
  const kill = (name = "SIGKILL") => {
    const isRunning = child.pid !== undefined && child.exitCode === null && child.signalCode === null;
    if (isRunning) process.kill(signal ? -child.pid! : child.pid!, name);
  };
  signal?.addEventListener("abort", () => kill(signal.reason === "SIGINT" ? signal.reason : undefined));
  onCleanUp(() => kill());

  const result: Result = { status: null, stdout: "", stderr: "", output: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      result[stream] += text;
      result.output += text;
      options.onOutput?.(result.output);
    });
  }
  // A program may exit without reading its input.
  child.stdin.on("error", () => {}).end(input);
  [result.status] = await once(child, "close");
  if (result.status !== 0 && !options.allowFailure) {
    throw new Error(`${command} ${args.join(" ")} exited with ${result.status}:\n${result.output.slice(-8000)}`);
  }
  return result;
}
