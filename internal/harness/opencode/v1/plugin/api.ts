// The parts of OpenCode's API and plugin hooks that covey uses.

import type { Env, ToolContext } from "./toolbox";

export interface Client {
  /** Only this private member reaches every route, with a port or without. */
  _client: {
    request(options: {
      method: string;
      url: string;
      query: Record<string, string>;
      body: unknown;
      headers: Record<string, string>;
    }): Promise<{ response: { status: number }; data?: unknown; error?: unknown }>;
  };
}

/** A project directory. OpenCode starts a plugin once for each. */
export interface Project {
  client: Client;
  directory: string;
}

export interface SessionInfo {
  id: string;
  parentID?: string;
  directory: string;
  title: string;
  metadata?: { covey_run?: string; covey_inherits?: boolean };
  time: { created: number };
}

export interface Message {
  info: { id: string; sessionID: string; parentID?: string; summary?: unknown; finish?: string; time: { created: number } };
}

export interface Event {
  type: string;
  properties: {
    sessionID?: string;
    id?: string;
    requestID?: string;
    info?: unknown;
    status?: { type: string; next?: number };
    tool?: { callID: string };
    part?: { tool?: string; state?: { status: string; input?: unknown; output?: string; error?: string; time?: { compacted?: number } } };
    /** The plugin adds this to a permission request. */
    covey_arguments?: CallArguments | undefined;
  };
}

/** Those arguments of a tool call that its permission request leaves out. */
export interface CallArguments {
  tool?: string;
  workdir?: unknown;
  filePath?: unknown;
}

export interface Hooks {
  tool?: Record<string, { description: string; args: object; execute(args: unknown, context: ToolContext): Promise<string> }>;
  "tool.definition"?(tool: { toolID: string }, output: { jsonSchema: unknown }): void;
  "tool.execute.before"?(call: { sessionID: string; callID: string; tool: string }, output: { args?: CallArguments | null }): Promise<void>;
  "chat.message"?(message: { sessionID: string }, output: { parts: { synthetic?: boolean }[] }): void;
  "chat.params"?(call: { sessionID: string; agent: string }): Promise<void>;
  "shell.env"?(shell: { sessionID?: string }, output: { env: Env }): Promise<void> | void;
  "experimental.chat.messages.transform"?(input: unknown, output: { messages: Message[] }): Promise<void>;
  event?(input: { event: Event }): void;
  dispose?(): void;
}

/** Sends a request to this process's own server. */
export async function request({ client, directory }: Project, method: string, path: string, body?: unknown) {
  const { pathname, searchParams } = new URL(path, "http://opencode");
  const query = { ...Object.fromEntries(searchParams), directory };
  const { response, data, error } = await client._client.request({
    method,
    url: pathname,
    query,
    body,
    headers: { "content-type": "application/json" },
  });
  return { status: response.status, body: data ?? error };
}

export async function get<T>(project: Project, path: string): Promise<T> {
  const { status, body } = await request(project, "GET", path);
  if (status !== 200) throw new Error(`OpenCode answered ${String(status)} to GET ${path}`);
  return body as T;
}

export function sessionPath(id: string, rest = ""): string {
  return `/session/${encodeURIComponent(id)}${rest}`;
}
