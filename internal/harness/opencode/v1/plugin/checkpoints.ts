// Brings this version's hooks and events to the guard.

import { isMainThread } from "node:worker_threads";
import { request, type Event, type Project } from "./api";
import type { Daemon } from "./daemon";
import { Guard } from "./guard";
import { ignore } from "./ignore";
import type { Sessions } from "./sessions";

/** Starts the id of a tool call that stands for a person's own command. A failure there would leave it running for ever. */
const commandPrefix = "prt_";

/** OpenCode retries a call whose error holds a status such as 500, be it in "1,500 tokens". This matches its first digit. */
const retriedStatus = /4(?=29)|5(?=0[0234]|24)/g;
const runID = /\b[\da-f]{8}\b/g;

/** Hides such figures with a word joiner, which takes no room. That would spoil an id for whoever copies it. */
function unretried(reason: string): Error {
  return new Error(reason.replace(runID, (id) => (id.search(retriedStatus) < 0 ? id : "RUN")).replace(retriedStatus, "$&\u2060"));
}

export class Checkpoints {
  readonly #guard: Guard;

  constructor(daemon: Daemon, sessions: Sessions) {
    this.#guard = new Guard(daemon, (sessionID) => sessions.lineage(sessionID));
  }

  observe(event: Event): void {
    const { sessionID = "", status, part, info } = event.properties;
    switch (event.type) {
      case "session.status":
        if (status?.type === "idle") this.#guard.noteEnd(sessionID);
        else this.#guard.noteStart(sessionID);
        break;
      case "session.deleted":
        this.#guard.noteEnd(sessionID);
        break;
      case "message.updated":
        if ((info as { finish?: string }).finish !== undefined) this.#guard.noteCallEvent(sessionID, event);
        break;
      case "message.part.updated": {
        const { status: outcome, input, output, error, time } = part?.state ?? {};
        // An old result is updated again when it is pruned.
        const hasJustEnded = outcome === "error" || (outcome === "completed" && time?.compacted === undefined);
        if (hasJustEnded) this.#guard.noteResult(sessionID, part?.tool ?? "", input, output ?? error);
      }
    }
  }

  /** The result of a subagent in the background is a message too, but a synthetic one. */
  noteMessage(sessionID: string, parts: { synthetic?: boolean }[]): void {
    if (parts.some(({ synthetic }) => synthetic !== true)) this.#guard.notePrompt(sessionID);
  }

  async clearModelCall(project: Project, sessionID: string, agent: string): Promise<void> {
    if (agent === "title") return; // which runs beside the turn, and may outlast it
    const reason = await this.#guard.clearModelCall(sessionID, (toast, _, isNew) => {
      // "opencode run" shows no toast, and has no screen to spoil. A TUI runs this in another thread.
      if (isNew && isMainThread && process.argv.includes("run")) console.error(toast.message);
      request(project, "POST", "/tui/show-toast", toast).catch(ignore);
    });
    if (reason !== undefined) throw unretried(reason);
  }

  async clearToolCall(sessionID: string, callID: string, tool: string): Promise<void> {
    if (!callID.startsWith(commandPrefix)) await this.#guard.clearToolCall(sessionID, tool === "task");
  }
}
