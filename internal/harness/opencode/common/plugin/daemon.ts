// Brings checkpoints to the gate in covey's daemon. Where that is missing or
// slow to answer, the session goes on. Only a hold never lapses into that.

import { once } from "node:events";
import { statSync } from "node:fs";
import { request, type IncomingMessage } from "node:http";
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

/** Shows that a conversation waits, and why, until the signal aborts. */
export type ShowHold = (reason: string, over: AbortSignal) => void;

const go: Clearance = { signal: "go" };

async function* clearancesIn(response: IncomingMessage): AsyncGenerator<Clearance, undefined> {
  let unread = "";
  for await (const chunk of response.setEncoding("utf8")) {
    const lines = (unread + String(chunk)).split("\n");
    unread = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line) as Clearance;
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
    const over = new AbortController();
    const hangUp = () => {
      over.abort();
    };
    abort?.addEventListener("abort", hangUp);
    try {
      abort?.throwIfAborted();
      const clearances = clearancesIn(await within(headersTimeout, this.#post(checkpoint, over.signal)));
      const { value: first = go } = await within(clearanceTimeout, clearances.next());
      if (first.signal !== "hold") return first;
      const reason = first.reason ?? "";
      showHold(reason, over.signal);
      return (await afterHold(clearances).catch(ignore)) ?? { signal: "stop", reason: `${reason}, and covey's daemon has ended. Another message goes on.` };
    } catch {
      return undefined;
    } finally {
      abort?.removeEventListener("abort", hangUp);
      hangUp();
    }
  }

  async #post(checkpoint: Checkpoint, signal: AbortSignal): Promise<IncomingMessage> {
    // Anyone can make a folder in /tmp.
    if (statSync(this.#socket).uid !== process.getuid?.()) throw new Error("the socket is another user's");
    const headers = { "content-type": "application/json", "covey-place": this.#place, connection: "close" };
    const sent = request({ socketPath: this.#socket, method: "POST", path: "/api/v1/gate/opencode", headers, signal });
    const [response] = (await once(sent.on("error", ignore).end(JSON.stringify(checkpoint)), "response")) as [IncomingMessage];
    if (response.on("error", ignore).statusCode !== 200) throw new Error("the daemon has no gate");
    return response;
  }
}

async function afterHold(clearances: AsyncIterable<Clearance>): Promise<Clearance | undefined> {
  for await (const clearance of clearances) if (clearance.signal !== "hold") return clearance;
  return undefined;
}
