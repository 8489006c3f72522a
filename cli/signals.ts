import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Turns Ctrl-C and the like into an `AbortSignal`, so that an operation can clean up before the process ends. */
export class Interruption {
  private readonly controller = new AbortController();
  readonly signal: AbortSignal = this.controller.signal;
  /** What a shell reports for a program that the signal killed. */
  exitStatus?: number;

  /** With `once`, the same signal again ends the process at once. */
  listen(how: "on" | "once"): void {
    for (const name of SIGNALS) process[how](name, this.abort);
  }

  release(): void {
    for (const name of SIGNALS) process.off(name, this.abort);
  }

  private readonly abort = (name: NodeJS.Signals): void => {
    this.exitStatus ??= 128 + constants.signals[name];
    this.controller.abort();
  };
}
