import { hash } from "node:crypto";
import { once } from "node:events";
import { closeSync, constants, openSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../../events/common/errors.ts";

/** A holder that was suspended must not stop everyone else. */
const PATIENCE_MS = 10_000;
const MACOS_O_EXLOCK = 0x20;
/** Some versions of Node pad the name of an abstract socket to this length, and some do not. */
const SOCKET_NAME_LENGTH = 108;

async function take(path: string): Promise<() => void> {
  if (process.platform === "darwin") {
    const fd = openSync(path, constants.O_NONBLOCK | MACOS_O_EXLOCK);
    return (): void => closeSync(fd);
  }
  const name = `reprise-lock-${hash("sha256", path)}`;
  const address = process.platform === "win32" ? `\\\\.\\pipe\\${name}` : `\0${name}`.padEnd(SOCKET_NAME_LENGTH, "-");
  const server = createServer((socket) => socket.destroy()).listen({ path: address, exclusive: true });
  await once(server, "listening");
  return (): void => void server.close();
}

/**
 * Keeps other processes of reprise from changing a file, and returns the way to let go. The system holds the lock, so
 * unlike a lock file it goes with a killed process. Where none can be had, `replaceFile` still notices a rival.
 */
export async function lockFile(path: string): Promise<() => void> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(2 + Math.random() * 8)) {
    try {
      return await take(path);
    } catch (error) {
      if (codeOf(error) !== "EADDRINUSE" && codeOf(error) !== "EAGAIN") break;
    }
  }
  return (): void => {};
}
