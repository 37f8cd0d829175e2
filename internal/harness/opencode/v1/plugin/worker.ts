// The plugin of the OpenCode servers that covey starts. OpenCode starts it once
// per project directory. It has no dependencies, so there is nothing to install.

import { createInterface } from "node:readline";
import { get, sessionPath, type Hooks, type Project, type SessionInfo } from "./api";
import { inherit, readCatalog } from "./calls";
import { Gate } from "./gate";
import { workerServerVariable, type Env, type Toolbox } from "./toolbox";
import { toolHooks } from "./tools";

// What this plugin and covey agree on.
const catalogPrefix = "covey-catalog ";
const gatePrefix = "covey-gate ";
const ownSettingsVariable = "COVEY_OWN_OPENCODE_CONFIG";

const gate = new Gate();
createInterface({ input: process.stdin }).on("line", (ticket) => {
  gate.admit(ticket);
});

/** Says how the environment of a session's commands differs from the server's. */
async function envOf(project: Project, sessionID?: string): Promise<Env> {
  const env: Env = {
    OPENCODE_SERVER_PASSWORD: undefined,
    // An OpenCode that a command starts must not load this plugin.
    OPENCODE_CONFIG_CONTENT: process.env[ownSettingsVariable],
    [ownSettingsVariable]: undefined,
    [workerServerVariable]: undefined,
  };
  if (sessionID === undefined) return env;
  // A failure here fails the command, which is better than a process that covey cannot find.
  const { metadata } = await get<SessionInfo>(project, sessionPath(sessionID));
  return { ...env, COVEY_RUN: metadata?.covey_run };
}

export default function workerPlugin(project: Project): Promise<Hooks> {
  // OpenCode answers no request until its plugins have loaded, so this must not be awaited.
  void readCatalog(project).then((catalog) => {
    console.log(catalogPrefix + JSON.stringify({ directory: project.directory, ...catalog }));
  });

  const toolbox = JSON.parse(process.env[workerServerVariable] ?? "") as Toolbox;
  return Promise.resolve({
    ...toolHooks(toolbox, (sessionID) => envOf(project, sessionID)),
    "chat.params": ({ sessionID }) =>
      gate.hold((ticket) => {
        console.log(gatePrefix + JSON.stringify({ sessionID, ticket }));
      }),
    async "shell.env"({ sessionID }, { env }) {
      Object.assign(env, await envOf(project, sessionID));
    },
    "experimental.chat.messages.transform": (_, { messages }) => inherit(project, messages),
  });
}
