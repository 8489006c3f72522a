import { main } from "./main";

// A reader such as `head` may close the pipe early (EPIPE), and a closed terminal (EIO) must not stop a clean-up.
for (const stream of [process.stdout, process.stderr])
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && error.code !== "EIO") throw error;
  });

void main(process.argv.slice(2));
