// Folders, ports and servers that last until the test file ends.
import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

declare const rigCleanUps: (() => unknown)[];

/** Runs when the test file ends, last registered first. */
export function onCleanUp(cleanUp: () => unknown) {
  rigCleanUps.push(cleanUp);
}

export function tempFolder(purpose = "test") {
  const folder = mkdtempSync(join(tmpdir(), `keelson-${purpose}-`));
  if (!process.env.KEELSON_E2E_KEEP) onCleanUp(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Starts a server of this process on a free loopback port, and gives the port. */
export async function listen(server: Server) {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => {
    server.close();
    sockets.forEach((socket) => socket.destroy());
  });
  return (server.address() as AddressInfo).port;
}

/**
 * A port for a program that binds it later. It lies below the range that the kernel hands out, and a UDP socket of the
 * same number keeps other tests from choosing it meanwhile.
 */
export async function freePort() {
  for (;;) {
    const port = randomInt(20_000, 32_768);
    const claim = createSocket("udp4");
    try {
      await once(claim.bind(port, "127.0.0.1"), "listening");
      const probe = createServer();
      await once(probe.listen(port, "127.0.0.1"), "listening");
      await once(probe.close(), "close");
      onCleanUp(() => claim.close());
      return port;
    } catch (error) {
      claim.close();
      if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    }
  }
}

export async function bodyOf(message: IncomingMessage) {
  return (await buffer(message)).toString();
}

/** Polls until `probe` gives something truthy. A probe that throws is tried again. */
export async function waitFor<T>(
  what: string,
  probe: () => T | Promise<T>,
  seconds = 180,
  pause = 250,
): Promise<NonNullable<T>> {
  const deadline = Date.now() + seconds * 1000;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const result = await probe();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await sleep(pause);
  }
  throw new Error(`Waited ${seconds} s for ${what}.${cause ? ` Last: ${cause}` : ""}`);
}

/** Runs `step` again and again until the test file ends. A busy server may drop a call; the next round makes up for it. */
export function repeat(step: () => Promise<unknown>, milliseconds = 500) {
  let isStopped = false;
  const loop = (async () => {
    while (!isStopped) {
      await step().catch(() => {});
      await sleep(milliseconds);
    }
  })();
  onCleanUp(() => {
    isStopped = true;
    return loop;
  });
}

// The server ends when its standard input closes, so it cannot outlive the tests even if they are killed.
const UNTIL_INPUT_CLOSES = 'exec 3<&0; "$@" & server=$!; (read _ <&3; kill -9 $server) >/dev/null 2>&1 & wait $server';

/** Starts an outside server and waits until `isReady`. If it exits first, the error holds its last words. */
export async function startServer(
  command: string[],
  env: NodeJS.ProcessEnv,
  isReady: () => unknown,
  onOutput?: (text: string) => void,
) {
  const child = spawn("/bin/sh", ["-c", UNTIL_INPUT_CLOSES, "sh", ...command], { env });
  let log = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      log = (log + text).slice(-4000);
      onOutput?.(text);
    });
  }
  const exited = once(child, "exit");
  const stop = async () => {
    child.stdin.destroy();
    await exited;
  };
  onCleanUp(stop);
  await waitFor(`${command[0]} to start`, () => child.exitCode !== null || isReady(), 300);
  if (child.exitCode !== null) throw new Error(`${command[0]} exited with ${child.exitCode}:\n${log}`);
  return stop;
}
