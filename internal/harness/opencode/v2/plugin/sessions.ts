// Keeps the file PID.v2.sessions, which lists the sessions that have worked in this
// process. Unlike a request, a file can be read while OpenCode is short of CPU.

import type { Event, SessionInfo } from "./api";
import { replaceFile } from "./folder";
import { ignore } from "./ignore";
import { isWorker, lineageOf } from "./lineage";
import { SessionTable } from "./table";

/** How long a session at rest stays listed, in milliseconds: the service runs for weeks. */
const retention = 24 * 60 * 60 * 1000;

/** A permission request leaves out the command and the folder of its tool call. */
type Ask = { permission: object; call: Call | undefined } | { form: object };

interface Call {
  tool: string;
  input: unknown;
}

export class Sessions {
  readonly #all = new SessionTable<SessionInfo, Ask, Call>();
  readonly #cancelled = new WeakSet<object>();

  constructor(
    private readonly file: string,
    private readonly fetchInfo: (sessionID: string) => Promise<SessionInfo>,
  ) {
    this.#write();
  }

  observe(id: string, { type, data }: Event): void {
    const known = this.#all.get(id);
    switch (type) {
      case "session.execution.started":
      case "session.step.started": // in a turn that began before the plugin was installed
        if (known?.busy && known.retryAt === undefined) return;
        this.#all.change(id).busy = true;
        break;
      case "session.retry.scheduled":
        this.#all.change(id).retryAt = data.at;
        break;
      case "session.execution.succeeded":
      case "session.execution.failed":
      case "session.execution.interrupted":
        // An interrupt drops requests with no event of their own.
        Object.assign(this.#all.change(id), { busy: false, asks: new Map(), calls: new Map() });
        this.#prune();
        break;
      case "permission.asked":
        this.#all.change(id).asks.set(data.id, { permission: data, call: known?.calls.get(data.source?.id) });
        break;
      case "form.created":
        this.#all.change(id).asks.set(data.form?.id, { form: data.form ?? {} });
        break;
      case "permission.replied":
      case "form.replied":
      case "form.cancelled":
        this.#all.change(id).asks.delete(data.requestID ?? data.id);
        break;
      case "session.tool.success":
      case "session.tool.failed":
        known?.calls.delete(data.id);
        return;
      case "session.inbox.enqueued":
        if (known !== undefined && data.item?.payload?.metadata?.source !== "subagent") this.#cancelled.delete(known);
        return;
      case "session.created":
        this.#all.change(id);
        break;
      case "session.renamed":
      case "session.moved":
        break;
      case "session.deleted":
        this.#all.delete(id);
        break;
      default:
        return;
    }
    this.#publish(id, type === "session.renamed" || type === "session.moved").catch(ignore);
  }

  /** Returns a session and its ancestors, the root last. */
  lineage(sessionID: string): Promise<SessionInfo[]> {
    return lineageOf(sessionID, async (id) => (this.#all.ensure(id).info ??= await this.fetchInfo(id)));
  }

  /** Notes that covey has ended a session's turn. The ends of its subagents in the background are then to start no other. */
  noteCancelled(id: string): void {
    this.#cancelled.add(this.#all.ensure(id));
  }

  /** Reports whether nothing but such ends has come for a session since it was cancelled. */
  isCancelled(id: string): boolean {
    return this.#cancelled.has(this.#all.ensure(id));
  }

  isBusy(id: string): boolean {
    return this.#all.get(id)?.busy ?? false;
  }

  /** Returns the ids of those that wait. */
  permissionRequests(id: string): string[] {
    return [...(this.#all.get(id)?.asks ?? [])].flatMap(([requestID = "", ask]) => ("permission" in ask ? requestID : []));
  }

  /** Notes that a session calls covey's tools or has a worker. It is then listed while idle. */
  async noteDelegation(id: string): Promise<void> {
    this.#all.ensure(id).delegates = true;
    await this.#publish(id).catch(ignore);
  }

  noteToolCall(id: string, callID: string, call: Call): void {
    this.#all.ensure(id).calls.set(callID, call);
  }

  #prune(): void {
    const parents = new Set([...this.#all.values()].map(({ info }) => info?.parentID));
    for (const [id, { busy, delegates, since }] of this.#all) {
      if (!busy && !delegates && !parents.has(id) && since < Date.now() - retention) this.#all.delete(id);
    }
  }

  /** Writes the file, once a session and its ancestors are known. */
  async #publish(id: string, isStale = false): Promise<void> {
    try {
      const session = this.#all.get(id);
      if (session === undefined) return;
      if (isStale) session.info = await this.fetchInfo(id);
      await this.lineage(id);
    } finally {
      this.#write();
    }
  }

  #write(): void {
    const listed = [...this.#all.values()].flatMap(({ info, busy, since, retryAt, delegates, asks }) => {
      if (info === undefined) return [];
      const { id, parentID, location, title } = info;
      const worker = isWorker(info, this.#all.get(parentID ?? "")?.info);
      return { id, parentID, directory: location.directory, title, busy, since, retryAt, delegates, worker, asks: [...asks.values()] };
    });
    replaceFile(this.file, JSON.stringify(listed));
  }
}
