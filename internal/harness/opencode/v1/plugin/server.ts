// The server half of covey's plugin for the user's own OpenCode. It offers
// covey's tools, reports and guards sessions, and hosts subagents. It never writes
// to a TUI's terminal, and does nothing if it cannot set itself up.

import type { Hooks, Project } from "./api";
import { Bridge } from "./bridge";
import { inherit } from "./calls";
import { Daemon } from "./daemon";
import { makeLiveDir } from "./folder";
import { readInstallation } from "./installed";
import { workerServerVariable, type Env } from "./toolbox";
import { toolHooks } from "./tools";

/** One serves all the projects of the process. */
let shared: Bridge | undefined;

function start(project: Project): Hooks {
  const installed = readInstallation();
  if (installed === undefined) return {};
  shared ??= new Bridge(makeLiveDir(), new Daemon(installed.place), project);
  const bridge = shared;
  const envOf = (sessionID = ""): Env => {
    const subagent = bridge.subagents.get(sessionID);
    return subagent === undefined ? {} : { COVEY_RUN: subagent.run };
  };
  return {
    ...toolHooks(installed, async (sessionID) => {
      await bridge.sessions.noteDelegation(sessionID);
      return envOf(sessionID);
    }),
    event({ event }) {
      bridge.observe(event);
    },
    async "tool.execute.before"({ sessionID, callID, tool }, { args }) {
      bridge.sessions.noteToolCall(sessionID, callID, { tool, workdir: args?.workdir, filePath: args?.filePath });
      await bridge.checkpoints.clearToolCall(sessionID, callID, tool);
    },
    "chat.message"({ sessionID }, { parts }) {
      bridge.checkpoints.noteMessage(sessionID, parts);
    },
    async "chat.params"({ sessionID, agent }) {
      await bridge.subagents.get(sessionID)?.holdCall();
      await bridge.checkpoints.clearModelCall(project, sessionID, agent);
    },
    "shell.env"({ sessionID }, { env }) {
      Object.assign(env, envOf(sessionID));
    },
    async "experimental.chat.messages.transform"(_, { messages }) {
      if (bridge.subagents.has(messages[0]?.info.sessionID ?? "")) await inherit(project, messages);
    },
    dispose() {
      bridge.sessions.close(project.directory);
    },
  };
}

export default function serverPlugin(project: Project): Promise<Hooks> {
  // In a server that covey has started, worker.ts does this plugin's work.
  if (workerServerVariable in process.env) return Promise.resolve({});
  return Promise.resolve(project)
    .then(start)
    .catch(() => ({}));
}
