// Answers a form, which a server's plugin cannot do: one of OpenCode's own clients has to.

import { execFile } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { request, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { ignore } from "./ignore";
import type { Request } from "./routes";
import { refusal, type Reply } from "./socket";

const timeout = 20_000;

/** Fills a form in or, with a message, dismisses it. */
export interface FormAnswer {
  sessionID: string;
  formID: string;
  answer?: object;
  message?: string;
}

async function askTui(dir: string, viewFile: string, answer: FormAnswer): Promise<Reply | undefined> {
  const { server } = JSON.parse(readFileSync(join(dir, viewFile), "utf8")) as { server?: number };
  if (server !== process.pid) return undefined;
  const socketPath = join(dir, viewFile.replace(/view$/, "tui"));
  const sent = request({ socketPath, method: "POST", path: "/form", signal: AbortSignal.timeout(timeout) }).end(JSON.stringify(answer));
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  return { status: response.statusCode ?? 500, body: JSON.parse(await text(response)) };
}

/** "opencode api" signs in to the service by itself. It would start one if none ran, so only the service may run it. */
function askCommand({ method, url, body }: Request): Promise<Reply> {
  const args = ["api", method, url.pathname + url.search, ...(method === "POST" ? ["--data", JSON.stringify(body)] : [])];
  return new Promise((resolve) => {
    execFile(process.execPath, args, { timeout }, (error, stdout, stderr) => {
      resolve(error === null ? { status: 200, body: {} } : refusal(Number(/^HTTP (\d+)/m.exec(stderr)?.[1] ?? 500), stdout || stderr));
    });
  });
}

/** Returns nothing for a route that is not a form's. */
export async function serveForm(dir: string, request: Request): Promise<Reply | undefined> {
  const { method, url, body } = request;
  const [, sessionID, formID] = /^(?:POST|DELETE) \/api\/session\/(\w+)\/form\/(\w+)(?:\/reply)?$/.exec(`${method} ${url.pathname}`) ?? [];
  if (sessionID === undefined || formID === undefined) return undefined;
  const answer = { ...Object.fromEntries(url.searchParams), ...body, sessionID, formID };
  for (const viewFile of readdirSync(dir).filter((name) => name.endsWith(".v2.view"))) {
    const reply = await askTui(dir, viewFile, answer).catch(ignore); // it has ended
    if (reply !== undefined) return reply;
  }
  return process.argv.includes("--service") ? askCommand(request) : refusal(501, "on a private server, only a TUI can answer a question");
}
