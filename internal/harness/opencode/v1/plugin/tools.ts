// covey's tools. Each call runs "covey tool NAME".

import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { ignore, type Env, type Hooks, type ToolContext } from "./api";

export interface Toolbox {
  /** The path of covey's executable. */
  covey: string;
  tools: { name: string; description: string; input_schema: object }[];
}

async function callTool(covey: string, name: string, args: unknown, context: ToolContext, env: Env): Promise<string> {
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

/** Offers the tools. Before each call, prepare says how the session's environment differs from the process's. */
export function toolHooks({ covey, tools }: Toolbox, prepare: (sessionID: string) => Promise<Env>): Hooks {
  const names = tools.map(({ name }) => name);
  const definitions = tools.map(({ name, description }) => {
    async function execute(args: unknown, context: ToolContext) {
      const own = await prepare(context.sessionID);
      // A worker's session rules have already withheld the tools that it may not call.
      const given = own.COVEY_RUN === undefined ? {} : { COVEY_TOOLS: names.join(",") };
      return callTool(covey, name, args, context, { ...process.env, ...own, ...given });
    }
    return [name, { description, args: {}, execute }] as const;
  });
  return {
    tool: Object.fromEntries(definitions),
    // Given as args, every property of a schema would be required.
    "tool.definition"({ toolID }, output) {
      output.jsonSchema = tools.find(({ name }) => name === toolID)?.input_schema ?? output.jsonSchema;
    },
  };
}
