// Programs that run for the length of a test file.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 120_000;
const running = [];

export async function freeAddress() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `127.0.0.1:${port}`;
}

export async function accepts(address) {
  const [host, port] = address.split(":");
  const socket = connect({ host, port });
  await once(socket, "connect");
  socket.destroy();
}

export function start(command, ...args) {
  const child = spawn(command, args, { stdio: ["ignore", "ignore", "pipe"] });
  const program = { child, log: "", ended: new Promise((resolve) => child.on("close", resolve)) };
  child.stderr.on("data", (chunk) => (program.log += chunk));
  child.on("error", (error) => (program.log += error));
  running.push(program);
}

export async function stopAll() {
  running.forEach(({ child }) => child.kill("SIGKILL"));
  await Promise.all(running.map(({ ended }) => ended));
}

/** Retries `check` until it stops throwing. Gives up at once if a program has ended. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(250)) {
    const dead = running.find(({ child }) => child.exitCode !== null || child.signalCode !== null);
    if (dead) throw new Error(`${dead.child.spawnargs.join(" ")} has ended:\n${dead.log}`);
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
