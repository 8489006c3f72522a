import { fstatSync, writeFileSync } from "node:fs";
import { EXIT } from "./command";
import { main } from "./main";
import { stdout } from "./print";

/** A reader such as `head` may close the pipe early, and a closed terminal must not stop a clean-up. */
const NO_READER = ["EPIPE", "EIO"];
const isFile = fstatSync(1).isFile();

function fail(error: NodeJS.ErrnoException): void {
  if (!isFile && NO_READER.includes(error.code ?? "")) return;
  stdout.write = () => {};
  process.stderr.write(`keelson: the result cannot be written: ${error.message}\n`);
  process.once("exit", () => (process.exitCode ||= EXIT.errors));
}

// There is nowhere to report that this one failed.
process.stderr.on("error", () => {});
process.stdout.on("error", fail);
// Node's own stream writes to a file once, and does not notice that a full disk took only a part.
if (isFile) {
  stdout.write = (text) => {
    try {
      writeFileSync(1, text);
    } catch (error) {
      fail(error as NodeJS.ErrnoException);
    }
  };
}

void main(process.argv.slice(2));
