// Puts the parent's conversation before that of a subagent with full context, in each
// of its model calls. Nothing is copied in storage, so no past call counts again.

import type { Context, ModelMessage, ModelRequest, StoredMessage, StoredPart } from "./api";

const said = (role: string, text: string): ModelMessage => ({ role, content: [{ type: "text", text }] });

function outcome({ state }: StoredPart): string {
  return state?.error?.message ?? state?.content?.flatMap(({ text }) => text ?? []).join("\n") ?? "It had not finished.";
}

function toModelMessages({ type, text, summary, content = [] }: StoredMessage): ModelMessage[] {
  if (type === "user" || type === "synthetic") return text ? [said("user", text)] : [];
  if (type === "compaction") return summary ? [said("user", `A summary of the conversation so far:\n\n${summary}`)] : [];
  const texts = content.filter((part) => part.type === "text" && part.text).map((part) => ({ type: "text", text: part.text }));
  const tools = content.filter((part) => part.type === "tool" && typeof part.state?.input === "object");
  const calls = tools.map(({ id, name, state }) => ({ type: "tool-call", id, name, input: state?.input }));
  const results = tools.map((tool) => ({ type: "tool-result", id: tool.id, name: tool.name, result: { type: "text", value: outcome(tool) } }));
  const messages = [{ role: "assistant", content: [...texts, ...calls] }, ...results.map((result) => ({ role: "tool", content: [result] }))];
  return messages.filter((message) => message.content.length > 0);
}

const isSummary = ({ type, summary }: StoredMessage) => type === "compaction" && Boolean(summary);

export async function passOnConversation({ session }: Context, isWorker: (sessionID: string) => boolean): Promise<void> {
  async function inherit({ sessionID, messages }: ModelRequest): Promise<void> {
    if (!isWorker(sessionID)) return;
    const { parentID, metadata, time } = await session.get({ sessionID });
    if (parentID === undefined || metadata?.covey_inherits !== true) return;
    if ((await session.context({ sessionID })).some(isSummary)) return; // which covers what was inherited
    const parents = await session.context({ sessionID: parentID });
    messages.unshift(...parents.filter((message) => message.time.created <= time.created || isSummary(message)).flatMap(toModelMessages));
  }
  await session.hook("context", inherit);
  await session.hook("compaction", inherit);
}
