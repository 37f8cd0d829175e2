import { useQuery } from "@tanstack/react-query";
import { Activity, Bot, CornerDownRight, Play, Search, Server, Users, Workflow } from "lucide-react";
import { useState } from "react";
import { api, unwrap } from "../api/client";
import type { Run } from "../api/types";
import { useHosts } from "../host/queries";
import { actorName, runName, runPath, shortId, withoutLoneBatches } from "../lib/runs";
import { splitDescription, useCatalog, useProject } from "../pages/agents/catalog";
import { usePaths } from "../pages/agents/paths";
import { viewNames, viewPath, views } from "../pages/observability/views";
import { pages } from "../shell/Sidebar";
import { startPath } from "../start/draft";
import { useWorkflows } from "../start/queries";
import { type Command, controlsOnPage, matching } from "./commands";

const maxRuns = 8;

const link = (icon: Command["icon"], label: string, to: string, detail?: string): Command => ({ id: to, icon, label, to, detail });

const runLink = (run: Run) => link(Activity, runName(run), runPath(run), [actorName(run) || run.harness, run.host, run.status, shortId(run.id)].filter(Boolean).join(" · "));

/** The runs with a text in their titles or at the start of their ids or, for no text, the live ones. */
function useRuns(text: string) {
  const query = { all: text !== "", q: text, brief: true, limit: maxRuns };
  return useQuery({
    queryKey: ["palette", text],
    queryFn: ({ signal }) => unwrap(api.GET("/api/v1/runs", { params: { query }, signal })),
    select: (runs) => withoutLoneBatches(runs).slice(0, maxRuns),
    gcTime: 0,
  });
}

/** The commands that a text leaves, under their headings. */
export function useGroups(typed: string): Record<string, Command[]> {
  const text = typed.trim();
  const [controls] = useState(controlsOnPage);
  const dir = useProject();
  const paths = usePaths();
  const [catalog, workflowList, runs] = [useCatalog(), useWorkflows(dir), useRuns(text)];
  const hosts = useHosts().map(({ name }) => name);
  const agents = catalog.data?.agents ?? [];
  const workflows = workflowList.data?.workflows ?? [];
  // The first command stays chosen when a better one arrives above it, so the last groups wait for the others.
  const hasLoaded = ![catalog, workflowList, runs].some((query) => query.isPending);

  const here = [...controls].map(([label, to]) => ({ id: label, label, to, icon: CornerDownRight }));
  const starts = [
    link(Play, "Start a batch", startPath({ kind: "batch", dir }), "A worker for each task"),
    ...hosts.map((host) => link(Server, `Start a batch on ${host}`, startPath({ host, dir }))),
    link(Users, "Start a team", startPath({ kind: "team", dir }), "A lead, members and a board"),
    ...workflows.map(({ name, description }) => link(Workflow, `Start the workflow ${name}`, startPath({ kind: "workflow", name, dir }), description)),
  ];
  const places = pages.flatMap(({ label, href, icon }) =>
    href === "/observability" ? viewNames.map((view) => link(icon, `${label} › ${views[view]}`, viewPath(view))) : link(icon, label, href),
  );
  const hostRuns = hosts.map((host) => link(Server, `Runs on ${host}`, `${viewPath("runs")}?host=${encodeURIComponent(host)}`));
  const named = agents.map(({ name, description }) => link(Bot, name, paths.agent(name), splitDescription(description).purpose));
  return {
    "On this page": matching(here, text),
    Start: matching(starts, text),
    Pages: matching([...places, ...hostRuns], text),
    Agents: matching(named, text),
    Runs: hasLoaded ? (runs.data?.map(runLink) ?? []) : [],
    Search: hasLoaded && text ? [link(Search, `Search for “${text}”`, `/search?q=${encodeURIComponent(text)}`, "In all sessions")] : [],
  };
}
