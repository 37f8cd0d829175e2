// What a worker's model calls need, in whichever OpenCode process it runs.

import { get, sessionPath, type Message, type Project, type SessionInfo } from "./api";

type Catalog = { models: string[]; windows: Record<string, number>; default: string | undefined } | { error: string };

/** Lists the models by name and size of context alone, so that no API key leaves OpenCode. */
export async function readCatalog(project: Project): Promise<Catalog> {
  try {
    const [settings, available] = await Promise.all([
      get<{ model?: string }>(project, "/config"),
      get<{ providers: { id: string; models: Record<string, { limit?: { context?: number } }> }[] }>(project, "/config/providers"),
    ]);
    const windows = Object.fromEntries(
      available.providers.flatMap(({ id, models }) =>
        Object.entries(models).map(([name, { limit }]) => [`${id}/${name}`, Math.trunc(limit?.context ?? 0)]),
      ),
    );
    return { models: Object.keys(windows), windows, default: settings.model };
  } catch (error) {
    return { error: error instanceof Error ? error.message : "its server refused the request" };
  }
}

const isSummary = ({ info }: Message) => info.summary === true && info.finish !== undefined;

/** Puts the parent's conversation before that of a subagent with full context, in one model call only. */
export async function inherit(project: Project, messages: Message[]): Promise<void> {
  const sessionID = messages[0]?.info.sessionID;
  if (sessionID === undefined || messages.some(isSummary)) return; // a summary covers what was inherited
  const { parentID, metadata, time } = await get<SessionInfo>(project, sessionPath(sessionID));
  if (parentID === undefined || metadata?.covey_inherits !== true) return;
  const all = await get<Message[]>(project, sessionPath(parentID, "/message"));
  const earlier = all.filter(({ info }) => info.time.created <= time.created);
  const compaction = earlier.findLast(isSummary)?.info.parentID;
  const start = earlier.findIndex(({ info }) => info.id === compaction);
  messages.unshift(...earlier.slice(Math.max(start, 0)));
}
