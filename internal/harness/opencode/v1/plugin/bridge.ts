// Opens this OpenCode process to covey on a Unix socket: a plain TUI has no port.

import { readdirSync, rmSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { get, request, sessionPath, type Event, type Project, type SessionInfo } from "./api";
import { readCatalog } from "./calls";
import { listenPrivately } from "./folder";
import { ignore } from "./ignore";
import { Sessions } from "./sessions";
import { Subagent } from "./subagent";

/** The routes of OpenCode that covey needs. Others would give away API keys. */
const proxiedRoutes = [
  /^GET \/(agent|session\/\w+(\/message|\/children)?)$/,
  /^POST \/session(\/\w+\/(message|prompt_async|abort))?$/,
  /^(PATCH|DELETE) \/session\/\w+$/,
  /^POST \/(permission|question)\/\w+\/reply$/,
];

interface Reply {
  status: number;
  body?: unknown;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/** Removes the files of dead processes: OpenCode runs no clean-up when a signal ends it. */
function sweep(dir: string): void {
  for (const name of readdirSync(dir)) {
    const pid = Number.parseInt(name);
    if (pid > 0 && !isAlive(pid)) rmSync(join(dir, name), { force: true });
  }
}

export class Bridge {
  readonly sessions: Sessions;
  /** The running workers, by session id. */
  readonly subagents = new Map<string, Subagent>();

  constructor(
    dir: string,
    private readonly project: Project,
  ) {
    const stem = join(dir, String(process.pid));
    const socket = `${stem}.sock`;
    sweep(dir);
    rmSync(`${stem}.sessions`, { force: true });
    this.sessions = new Sessions(stem, project);
    listenPrivately(socket, (incoming, response) => void this.#serve(incoming, response).catch(ignore));
  }

  observe(event: Event): void {
    this.sessions.observe(event);
    this.subagents.get(event.properties.sessionID ?? "")?.send(event);
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { status, body } = await this.#route(incoming, response).catch(
      (error: unknown): Reply => ({ status: 500, body: { data: { message: String(error) } } }),
    );
    if (!response.headersSent) response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  }

  async #route(incoming: IncomingMessage, response: ServerResponse): Promise<Reply> {
    const { method = "", url = "", headers } = incoming;
    const { pathname, searchParams } = new URL(url, "http://opencode");
    const named = headers["x-opencode-directory"];
    const project = { ...this.project, ...(typeof named === "string" && { directory: decodeURIComponent(named) }) };
    const route = `${method} ${pathname}`;
    const sessionID = searchParams.get("session") ?? "";

    switch (route) {
      case "GET /covey/catalog":
        return { status: 200, body: await readCatalog(project) };
      case "GET /covey/events":
        await this.#attach(project, sessionID, searchParams.get("run") ?? "", response);
        return { status: 200 };
      case "POST /covey/admit":
        this.subagents.get(sessionID)?.gate.admit(searchParams.get("ticket") ?? "");
        return { status: 200 };
      case "POST /covey/kill":
        await this.subagents.get(sessionID)?.processes.kill();
        return { status: 200 };
    }
    if (!proxiedRoutes.some((pattern) => pattern.test(route))) {
      return { status: 403, body: { data: { message: `covey's plugin does not serve ${route}` } } };
    }
    const body = await text(incoming);
    const proxy = () => request(project, method, url, body === "" ? undefined : JSON.parse(body));
    const [, id = "", action] = /^POST \/session\/(\w+)\/(\w+)$/.exec(route) ?? [];
    const subagent = this.subagents.get(id);
    if (action === "abort") await subagent?.processes.scan();
    if (subagent === undefined || action !== "message") return proxy();
    subagent.prompts++;
    return proxy().finally(() => subagent.prompts--);
  }

  /** Streams a session's events as /global/event does, and makes it a worker until the stream closes. */
  async #attach(project: Project, sessionID: string, run: string, response: ServerResponse): Promise<void> {
    const subagent = new Subagent(project, sessionID, run, (payload) => response.write(`data: ${JSON.stringify({ payload })}\n\n`));
    const isResumed = () => this.subagents.get(sessionID) !== subagent;
    this.subagents.set(sessionID, subagent);
    // In Bun, the response itself does not hear of a hang-up.
    response.on("error", ignore).req.socket.once("close", () => {
      void subagent
        .abandon(isResumed)
        .catch(ignore)
        .then(() => isResumed() || this.subagents.delete(sessionID));
    });
    const { parentID } = await get<SessionInfo>(project, sessionPath(sessionID));
    if (parentID !== undefined) await this.sessions.noteDelegation(parentID);
    response.writeHead(200, { "content-type": "text/event-stream" });
    subagent.send({ type: "server.connected", properties: {} });
  }
}
