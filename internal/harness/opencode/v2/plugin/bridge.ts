// Opens this OpenCode server to covey on the Unix socket PID.v2.sock.

import { rmSync } from "node:fs";
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Context, Event } from "./api";
import { Checkpoints } from "./checkpoints";
import type { Daemon } from "./daemon";
import { Directories } from "./directories";
import { sweep } from "./folder";
import { serveForm } from "./forms";
import { Gate } from "./gate";
import { ignore } from "./ignore";
import { Processes } from "./processes";
import { failure, isChild, notAChild, replyToPermission, serveAPI, type Request } from "./routes";
import { Sessions } from "./sessions";
import { listenPrivately, onHangUp, refusal, type Reply } from "./socket";
import { within } from "./within";

/** How many events one directory's subscription may be behind another's. */
const rememberedEvents = 4096;
/** In milliseconds. An event is lost only as its directory closes. */
const echoTimeout = 1000;

/** A session that runs as one of covey's workers, for as long as the daemon listens to its events. */
interface Subagent {
  run: string;
  gate: Gate;
  processes: Processes;
  /** It is unset once the daemon has hung up. */
  stream: ServerResponse | undefined;
}

export class Bridge {
  readonly directories: Directories;
  readonly sessions: Sessions;
  readonly checkpoints: Checkpoints;
  /** The sessions that are or were workers here, by their id. */
  readonly subagents = new Map<string, Subagent>();
  readonly #barrier = new Gate();
  readonly #seenEvents = new Set<string>();
  readonly #stem: string;
  readonly #server: Server;

  constructor(
    private readonly dir: string,
    daemon: Daemon,
    first: Context,
  ) {
    sweep(dir);
    this.#stem = join(dir, `${String(process.pid)}.v2`);
    this.directories = new Directories(first);
    this.sessions = new Sessions(`${this.#stem}.sessions`, (sessionID) => this.directories.any.session.get({ sessionID }));
    this.checkpoints = new Checkpoints(daemon, this.sessions);
    this.#server = listenPrivately(`${this.#stem}.sock`, (incoming, response) => this.#serve(incoming, response).catch(failure));
  }

  /** Takes each event once: every directory's plugin hears of all. */
  observe(event: Event): void {
    const sessionID = event.data.sessionID ?? event.data.form?.sessionID;
    if (sessionID === undefined || this.#seenEvents.has(event.id)) return;
    if (this.#seenEvents.add(event.id).size > rememberedEvents) this.#seenEvents.delete(this.#seenEvents.values().next().value ?? "");
    this.sessions.observe(sessionID, event);
    this.checkpoints.observe(sessionID, event);
    this.subagents.get(sessionID)?.stream?.write(`data: ${JSON.stringify(event)}\n\n`);
    if (event.data.ticket !== undefined) this.#barrier.admit(event.data.ticket);
  }

  /** Waits until all events so far have been observed, by emitting one with a ticket. A hook can run ahead of them. */
  async catchUp(emit: (ticket: string) => void): Promise<void> {
    await within(echoTimeout, this.#barrier.hold(emit)).catch(ignore);
  }

  /** Stops all workers, since nothing will hold their calls any longer. */
  close(): void {
    for (const { stream } of this.subagents.values()) stream?.req.socket.destroy();
    this.#server.close();
    for (const suffix of [".sock", ".sessions"]) rmSync(this.#stem + suffix, { force: true });
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<Reply> {
    const { method = "", headers } = incoming;
    const url = new URL(incoming.url ?? "", "http://opencode");
    const route = `${method} ${url.pathname}`;
    const query = (name: string) => url.searchParams.get(name) ?? "";
    const subagent = this.subagents.get(query("session"));
    if (route === "GET /covey/events") return this.#attach(query("session"), query("run"), response);

    const body = JSON.parse((await text(incoming)) || "{}") as object;
    switch (route) {
      case "POST /covey/admit":
        subagent?.gate.admit(query("ticket"));
        return { status: 200 };
      case "POST /covey/kill":
        await subagent?.processes.kill();
        return { status: 200 };
      case "POST /covey/send":
        await this.directories.any.session.prompt({ sessionID: query("session"), text: (body as { text?: string }).text });
        return { status: 200 };
      case "POST /covey/cancel":
        this.sessions.noteCancelled(query("session"));
        return { status: 200, body: await this.#interrupt(query("session")) };
    }
    const interrupted = /^POST \/api\/session\/(\w+)\/interrupt$/.exec(route)?.[1];
    if (interrupted !== undefined) {
      return (await isChild(this.directories, interrupted)) ? { status: 200, body: await this.#interrupt(interrupted) } : notAChild;
    }
    const request: Request = { method, url, body, directory: decodeURIComponent(String(headers["x-opencode-directory"])) };
    const reply = (await serveForm(this.dir, request)) ?? (await serveAPI(this.directories, request));
    return reply ?? refusal(403, `covey's plugin does not serve ${route}`);
  }

  /** Streams a session's events as /api/event does, and makes it a worker until the stream closes. */
  async #attach(sessionID: string, run: string, stream: ServerResponse): Promise<Reply> {
    const subagent: Subagent = { run, gate: new Gate(), processes: new Processes(run), stream };
    onHangUp(stream, () => void this.#abandon(sessionID, subagent).catch(ignore));
    const { parentID } = await this.directories.any.session.get({ sessionID });
    if (parentID === undefined) return notAChild;
    // A run that was slow to stop may have left a call waiting at its gate.
    if (this.subagents.has(sessionID)) await this.#interrupt(sessionID);
    this.subagents.set(sessionID, subagent);
    await this.sessions.noteDelegation(parentID);
    stream.writeHead(200, { "content-type": "text/event-stream" }).write(": attached\n\n");
    return { status: 200 };
  }

  /** Ends a session's turn. Alone, an interrupt would leave its permission dialog open in the TUI. */
  async #interrupt(sessionID: string): Promise<unknown> {
    // It kills a command's shell, and so hides what that has started.
    await this.subagents.get(sessionID)?.processes.scan();
    for (const requestID of this.sessions.permissionRequests(sessionID)) {
      const reply = { sessionID, requestID, decision: "reject", message: "The session was stopped." };
      await replyToPermission(this.directories, reply).catch(ignore); // one refusal settles them all
    }
    return this.directories.any.session.interrupt({ sessionID });
  }

  /** Stops a worker whose daemon has hung up, unless a follow-up has taken its session over. */
  async #abandon(sessionID: string, subagent: Subagent): Promise<void> {
    const isCurrent = () => this.subagents.get(sessionID) === subagent;
    subagent.stream = undefined;
    if (isCurrent()) await this.#interrupt(sessionID).catch(ignore);
    if (isCurrent()) await subagent.processes.kill();
  }
}
