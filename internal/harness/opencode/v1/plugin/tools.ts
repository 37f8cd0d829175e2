import type { Hooks } from "./api";
import { callTool, type Env, type Toolbox, type ToolContext } from "./toolbox";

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
