// The server half of covey's plugin for the user's own OpenCode. It offers
// covey's tools, reports and guards sessions, and hosts subagents. It does nothing
// if it cannot set itself up.

import { existsSync } from "node:fs";
import type { Context } from "./api";
import { Bridge } from "./bridge";
import { gateEvents, offerTools, restrictTools } from "./calls";
import { Daemon } from "./daemon";
import { makeLiveDir } from "./folder";
import { ignore } from "./ignore";
import { passOnConversation } from "./inherit";
import { readInstallation } from "./installed";
import { workerServerVariable, type Toolbox } from "./toolbox";

/** OpenCode loads this module anew when a file of it changes, and running workers must stay behind their gates. */
const shared = globalThis as { coveyBridge?: Bridge };

type Emit = (name: keyof typeof gateEvents.events, data: object) => void;

async function guardSessions(context: Context, bridge: Bridge, emit: Emit): Promise<void> {
  const { sessions, subagents, checkpoints } = bridge;
  await context.session.hook("model.request", async ({ sessionID, kind }) => {
    // Other calls, as for a title, run beside the turn or outlast it.
    const isOfTurn = kind === "primary" || (kind === "compaction" && sessions.isBusy(sessionID));
    if (!isOfTurn || subagents.has(sessionID)) return;
    await bridge.catchUp((ticket) => {
      emit("gate", { sessionID, ticket });
    });
    if (sessions.isCancelled(sessionID)) {
      await context.session.interrupt({ sessionID });
      throw new Error("covey has cancelled this turn.");
    }
    const reason = await checkpoints.guard.clearModelCall(sessionID, (toast, rootID) => {
      emit("hold", { rootID, toast });
    });
    if (reason !== undefined) throw new Error(reason);
  });
  // It also runs for each call that a script makes inside "execute".
  await context.tool.hook("execute.before", ({ sessionID, tool }) => checkpoints.guard.clearToolCall(sessionID, tool === "subagent"));
}

async function hostSubagents(context: Context, { subagents }: Bridge, emit: Emit): Promise<void> {
  await context.session.hook("model.request", async ({ sessionID }) => {
    const subagent = subagents.get(sessionID);
    if (subagent === undefined) return;
    if (subagent.stream === undefined) throw new Error("This worker has ended. `covey send` gives it more work.");
    // As one of OpenCode's events, it reaches covey after those of the call before.
    await subagent.gate.hold((ticket) => {
      emit("gate", { sessionID, ticket });
    });
  });
  await context.shell.hook("create.before", ({ env }) => {
    // OpenCode names the session only after this hook, and reads the variables after that.
    let inherited = env.COVEY_RUN;
    Object.defineProperty(env, "COVEY_RUN", {
      enumerable: true,
      configurable: true,
      get: () => subagents.get(env.OPENCODE_SESSION_ID ?? "")?.run ?? inherited,
      set: (value: string) => (inherited = value),
    });
  });
  await restrictTools(context, (sessionID) => subagents.has(sessionID));
  await passOnConversation(context, (sessionID) => subagents.has(sessionID));
}

async function offerDelegation(context: Context, { sessions, subagents }: Bridge, toolbox: Toolbox): Promise<void> {
  // A worker's session rules have already withheld the tools that it may not call.
  const names = toolbox.tools.map(({ name }) => name).join(",");
  await offerTools(context, toolbox, async (sessionID) => {
    await sessions.noteDelegation(sessionID);
    const run = subagents.get(sessionID)?.run;
    return { ...process.env, ...(run !== undefined && { COVEY_RUN: run, COVEY_TOOLS: names }) };
  });
}

async function follow(context: Context, bridge: Bridge, signal: AbortSignal): Promise<void> {
  for await (const event of context.event.subscribe({ signal })) bridge.observe(event);
}

async function start(context: Context): Promise<(() => void) | undefined> {
  // In a server that covey has started, worker.ts does this plugin's work.
  const installed = workerServerVariable in process.env ? undefined : readInstallation();
  if (installed === undefined) return undefined;
  const bridge = (shared.coveyBridge ??= new Bridge(makeLiveDir(), new Daemon(installed.place), context));
  const stop = new AbortController();
  follow(context, bridge, stop.signal).catch(ignore);
  await context.tool.hook("execute.before", ({ sessionID, id, tool, input }) => {
    bridge.sessions.noteToolCall(sessionID, id, { tool, input });
  });
  const { events } = await context.rpc.register({ ...gateEvents, methods: {} }, {});
  const emit: Emit = (name, data) => void events.emit(name, data).catch(ignore);
  await guardSessions(context, bridge, emit);
  await hostSubagents(context, bridge, emit);
  await offerDelegation(context, bridge, installed);
  const leave = bridge.directories.add(context);
  return () => {
    stop.abort();
    leave();
    if (existsSync(new URL("config.json", import.meta.url))) return;
    shared.coveyBridge?.close(); // the plugin has been removed
    delete shared.coveyBridge;
  };
}

export default { id: "covey", setup: (context: Context) => start(context).catch(ignore) };
