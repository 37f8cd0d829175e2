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

export interface SessionInfo {
  id: string;
  parentID?: string;
  title?: string;
  location: { directory: string };
  metadata?: { covey_run?: string; covey_inherits?: boolean };
  time: { created: number };
}

export interface Event {
  id: string;
  type: string;
  data: {
    sessionID?: string;
    id?: string;
    requestID?: string;
    source?: { id: string };
    form?: { id: string; sessionID: string };
    inboxID?: string;
    item?: { type: string; payload?: { metadata?: { source?: string } } };
    ticket?: string;
    /** The time of a retry. */
    at?: number;
    /** These are a tool call's. */
    name?: string;
    input?: unknown;
    content?: unknown;
    error?: { message: string };
  };
}

export interface StoredPart {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  state?: { input?: unknown; content?: { text?: string }[]; error?: { message: string } };
}

export interface StoredMessage {
  type: string;
  time: { created: number };
  text?: string;
  summary?: string;
  content?: StoredPart[];
}

export interface ModelMessage {
  role: string;
  content: object[];
}

export interface ModelRequest {
  sessionID: string;
  messages: ModelMessage[];
  tools: Record<string, unknown>;
}

/** Takes the parameters and the body of the API's route in one object. */
type Call<T = unknown> = (input: object) => Promise<T>;

/** What a server plugin is given. OpenCode sets a plugin up once for each directory. */
export interface Context {
  location: { directory: string };
  mcp: { list(): Promise<{ data: { name: string; status: { status: string } }[] }> };
  agent: { list(where?: { location: { directory: string } }): Promise<{ data: Record<string, unknown>[] }> };
  event: { subscribe(options: { signal: AbortSignal }): AsyncIterable<Event> };
  permission: { reply: Call };
  shell: { hook(name: "create.before", hook: (shell: { env: Record<string, string | undefined> }) => void): Promise<unknown> };
  model: { list(): Promise<{ data: { id: string; providerID: string; limit?: { context?: number } }[] }> };
  rpc: {
    register(
      definition: RPCDefinition,
      handlers: Record<string, (input: never) => Promise<object>>,
    ): Promise<{ events: { emit(name: string, data: object): Promise<void> } }>;
  };
  session: Record<"create" | "update" | "remove" | "move" | "wait" | "switchModel" | "synthetic" | "prompt" | "interrupt", Call> & {
    get: Call<SessionInfo>;
    /** Gives the messages since the last summary. */
    context: Call<StoredMessage[]>;
    instructions: { entry: { put: Call } };
    hook(name: "context" | "compaction", hook: (request: ModelRequest) => Promise<void> | void): Promise<unknown>;
    hook(name: "model.request", hook: (request: { sessionID: string; kind: string }) => Promise<void>): Promise<unknown>;
  };
  tool: {
    list(): Promise<{ options?: { namespace?: string } }[]>;
    transform(edit: (tools: { add(tool: Tool): void }) => void): Promise<unknown>;
    hook(name: "execute.before", hook: (call: { sessionID: string; id: string; tool: string; input: unknown }) => Promise<void> | void): Promise<unknown>;
  };
}
