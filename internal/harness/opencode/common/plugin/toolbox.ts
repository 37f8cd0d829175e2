// covey's tools. Each call runs "covey tool NAME".

import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { ignore } from "./ignore";

/** Set in the servers that covey starts. It holds the tools that they offer. */
export const workerServerVariable = "COVEY_OPENCODE_WORKERS";

export type Env = Record<string, string | undefined>;

export interface Toolbox {
  /** The path of covey's executable. */
  covey: string;
  tools: { name: string; description: string; input_schema: object }[];
}

/** Who calls a tool, and where. */
export interface ToolContext {
  sessionID: string;
  agent: string;
  directory: string;
  abort: AbortSignal;
}

export async function callTool(covey: string, name: string, args: unknown, context: ToolContext, env: Env): Promise<string> {
  const caller = { harness: "opencode", session_id: context.sessionID, pid: process.pid, agent: context.agent };
  const child = spawn(covey, ["tool", name], { cwd: context.directory, env, signal: context.abort });
  child.stdin.on("error", ignore); // its exit says more
  child.stdin.end(JSON.stringify({ caller, arguments: args, dir: context.directory }));
  const [output, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]).catch(
    (cause: unknown) => {
      context.abort.throwIfAborted();
      throw new Error(`covey cannot be run at ${covey}. Install it, run \`covey setup opencode\` and restart OpenCode.`, { cause });
    },
  );
  let result: { text: string; is_error?: boolean };
  try {
    result = JSON.parse(output) as typeof result;
  } catch {
    throw new Error(stderr.trim() || "covey ended without a result");
  }
  if (result.is_error) throw new Error(result.text);
  return result.text;
}
