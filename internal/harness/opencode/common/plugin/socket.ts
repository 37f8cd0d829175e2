// Answers covey's requests on a Unix socket.

import { chmodSync, rmSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { ignore } from "./ignore";

export interface Reply {
  status: number;
  body?: unknown;
}

/** Its reply is dropped if it has begun a response of its own. */
type Handler = (incoming: IncomingMessage, response: ServerResponse) => Promise<Reply>;

export function refusal(status: number, message: string): Reply {
  return { status, body: { message } };
}

async function respond(handle: Handler, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const { status, body } = await handle(incoming, response).catch((error: unknown) => refusal(500, String(error)));
  if (!response.headersSent) response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

/** Serves on a socket that only the user can open, in place of a stale one, and never keeps OpenCode running. */
export function listenPrivately(socket: string, handle: Handler): Server {
  rmSync(socket, { force: true });
  const server = createServer((incoming, response) => void respond(handle, incoming, response).catch(ignore));
  server.on("error", ignore).listen(socket, () => {
    try {
      chmodSync(socket, 0o600);
    } catch {
      server.close();
    }
  });
  server.unref();
  return server;
}

/** Calls a function when covey hangs up. In Bun, the response itself does not hear of that. */
export function onHangUp(response: ServerResponse, act: () => void): void {
  response.on("error", ignore).req.socket.once("close", act);
}
