// The parts of OpenCode's plugin interface that covey uses.

export interface ToolCall {
  sessionID: string;
  agent: string;
  signal: AbortSignal;
}

export interface Tool {
  name: string;
  description: string;
  input: object;
  /** Without codemode off, a tool can be called only from inside the execute tool. */
  options: { codemode: false };
  execute(input: unknown, call: ToolCall): Promise<{ content: string }>;
}

/** Methods that OpenCode serves under /api/rpc/ID, and events that it streams as rpc.ID.NAME. Each has a JSON schema. */
export interface RPCDefinition {
  id: string;
  methods: Record<string, { input: object; output: object }>;
  events: Record<string, { schema: object }>;
}

/** What a server plugin is given. OpenCode sets a plugin up once for each directory. */
export interface Context {
  location: { directory: string };
  mcp: { list(): Promise<{ data: { name: string; status: { status: string } }[] }> };
  model: { list(): Promise<{ data: { id: string; providerID: string }[] }> };
  rpc: {
    register(
      definition: RPCDefinition,
      handlers: Record<string, (input: never) => Promise<object>>,
    ): Promise<{ events: { emit(name: string, data: object): Promise<void> } }>;
  };
  session: {
    hook(name: "context", hook: (request: { sessionID: string; tools: Record<string, unknown> }) => void): Promise<unknown>;
    hook(name: "model.request", hook: (request: { sessionID: string }) => Promise<void>): Promise<unknown>;
  };
  tool: {
    list(): Promise<{ options?: { namespace?: string } }[]>;
    transform(edit: (tools: { add(tool: Tool): void }) => void): Promise<unknown>;
    hook(name: "execute.before", hook: (call: { sessionID: string; tool: string; input: unknown }) => void): Promise<unknown>;
  };
}
