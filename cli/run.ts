import { EXIT } from "./exit";
import { main } from "./main";

/** A reader such as `head` may close the pipe early, and a closed terminal must not stop a clean-up. */
const NO_READER = ["EPIPE", "EIO"];

// There is nowhere to report that this one failed.
process.stderr.on("error", () => {});
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (NO_READER.includes(error.code ?? "")) return;
  process.stderr.write(`keelson: the result cannot be written: ${error.message}\n`);
  process.exitCode ||= EXIT.errors;
});

void main(process.argv.slice(2));
