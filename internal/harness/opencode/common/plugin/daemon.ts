// Brings checkpoints to the gate in covey's daemon. Where that is missing or
// slow to answer, the session goes on. Only a hold never lapses into that.

import { statSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { daemonSocket } from "./folder";
import { ignore } from "./ignore";
import { within } from "./within";

/** How long the response's headers, and then the first clearance, may take, in milliseconds. */
const headersTimeout = 150;
const clearanceTimeout = 3000;

/** As model.Checkpoint. */
export interface Checkpoint {
  stage: "prompt" | "model_call" | "tool_call" | "spawn" | "started" | "ended";
  session_id: string;
  child: string | undefined;
  parent: string | undefined;
  cwd: string;
  events: object[];
  results: string[];
  max_hold?: string;
}

/** As model.Clearance. */
export interface Clearance {
  signal: "go" | "hold" | "refuse" | "stop";
  reason?: string;
}

/** Shows that a conversation waits, and why. It returns the function that ends that. */
export type ShowHold = (reason: string) => (() => void) | undefined;

const go: Clearance = { signal: "go" };

/** Reads a response as it arrives. That ends as the connection does, in whatever way. */
class Reader {
  #unread = "";
  #hasEnded = false;
  #wake: () => void = ignore;

  constructor(socket: Socket) {
    socket.setEncoding("utf8").on("error", ignore);
    socket.on("data", (text: string) => {
      this.#unread += text;
      this.#wake();
    });
    socket.on("close", () => {
      this.#hasEnded = true;
      this.#wake();
    });
  }

  /** Returns the text before the next separator, or nothing if the response ends first. */
  async upTo(separator: string): Promise<string | undefined> {
    while (!this.#unread.includes(separator)) {
      if (this.#hasEnded) return undefined;
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    const [text, ...rest] = this.#unread.split(separator);
    this.#unread = rest.join(separator);
    return text;
  }

  async clearance(): Promise<Clearance | undefined> {
    const line = await this.upTo("\n");
    return line === undefined ? undefined : (JSON.parse(line) as Clearance);
  }
}

export class Daemon {
  readonly #socket = daemonSocket();
  readonly #place: string;
  /** The latest report, while it is under way. It gives whether the daemon is answering. */
  #report: Promise<boolean> | undefined;

  /** Takes the names of the variables that locate the user's folders. */
  constructor(placeVariables: string[]) {
    const place = Object.entries(process.env).filter(([name]) => placeVariables.includes(name));
    this.#place = new URLSearchParams(place as [string, string][]).toString();
  }

  /** Sends a checkpoint that needs no answer. Later ones wait for it, so that the gate hears of all in order. */
  report(checkpoint: Checkpoint): void {
    const send = async (earlier = Promise.resolve(true)) => {
      const wasAnswering = await earlier;
      const sent = this.#exchange(checkpoint, ignore);
      return wasAnswering && (await sent) !== undefined;
    };
    const report = send(this.#report).finally(() => {
      if (this.#report === report) this.#report = undefined;
    });
    this.#report = report;
  }

  /** Returns the final clearance, or nothing if the daemon has not answered. An abort withdraws a hold. */
  async ask(checkpoint: Checkpoint, showHold: ShowHold, abort: AbortSignal): Promise<Clearance | undefined> {
    const isAnswering = (await this.#report) ?? true;
    return isAnswering ? this.#exchange(checkpoint, showHold, abort) : undefined;
  }

  async #exchange(checkpoint: Checkpoint, showHold: ShowHold, abort?: AbortSignal): Promise<Clearance | undefined> {
    let socket: Socket | undefined;
    const hangUp = () => socket?.destroy();
    abort?.addEventListener("abort", hangUp);
    try {
      abort?.throwIfAborted();
      socket = this.#post(checkpoint);
      const response = new Reader(socket);
      const headers = await within(headersTimeout, response.upTo("\r\n\r\n"));
      if (!headers?.startsWith("HTTP/1.0 200")) return undefined;
      const first = (await within(clearanceTimeout, response.clearance())) ?? go;
      return first.signal === "hold" ? await waitOut(first, response, showHold) : first;
    } catch {
      return undefined;
    } finally {
      abort?.removeEventListener("abort", hangUp);
      hangUp();
    }
  }

  /** Speaks HTTP/1.0, whose response is not chunked. Bun's own client would double the time that this adds to each call. */
  #post(checkpoint: Checkpoint): Socket {
    // Anyone can make a folder in /tmp.
    if (statSync(this.#socket).uid !== process.getuid?.()) throw new Error("the socket is another user's");
    const body = JSON.stringify(checkpoint);
    const headers = ["Content-Type: application/json", `Content-Length: ${String(Buffer.byteLength(body))}`, `Covey-Place: ${this.#place}`];
    const socket = connect(this.#socket);
    socket.write(["POST /api/v1/gate/opencode HTTP/1.0", ...headers, "", body].join("\r\n"));
    return socket;
  }
}

/** Returns the clearance that ends a hold. */
async function waitOut({ reason = "" }: Clearance, response: Reader, showHold: ShowHold): Promise<Clearance> {
  const hide = showHold(reason);
  const last = await response.clearance().catch(ignore);
  hide?.();
  return last ?? { signal: "stop", reason: `${reason}, and covey's daemon has ended. Another message goes on.` };
}
