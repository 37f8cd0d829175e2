// Takes the user's own sessions, and their native subagents, through covey's gate.

import { createHash } from "node:crypto";
import type { Checkpoint, Daemon, ShowHold } from "./daemon";
import { ignore } from "./ignore";
import { isWorker, type Relative } from "./lineage";
import type { Toast } from "./news";

/** As for the other harnesses, although OpenCode sets its hooks no limit. */
const maxHold = "24h";
/** Bounds what is kept of a turn for a daemon that does not answer. */
const maxUnsent = 64;
/** A hold's toast is renewed this often, in milliseconds, and so goes soon after the hold. */
const toastInterval = 3000;

type Ancestor = Relative & { directory: string };

/** Tells the person at a root session of a hold. It is called again for as long as that lasts. */
export type Notify = (toast: Toast, rootID: string, isNew: boolean) => void;

type Address = Pick<Checkpoint, "session_id" | "child" | "parent" | "cwd">;

/** A turn of a session or a subagent. */
interface Turn {
  /** There is none for covey's own workers, which its pool meters. */
  address: Promise<Address | undefined>;
  /** What the gate has yet to hear of. */
  events: object[];
  results: string[];
  /** Why the gate has stopped it. A model, or its script, may overlook a tool's failure. */
  stopped?: string;
  ended: AbortController;
}

function addressOf(lineage: Ancestor[]): Address | undefined {
  const root = lineage.at(-1);
  if (root === undefined || lineage.some((session, i) => isWorker(session, lineage[i + 1]))) return undefined;
  const [child, parent] = lineage.slice(0, -1);
  return { session_id: root.id, child: child?.id, parent: parent?.id, cwd: root.directory };
}

function append<T>(unsent: T[], item: T): void {
  if (unsent.push(item) > maxUnsent) unsent.shift();
}

export class Guard {
  readonly #turns = new Map<string, Turn>();
  /** The sessions whose next model call answers a message. */
  readonly #prompted = new Set<string>();

  /** lineageOf returns a session and its ancestors, the root last. */
  constructor(
    private readonly daemon: Daemon,
    private readonly lineageOf: (sessionID: string) => Promise<Ancestor[]>,
  ) {}

  notePrompt(sessionID: string): void {
    this.#prompted.add(sessionID);
  }

  /** It may be called again within the turn. */
  noteStart(sessionID: string): void {
    this.#turnOf(sessionID);
  }

  /** Takes one of OpenCode's events about a model call. covey reads the usage in it as it does in history. */
  noteCallEvent(sessionID: string, event: object): void {
    append(this.#turns.get(sessionID)?.events ?? [], event);
  }

  noteResult(sessionID: string, tool: string, input: unknown, output: unknown): void {
    const digest = createHash("sha256").update(JSON.stringify([tool, input, output]));
    append(this.#turns.get(sessionID)?.results ?? [], digest.digest("base64url"));
  }

  noteEnd(sessionID: string): void {
    const turn = this.#turns.get(sessionID);
    if (turn === undefined) return;
    this.#turns.delete(sessionID);
    turn.ended.abort();
    void turn.address.then((address) => {
      if (address !== undefined) this.daemon.report(takeCheckpoint("ended", address, turn));
    });
  }

  /** Waits for leave to call the model. It returns why the turn must end, if it must. */
  clearModelCall(sessionID: string, notify: Notify): Promise<string | undefined> {
    return this.#clear(sessionID, this.#prompted.delete(sessionID) ? "prompt" : "model_call", notify);
  }

  /** Waits for leave to run a tool. Without that it throws the reason, which the model reads. */
  async clearToolCall(sessionID: string, startsSubagent: boolean): Promise<void> {
    const reason = await this.#clear(sessionID, startsSubagent ? "spawn" : "tool_call");
    if (reason !== undefined) throw new Error(reason);
  }

  /** Without a way to notify, the gate holds nothing. */
  async #clear(sessionID: string, stage: Checkpoint["stage"], notify?: Notify): Promise<string | undefined> {
    const turn = this.#turnOf(sessionID);
    const address = await turn.address;
    if (stage === "prompt") delete turn.stopped;
    if (address === undefined || turn.stopped !== undefined) return turn.stopped;
    const checkpoint = { ...takeCheckpoint(stage, address, turn), ...(notify && { max_hold: maxHold }) };
    const clearance = await this.daemon.ask(checkpoint, notify ? toastHold(notify, address.session_id) : ignore, turn.ended.signal);
    // A call counts once however often it is reported, unlike a result.
    if (clearance === undefined) for (const event of checkpoint.events) append(turn.events, event);
    const { signal = "go", reason = "" } = clearance ?? {};
    // record.IsStop tells a stop from a failure by its first word.
    if (signal === "stop") return (turn.stopped = reason.startsWith("covey") ? reason : `covey: ${reason}`);
    return signal === "go" ? undefined : reason;
  }

  #turnOf(sessionID: string): Turn {
    const known = this.#turns.get(sessionID);
    if (known !== undefined) return known;
    const turn: Turn = { address: this.lineageOf(sessionID).then(addressOf, ignore), events: [], results: [], ended: new AbortController() };
    this.#turns.set(sessionID, turn);
    void turn.address.then((address) => {
      if (address?.child !== undefined) this.daemon.report(takeCheckpoint("started", address, turn));
    });
    return turn;
  }
}

function toastHold(notify: Notify, rootID: string): ShowHold {
  return (reason) => {
    const toast: Toast = { message: `${reason}.\nIt waits for your answer: covey asks`, variant: "warning", duration: toastInterval + 1000 };
    notify(toast, rootID, true);
    const timer = setInterval(() => {
      notify(toast, rootID, false);
    }, toastInterval).unref();
    return () => {
      clearInterval(timer);
    };
  };
}

function takeCheckpoint(stage: Checkpoint["stage"], address: Address, { events, results }: Turn): Checkpoint {
  return { stage, ...address, events: events.splice(0), results: results.splice(0) };
}
