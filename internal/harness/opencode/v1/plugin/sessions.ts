// Keeps the file PID.sessions, which lists the sessions that this process has
// used or shows. Unlike a request, a file can be read while OpenCode is short of CPU.

import { readFileSync, watchFile } from "node:fs";
import { get, request, sessionPath, type CallArguments, type Event, type Project, type SessionInfo } from "./api";
import { replaceFile } from "./folder";
import { ignore } from "./ignore";
import { isWorker, lineageOf } from "./lineage";
import { SessionTable } from "./table";

const viewInterval = 200;

export class Sessions {
  readonly #all = new SessionTable<SessionInfo, Event, CallArguments>();
  #viewed: string | undefined;
  #written = "";

  /** Takes the path of this process's files, without a suffix. */
  constructor(
    private readonly stem: string,
    private readonly project: Project,
  ) {
    const readView = () => void this.#readView().catch(ignore);
    watchFile(`${stem}.view`, { interval: viewInterval, persistent: false }, readView);
    readView();
  }

  observe(event: Event): void {
    const { sessionID: id, info, status, requestID } = event.properties;
    if (id === undefined) return;
    switch (event.type) {
      case "session.created":
        this.#all.change(id).info = info as SessionInfo;
        break;
      case "session.updated":
        if (this.#all.has(id)) this.#all.ensure(id).info = info as SessionInfo;
        break;
      case "session.deleted":
        this.#markIdle(id);
        this.#all.delete(id);
        break;
      case "session.status": {
        const { busy, retryAt } = this.#all.get(id) ?? {};
        if (status?.type === "idle") this.#markIdle(id);
        else if (!busy || retryAt !== status?.next) Object.assign(this.#all.change(id), { busy: true, retryAt: status?.next });
        break;
      }
      case "permission.asked": {
        const session = this.#all.change(id);
        const properties = { ...event.properties, covey_arguments: session.calls.get(event.properties.tool?.callID) };
        session.asks.set(properties.id, { ...event, properties });
        break;
      }
      case "question.asked":
        this.#all.change(id).asks.set(event.properties.id, event);
        break;
      case "permission.replied":
      case "question.replied":
      case "question.rejected":
        if (this.#all.get(id)?.asks.delete(requestID)) this.#all.change(id);
        break;
      default:
        return;
    }
    this.#publish(id).catch(ignore);
  }

  /** Notes that a session calls covey's tools or has a worker. It is then listed while idle. */
  async noteDelegation(id: string): Promise<void> {
    this.#all.ensure(id).delegates = true;
    await this.#publish(id).catch(ignore);
  }

  /** Returns a session and its ancestors, the root last. */
  lineage(sessionID: string): Promise<SessionInfo[]> {
    return lineageOf(sessionID, async (id) => (this.#all.ensure(id).info ??= await get<SessionInfo>(this.project, sessionPath(id))));
  }

  noteToolCall(id: string, callID: string, args: CallArguments): void {
    this.#all.get(id)?.calls.set(callID, args);
  }

  /** Notes that OpenCode has closed a project, and ended all work in it. */
  close(directory: string): void {
    for (const [id, session] of this.#all) {
      if (session.info?.directory !== directory || !session.busy) continue;
      session.asks.clear();
      this.observe({ type: "session.status", properties: { sessionID: id, status: { type: "idle" } } });
    }
  }

  /** An abort leaves requests pending, with nothing that waits for them, and so their dialogs open. */
  #markIdle(id: string): void {
    const session = this.#all.get(id);
    if (!session?.busy) return;
    this.#all.change(id).busy = false;
    if (session.info !== undefined) {
      const project = { client: this.project.client, directory: session.info.directory };
      for (const [ask = "", { type }] of session.asks) {
        const path = type === "question.asked" ? `/question/${ask}/reject` : `/permission/${ask}/reply`;
        request(project, "POST", path, { reply: "reject" }).catch(ignore);
      }
    }
    session.asks.clear();
    session.calls.clear();
  }

  async #readView(): Promise<void> {
    let id: string | undefined;
    try {
      id = (JSON.parse(readFileSync(`${this.stem}.view`, "utf8")) as { sessionID?: string }).sessionID;
    } catch {
      // This process has no screen.
    }
    this.#viewed = id === "" ? undefined : id;
    if (this.#viewed !== undefined) this.#all.ensure(this.#viewed);
    await this.#publish(this.#viewed);
  }

  /** Writes the file, once a session and its ancestors are known. */
  async #publish(id?: string): Promise<void> {
    try {
      if (id !== undefined && this.#all.has(id)) await this.lineage(id);
    } finally {
      this.#write();
    }
  }

  #write(): void {
    const onScreen = new Set([this.#viewed]);
    for (const id of onScreen) if (id !== undefined) onScreen.add(this.#all.get(id)?.info?.parentID);
    const listed = [...this.#all.values()].flatMap(({ info, asks, busy, since, retryAt, delegates }) => {
      if (info === undefined) return [];
      const { id, parentID, directory, title } = info;
      const worker = isWorker(info, this.#all.get(parentID ?? "")?.info);
      return { id, parentID, directory, title, busy, since, retryAt, delegates, worker, onScreen: onScreen.has(id), asks: [...asks.values()] };
    });
    const content = JSON.stringify(listed);
    if (content === this.#written) return;
    replaceFile(`${this.stem}.sessions`, content);
    this.#written = content;
  }
}
