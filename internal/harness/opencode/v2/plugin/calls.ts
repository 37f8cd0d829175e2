// What a worker's model and tool calls need, in whichever OpenCode process it runs.

import type { Context } from "./api";
import { callTool, type Env, type Toolbox } from "./toolbox";

const anyEvent = { schema: { type: "object" } };

/** The event "gate" tells covey of a call that waits for a ticket, and "hold" tells the TUIs of one that waits for a person. */
export const gateEvents = { id: "covey-workers", events: { gate: anyEvent, hold: anyEvent } };

/** Lists the models by name and size of context alone, so that no API key leaves OpenCode. */
export async function readCatalog(context: Context): Promise<{ models: string[]; windows: Record<string, number> } | { error: string }> {
  try {
    const { data } = await context.model.list();
    const windows = Object.fromEntries(data.map(({ providerID, id, limit }) => [`${providerID}/${id}`, Math.trunc(limit?.context ?? 0)]));
    return { models: Object.keys(windows), windows };
  } catch (error) {
    return { error: error instanceof Error ? error.message : "its server refused the request" };
  }
}

/** Offers covey's tools. Before each call, envOf gives the whole environment of the session. */
export async function offerTools(context: Context, { covey, tools }: Toolbox, envOf: (sessionID: string) => Env | Promise<Env>) {
  const { directory } = context.location;
  await context.tool.transform((offered) => {
    for (const { name, description, input_schema: input } of tools) {
      offered.add({
        name,
        description,
        input,
        options: { codemode: false },
        async execute(args, { sessionID, agent, signal }) {
          return { content: await callTool(covey, name, args, { sessionID, agent, directory, abort: signal }, await envOf(sessionID)) };
        },
      });
    }
  });
}

/** Keeps from workers what no permission rule can. */
export async function restrictTools(context: Context, isWorker: (sessionID: string) => boolean) {
  // Its permission is that of an edit, but it would remove other workers' worktrees.
  await context.session.hook("context", ({ sessionID, tools }) => {
    if (isWorker(sessionID)) delete tools.opencode_worktree_remove;
  });
  // The end of a command in the background would start a turn after its worker has ended.
  await context.tool.hook("execute.before", ({ sessionID, tool, input }) => {
    if (tool === "shell" && isWorker(sessionID) && Boolean((input as { background?: unknown } | null)?.background)) {
      throw new Error("You end with your reply, so you cannot run a command in the background. Run it in the foreground.");
    }
  });
}
