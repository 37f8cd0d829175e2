import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "./api";

const startTimeout = 30_000;
/** A server's tools are added a moment after it has connected, unless it has none. */
const toolsTimeout = 2000;
const pollInterval = 50;

async function waitUntil(timeout: number, isMet: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + timeout;
  while (!(await isMet()) && Date.now() < deadline) await sleep(pollInterval);
}

/** Waits for the tools of a directory's MCP servers, which its first model call would go without. */
export async function awaitMCPTools(context: Context): Promise<void> {
  const serversThatAre = async (state: string) => (await context.mcp.list()).data.filter(({ status }) => status.status === state);
  await waitUntil(startTimeout, async () => (await serversThatAre("pending")).length === 0);
  const namespaces = (await serversThatAre("connected")).map(({ name }) => name.replace(/[^\w-]/g, "_"));
  await waitUntil(toolsTimeout, async () => {
    const tools = await context.tool.list();
    return namespaces.every((namespace) => tools.some(({ options }) => options?.namespace === namespace));
  });
}
