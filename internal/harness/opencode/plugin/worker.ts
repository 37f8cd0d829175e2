// The plugin of the OpenCode servers that covey starts. OpenCode loads it once
// per project directory. It has no dependencies, so there is nothing to install.

import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";

// What this plugin and covey agree on.
const runKey = "covey_run";
const catalogPrefix = "covey-catalog ";
const gatePrefix = "covey-gate ";
const ownSettingsVariable = "COVEY_OWN_OPENCODE_CONFIG";

type Answer<T> = Promise<{ data: T }>;

/** The part of OpenCode's client that the plugin uses. */
interface Client {
  session: {
    get(request: { path: { id: string }; throwOnError: true }): Answer<{ metadata?: Record<string, unknown> }>;
  };
  config: {
    get(request: { throwOnError: true }): Answer<{ model?: string }>;
    providers(request: { throwOnError: true }): Answer<{ providers: { id: string; models: object }[] }>;
  };
}

interface Hooks {
  "chat.params"(call: { sessionID: string }): Promise<void>;
  "shell.env"(shell: { sessionID?: string }, output: { env: Record<string, string | undefined> }): Promise<void>;
}

type Catalog = { models: string[]; default: string | undefined } | { error: string };

/** Lists the models by name alone, so that no API key leaves OpenCode. */
async function readCatalog(client: Client): Promise<Catalog> {
  try {
    const [settings, offer] = await Promise.all([
      client.config.get({ throwOnError: true }),
      client.config.providers({ throwOnError: true }),
    ]);
    const models = offer.data.providers.flatMap(({ id, models }) => Object.keys(models).map((name) => `${id}/${name}`));
    return { models, default: settings.data.model };
  } catch (error) {
    return { error: error instanceof Error ? error.message : "its server refused the request" };
  }
}

const waiting = new Map<string, () => void>();
createInterface({ input: process.stdin }).on("line", (ticket) => {
  waiting.get(ticket)?.();
  waiting.delete(ticket);
});

/** Holds a model call until covey has counted those before it. An abort ends the wait. */
function gate({ sessionID }: { sessionID: string }): Promise<void> {
  const ticket = randomUUID();
  return new Promise((pass) => {
    waiting.set(ticket, pass);
    console.log(gatePrefix + JSON.stringify({ sessionID, ticket }));
  });
}

export default function workerPlugin({ client, directory }: { client: Client; directory: string }): Promise<Hooks> {
  // OpenCode answers no request until its plugins have loaded, so this must not be awaited.
  void readCatalog(client).then((catalog) => {
    console.log(catalogPrefix + JSON.stringify({ directory, ...catalog }));
  });

  return Promise.resolve({
    "chat.params": gate,
    async "shell.env"({ sessionID }, { env }) {
      env.OPENCODE_SERVER_PASSWORD = undefined;
      // An OpenCode that a command starts must not load this plugin.
      env.OPENCODE_CONFIG_CONTENT = process.env[ownSettingsVariable];
      env[ownSettingsVariable] = undefined;
      if (sessionID === undefined) return;
      // A failure here fails the command, which is better than a process that covey cannot find.
      const session = await client.session.get({ path: { id: sessionID }, throwOnError: true });
      const run = session.data.metadata?.[runKey];
      if (typeof run === "string") env.COVEY_RUN = run;
    },
  });
}
