// Serves those routes of OpenCode's API that covey needs, from what a plugin is
// given. The API itself takes a password, which also unlocks the user's API keys.

import { readCatalog } from "./calls";
import type { Directories } from "./directories";
import { refusal, type Reply } from "./socket";

export interface Request {
  method: string;
  url: URL;
  directory: string;
  body: object;
}

/** The calls on a worker's session, by method and the rest of the path. */
const sessionCalls: Record<string, "update" | "remove" | "move" | "wait" | "switchModel" | "synthetic" | "prompt"> = {
  "PATCH ": "update",
  "DELETE ": "remove",
  "POST /move": "move",
  "POST /wait": "wait",
  "POST /model": "switchModel",
  "POST /synthetic": "synthetic",
  "POST /prompt": "prompt",
};

const ok = (body: unknown): Reply => ({ status: 200, body: body ?? {} });
const notReady = refusal(503, "the directory is still being opened");

export const notAChild = refusal(403, "covey's plugin changes only child sessions");

/** Every worker is a child, so the user's own sessions are none of covey's to change. */
export async function isChild(directories: Directories, sessionID: string): Promise<boolean> {
  return (await directories.any.session.get({ sessionID })).parentID !== undefined;
}

/** Gives the failure of a plugin's call the status that OpenCode's API would. */
export function failure(error: unknown): Reply {
  const { _tag: tag = "", message = "" } = Object(error) as { _tag?: string; message?: string };
  const said = `${tag} ${message}`.trim();
  if (/not ?found/i.test(said)) return refusal(404, said);
  if (/Settled|Conflict/.test(tag)) return refusal(409, said);
  return refusal(tag.includes("Invalid") ? 400 : 500, said);
}

async function serveSession(directories: Directories, sessionID: string, route: string, body: object): Promise<Reply | undefined> {
  const { session } = directories.any;
  const input = { ...body, sessionID };
  if (route === "GET ") return ok({ data: await session.get(input) });
  const requestID = /^POST \/permission\/(\w+)\/reply$/.exec(route)?.[1];
  if (requestID !== undefined) {
    const isLasting = "decision" in body && body.decision === "always";
    return isLasting ? refusal(403, "covey's plugin grants nothing for good") : replyToPermission(directories, { ...input, requestID });
  }

  if (!(await isChild(directories, sessionID))) return notAChild;
  if (route === "PUT /instructions/entries/covey") return ok(await session.instructions.entry.put({ ...input, key: "covey" }));
  const call = sessionCalls[route];
  return call === undefined ? undefined : ok({ data: await session[call](input) });
}

/** A request is known only in its session's directory. */
export async function replyToPermission(directories: Directories, reply: { sessionID: string; requestID: string }): Promise<Reply> {
  const { location } = await directories.any.session.get({ sessionID: reply.sessionID });
  const context = await directories.find(location.directory);
  return context === undefined ? refusal(404, "the request no longer waits") : ok(await context.permission.reply(reply));
}

/** Returns nothing for a route that is not served. */
export async function serveAPI(directories: Directories, { method, url, directory, body }: Request): Promise<Reply | undefined> {
  switch (`${method} ${url.pathname}`) {
    case "GET /api/agent": {
      const { data = [] } = (await (await directories.find(directory))?.agent.list()) ?? {};
      // An agent's other settings may hold a key.
      const profiles = data.map(({ id, mode, hidden, model, permissions }) => ({ id, mode, hidden, model, permissions }));
      return profiles.length === 0 ? notReady : ok({ data: profiles });
    }
    case "GET /covey/catalog": {
      const context = await directories.find(directory);
      return context === undefined ? notReady : ok(await readCatalog(context));
    }
    case "POST /api/session":
      return "parentID" in body ? ok({ data: await directories.any.session.create(body) }) : notAChild;
  }
  const [, sessionID, rest = ""] = /^\/api(?:\/experimental)?\/session\/(\w+)(.*)$/.exec(url.pathname) ?? [];
  return sessionID === undefined ? undefined : serveSession(directories, sessionID, `${method} ${rest}`, body);
}
