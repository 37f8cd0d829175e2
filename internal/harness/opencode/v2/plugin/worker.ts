// The plugin of the OpenCode servers that covey starts. It has no dependencies, so there is nothing to install.

import type { Context, RPCDefinition } from "./api";
import { gateEvents, offerTools, readCatalog, restrictTools } from "./calls";
import { Gate } from "./gate";
import { ignore } from "./ignore";
import { passOnConversation } from "./inherit";
import { awaitMCPTools } from "./mcp";
import { workerServerVariable, type Env, type Toolbox } from "./toolbox";

const anyObject = { type: "object" };
const method = { input: anyObject, output: anyObject };

/** What this plugin and covey agree on. */
const definition: RPCDefinition = { ...gateEvents, methods: { catalog: method, attach: method, admit: method } };

const gate = new Gate();
/** The environment of each session that is or was a worker here. One that has ended gets no call past the gate. */
const workers = new Map<string, Env>();

function envOf(sessionID: string): Env {
  const env = workers.get(sessionID);
  if (env === undefined) throw new Error("This server offers covey's tools to its workers alone.");
  return env;
}

async function setup(context: Context): Promise<void> {
  let mcpTools: Promise<void> | undefined;
  const { events } = await context.rpc.register(definition, {
    catalog: () => readCatalog(context),
    async attach({ sessionID, env }: { sessionID: string; env: Env }) {
      workers.set(sessionID, env);
      mcpTools ??= awaitMCPTools(context);
      await mcpTools;
      return {};
    },
    admit({ ticket }: { ticket: string }) {
      gate.admit(ticket);
      return Promise.resolve({});
    },
  });
  await context.session.hook("model.request", async ({ sessionID }) => {
    // An event is lost only as the server closes.
    if (workers.has(sessionID)) await gate.hold((ticket) => void events.emit("gate", { sessionID, ticket }).catch(ignore));
  });
  await restrictTools(context, (sessionID) => workers.has(sessionID));
  await passOnConversation(context, (sessionID) => workers.has(sessionID));
  await offerTools(context, JSON.parse(process.env[workerServerVariable] ?? "") as Toolbox, envOf);
}

export default { id: definition.id, setup };
