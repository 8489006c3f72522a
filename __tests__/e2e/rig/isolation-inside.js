// The first process in the namespace. Each Unix socket in the folder leads to the rig's port of that name.
const { execFileSync, spawn } = require("node:child_process");
const { readdirSync } = require("node:fs");
const { connect, createServer } = require("node:net");
const { join } = require("node:path");
const { pipeline } = require("node:stream");

const [folder, command, ...args] = process.argv.slice(2);

execFileSync("ip", ["link", "set", "lo", "up"], { env: { PATH: "/usr/sbin:/sbin:/usr/bin:/bin" } });
for (const port of readdirSync(folder)) {
  const relay = (socket) => pipeline(socket, connect({ allowHalfOpen: true, path: join(folder, port) }), socket, () => {});
  createServer({ allowHalfOpen: true }, relay).listen(port, "127.0.0.1");
}

// As a kubelet would: on a busy machine, a controller may lose its lease and exit.
(function start() {
  spawn(command, args, { stdio: ["ignore", "inherit", "inherit"] }).on("exit", () => setTimeout(start, 5000));
})();
