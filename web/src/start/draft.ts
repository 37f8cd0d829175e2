import { api, unwrap } from "../api/client";
import { fleetHost, isOnHost } from "../host/stale";
import { checkTerms, limitTerms, noTerms, type Term, toRequest, workflowTerms } from "./terms";

export const kinds = ["batch", "workflow", "team"] as const;

export type Kind = (typeof kinds)[number];

/** What is to be started, and where. */
export interface Target {
  kind: Kind;
  /** That of a batch's agent, of a workflow, or of the agent that leads a team. */
  name: string;
  /** A project's path. By default, the folder of `covey web`. */
  dir: string | undefined;
  /** The host that runs a batch, or the fleet. By default, this machine. */
  host?: string;
}

/** The address of the Start page. */
export function startPath({ kind, name, dir, host }: Partial<Target>): string {
  const query = new URLSearchParams({ ...(kind && { kind }), ...(name && { [nameParam(kind)]: name }), ...(dir && { project: dir }), ...(host && { host }) });
  return query.size > 0 ? `/start?${query.toString()}` : "/start";
}

export const nameParam = (kind: Kind | undefined) => (kind === "workflow" ? "workflow" : "agent");

export const newMember = { name: "", agent: "coder", harness: "" };

export type Member = typeof newMember;

/** A workflow's task and a team's goal are the first of the tasks, so that the text stays when the kind changes. */
export const blankDraft = { ...noTerms, tasks: [""], hostDir: "", teamName: "", leadHarness: "", members: [newMember] };

export type Draft = typeof blankDraft;

/** [NAME=]AGENT[@HARNESS], with each sign that it takes to tell the agent's name from the rest. */
export const memberSpec = ({ name, agent, harness }: Member) =>
  (name.trim() || agent.includes("=") ? `${name.trim()}=` : "") + agent + (harness || agent.includes("@") ? `@${harness}` : "");

export function offeredTerms({ kind, host }: Pick<Target, "kind" | "host">, { tasks }: Draft): Term[] {
  if (kind === "workflow") return ["worktree", ...workflowTerms];
  const shared = ["permissions", "on_quota", "worktree", ...checkTerms, ...limitTerms] as const;
  if (kind === "team") return [...shared];
  if (host === fleetHost) return ["harness", "model", "retries", ...shared.filter((term) => term !== "worktree")];
  return ["harness", "model", "retries", "kind", "parent", ...(tasks.length === 1 ? ["best_of" as const] : []), ...shared];
}

/** The run to look at, and whether it is the only worker of its batch. */
export interface Started {
  id: string;
  isWorker: boolean;
}

export async function start({ kind, name, dir, host }: Target, draft: Draft): Promise<Started> {
  const terms = { ...toRequest(draft, offeredTerms({ kind, host }, draft)), dir: isOnHost({ host }) ? draft.hostDir.trim() || "~" : dir };
  const [task = ""] = draft.tasks;
  switch (kind) {
    case "batch": {
      const batch = await unwrap(api.POST("/api/v1/runs", { body: { ...terms, host, agent: name, tasks: draft.tasks } }));
      const only = batch.workers.length === 1 ? batch.workers[0] : undefined;
      return { id: (only ?? batch).id, isWorker: only !== undefined };
    }
    case "workflow": {
      const run = await unwrap(api.POST("/api/v1/workflows", { body: { ...terms, name, task } }));
      return { id: run.id, isWorker: false };
    }
    case "team": {
      const lead = memberSpec({ name: "", agent: name, harness: draft.leadHarness });
      const body = { ...terms, name: draft.teamName.trim(), goal: task, lead, members: draft.members.map(memberSpec) };
      return { id: (await unwrap(api.POST("/api/v1/teams", { body }))).lead, isWorker: false };
    }
  }
}
