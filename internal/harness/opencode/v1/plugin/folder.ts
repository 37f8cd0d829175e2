// Where the plugin and covey meet. bridge.go finds the same folder.

import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, rmSync } from "node:fs";
import { createServer, type RequestListener, type Server } from "node:http";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { ignore } from "./ignore";

/** Leaves room for "/PID.tui.sock" in a socket's path. */
const longestLiveDir = 83;

function stateDir(): string {
  const { COVEY_HOME: own = "", XDG_STATE_HOME: base = "" } = process.env;
  return own === "" ? join(isAbsolute(base) ? base : join(homedir(), ".local/state"), "covey") : resolve(own);
}

/** Makes the folder of the sockets, for this user alone, and returns its path. */
export function makeLiveDir(): string {
  const state = stateDir();
  let dir = join(state, "opencode/live");
  if (Buffer.byteLength(dir) > longestLiveDir) {
    dir = `/tmp/covey-${String(process.getuid?.())}/${createHash("sha256").update(state).digest("hex").slice(0, 24)}`;
  }
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  // This fails on another user's folder.
  for (const folder of [dirname(dir), dir]) chmodSync(folder, 0o700);
  return dir;
}

/** Serves on a socket that only the user can open, in place of a stale one, and never keeps OpenCode running. */
export function listenPrivately(socket: string, listener: RequestListener): Server {
  rmSync(socket, { force: true });
  const server = createServer(listener);
  server.on("error", ignore).listen(socket, () => {
    try {
      chmodSync(socket, 0o600);
    } catch {
      server.close();
    }
  });
  server.unref();
  return server;
}
