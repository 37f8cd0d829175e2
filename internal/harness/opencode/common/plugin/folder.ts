// Where the plugin and covey meet. The package bridge finds the same folder.

import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";

/** Leaves room for "/PID.tui.sock" in a socket's path. */
const longestLiveDir = 83;
const longestSocket = 100;

function stateDir(): string {
  const { COVEY_HOME: own = "", XDG_STATE_HOME: base = "" } = process.env;
  return own === "" ? join(isAbsolute(base) ? base : join(homedir(), ".local/state"), "covey") : resolve(own);
}

/** Returns the stand-in for a path in the state folder that is too long for a socket. */
function shortPath(): string {
  return `/tmp/covey-${String(process.getuid?.())}/${createHash("sha256").update(stateDir()).digest("hex").slice(0, 24)}`;
}

/** The package statedir finds the same one. */
export function daemonSocket(): string {
  const path = join(stateDir(), "daemon.sock");
  return Buffer.byteLength(path) > longestSocket ? `${shortPath()}.sock` : path;
}

/** Makes the folder of the sockets, for this user alone, and returns its path. */
export function makeLiveDir(): string {
  let dir = join(stateDir(), "opencode/live");
  if (Buffer.byteLength(dir) > longestLiveDir) dir = shortPath();
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  // This fails on another user's folder.
  for (const folder of [dirname(dir), dir]) chmodSync(folder, 0o700);
  return dir;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/** Removes the files of dead processes: OpenCode runs no clean-up when a signal ends it. */
export function sweep(dir: string): void {
  for (const name of readdirSync(dir)) {
    const pid = Number.parseInt(name);
    if (pid > 0 && !isAlive(pid)) rmSync(join(dir, name), { force: true });
  }
}

/** Writes a file that only the user can read, and that a reader never sees in part. */
export function replaceFile(path: string, content: string): void {
  writeFileSync(`${path}.new`, content, { mode: 0o600 });
  renameSync(`${path}.new`, path);
}
