// Brings this version's hooks and events to the guard.

import type { Event } from "./api";
import type { Daemon } from "./daemon";
import { Guard } from "./guard";
import type { Sessions } from "./sessions";

/** What is known of a session's latest model call. */
interface Step {
  /** It says what the event with the call's usage leaves out. */
  started: Event;
  /** Its tool calls, by their id. Those that a script makes inside "execute" have no events, and so cannot hide its repeats. */
  tools: Map<string | undefined, { name?: string | undefined; input?: unknown }>;
}

export class Checkpoints {
  readonly guard: Guard;
  readonly #steps = new Map<string, Step>();
  /** The ids of the prompts that wait in an inbox. */
  readonly #prompts = new Set<string | undefined>();

  constructor(daemon: Daemon, sessions: Sessions) {
    const lineage = async (id: string) => (await sessions.lineage(id)).map((info) => ({ ...info, directory: info.location.directory }));
    this.guard = new Guard(daemon, lineage);
  }

  observe(sessionID: string, event: Event): void {
    const { id, name, input, content, error, inboxID, item } = event.data;
    const step = this.#steps.get(sessionID);
    const tool = step?.tools.get(id);
    switch (event.type) {
      case "session.inbox.enqueued":
        if (item?.type === "user") this.#prompts.add(inboxID);
        break;
      case "session.inbox.cancelled":
        this.#prompts.delete(inboxID);
        break;
      case "session.inbox.delivered":
        if (this.#prompts.delete(inboxID)) this.guard.notePrompt(sessionID);
        break;
      case "session.execution.started":
        this.guard.noteStart(sessionID);
        break;
      case "session.execution.succeeded":
      case "session.execution.failed":
      case "session.execution.interrupted":
      case "session.deleted":
        this.#steps.delete(sessionID);
        this.guard.noteEnd(sessionID);
        break;
      case "session.step.started":
      case "session.compaction.started":
        this.#steps.set(sessionID, { started: event, tools: new Map() });
        break;
      case "session.step.ended":
      case "session.step.failed":
      case "session.compaction.ended":
      case "session.compaction.failed":
        if (step !== undefined) for (const part of [step.started, event]) this.guard.noteCallEvent(sessionID, part);
        break;
      case "session.tool.input.started":
        step?.tools.set(id, { name });
        break;
      case "session.tool.called":
        if (tool !== undefined) tool.input = input;
        break;
      case "session.tool.success":
      case "session.tool.failed":
        if (tool !== undefined) this.guard.noteResult(sessionID, tool.name ?? "", tool.input, [content, error?.message]);
    }
  }
}
