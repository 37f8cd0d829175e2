// Finds a worker's processes among this process's descendants.

import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { promisify } from "node:util";

const hasProc = process.platform === "linux";

/** A process that is gone has nothing to read. */
function readProc(pid: number | string, name: string): string {
  try {
    return readFileSync(`/proc/${String(pid)}/${name}`, "latin1");
  } catch {
    return "";
  }
}

async function ps(...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)("/bin/ps", args).catch(() => ({ stdout: "" }));
  return stdout;
}

/** Returns the parent of each process. */
async function readParents(): Promise<Map<number, number>> {
  const pairs = hasProc
    ? readdirSync("/proc")
        .filter((name) => /^\d+$/.test(name))
        .map((pid) => [pid, /.*\) \S (\d+)/s.exec(readProc(pid, "stat"))?.[1]])
    : (await ps("-axo", "pid=,ppid=")).split("\n").map((line) => line.trim().split(/\s+/));
  return new Map(pairs.map(([pid, parent]) => [Number(pid), Number(parent)]));
}

function withDescendants(roots: number[], parents: Map<number, number>): Set<number> {
  const tree = new Set(roots);
  for (const member of tree) {
    for (const [pid, parent] of parents) if (parent === member) tree.add(pid);
  }
  return tree;
}

async function isMarked(pid: number, run: string): Promise<boolean> {
  const env = hasProc ? readProc(pid, "environ").split("\0") : (await ps("-Ewwo", "command=", "-p", String(pid))).split(/\s/);
  return env.includes(`COVEY_RUN=${run}`);
}

/** The processes that a run has started. */
export class Processes {
  #seen: number[] = [];

  constructor(private readonly run: string) {}

  /** Notes the processes, so that they are still found when their parents have died. */
  async scan(): Promise<number[]> {
    const parents = await readParents();
    const marked = [];
    for (const pid of withDescendants([process.pid, ...this.#seen], parents)) {
      if (pid !== process.pid && (await isMarked(pid, this.run))) marked.push(pid);
    }
    this.#seen = [...withDescendants(marked, parents)];
    return this.#seen;
  }

  /** Scans again after each kill, since a process may fork in between. */
  async kill(): Promise<void> {
    const deadline = Date.now() + 1000;
    while ((await this.scan()).length > 0 && Date.now() < deadline) {
      for (const pid of this.#seen) {
        try {
          process.kill(pid, "SIGKILL");
        } catch {
          // It has ended by itself.
        }
      }
    }
  }
}
