// Opens this OpenCode process to covey on a Unix socket: a plain TUI has no port.

import { rmSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { get, request, sessionPath, type Event, type Project, type SessionInfo } from "./api";
import { readCatalog } from "./calls";
import { Checkpoints } from "./checkpoints";
import type { Daemon } from "./daemon";
import { sweep } from "./folder";
import { ignore } from "./ignore";
import { Sessions } from "./sessions";
import { listenPrivately, onHangUp, refusal, type Reply } from "./socket";
import { Subagent } from "./subagent";

/** The routes of OpenCode that covey needs. Others would give away API keys. */
const proxiedRoutes = [
  /^GET \/(agent|session\/\w+(\/message|\/children)?)$/,
  /^POST \/session(\/\w+\/(message|prompt_async|abort))?$/,
  /^(PATCH|DELETE) \/session\/\w+$/,
  /^DELETE \/session\/\w+\/message\/\w+$/,
  /^POST \/(permission|question)\/\w+\/reply$/,
];

export class Bridge {
  readonly sessions: Sessions;
  readonly checkpoints: Checkpoints;
  /** The running workers, by session id. */
  readonly subagents = new Map<string, Subagent>();

  constructor(
    dir: string,
    daemon: Daemon,
    private readonly project: Project,
  ) {
    const stem = join(dir, String(process.pid));
    const socket = `${stem}.sock`;
    sweep(dir);
    rmSync(`${stem}.sessions`, { force: true });
    this.sessions = new Sessions(stem, project);
    this.checkpoints = new Checkpoints(daemon, this.sessions);
    listenPrivately(socket, this.#route.bind(this));
  }

  observe(event: Event): void {
    this.sessions.observe(event);
    this.checkpoints.observe(event);
    this.subagents.get(event.properties.sessionID ?? "")?.send(event);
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
      return refusal(403, `covey's plugin does not serve ${route}`);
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
    onHangUp(response, () => {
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
